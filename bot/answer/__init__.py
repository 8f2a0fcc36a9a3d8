"""Replies that draw on memory: answers, what is asked for in plain words, catch-ups, status and warnings."""
