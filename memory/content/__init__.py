"""Items and archived messages: writing, reading, changing and erasing them."""
