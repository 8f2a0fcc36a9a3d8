"""Reads files of items as people and their tools save them."""
