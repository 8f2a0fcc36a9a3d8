"""A topic's brief: what a newcomer needs to know of it, with a source for every line."""
