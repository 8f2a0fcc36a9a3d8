"""Turns a file's bytes into parts of text. `parser`, `parts`, `names` and `decoding` serve other packages."""
