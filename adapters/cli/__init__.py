"""The `teamlore` command."""

from adapters.cli.app import main

__all__ = ["main"]
