"""Plain values that every layer shares. They know nothing of the database."""
