"""Replies that draw on memory: answers, status, the journal and warnings."""
