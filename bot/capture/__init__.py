"""Reads conversations for decisions, failed approaches and lessons."""
