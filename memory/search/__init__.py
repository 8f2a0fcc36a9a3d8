"""Search by words and meaning, and the index behind it."""
