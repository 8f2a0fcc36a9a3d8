"""Reads files of items, and folders of documents, as people and their tools save them."""
