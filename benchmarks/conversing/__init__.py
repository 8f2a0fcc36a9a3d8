"""Measures talking to the bot: what its prompts hold, and what a model makes of them. See docs/benchmarks.md."""
