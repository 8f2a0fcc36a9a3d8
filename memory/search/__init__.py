"""Search by words and meaning."""
