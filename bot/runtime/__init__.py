"""Runs the bot: the worker, what each event leads to, and recurring chores."""
