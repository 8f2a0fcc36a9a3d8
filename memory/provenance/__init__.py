"""What text was made from, and what must not come back."""
