"""Reads that are put together for one purpose: a search, a prompt, the journal, the web page."""
