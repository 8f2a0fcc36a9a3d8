"""The web page: rendered on the server, with nothing loaded from other hosts."""
