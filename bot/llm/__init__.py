"""The language model: its client, limits and prompts, and the checks of what it says."""
