"""Functions of text alone."""
