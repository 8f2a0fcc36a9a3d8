"""The `teamlore` command."""

import gc

__all__ = ["main"]


def main() -> None:
    # At the default of 700, collecting takes a tenth of the time that importing or answering does.
    gc.set_threshold(20_000)
    from adapters.cli import app

    app.main()
