"""People and places, and who may see and change what."""
