"""The operator's work on the whole store. None of it takes an audience."""
