"""Saves what people say, follows their edits and deletions, and confirms it."""
