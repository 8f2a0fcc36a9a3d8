"""The search index: passages, their words and their vectors."""
