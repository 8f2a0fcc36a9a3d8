"""Errors written for the person who will read them: each names the cause and the cure."""


class TeamloreError(Exception):
    """The base of every error Teamlore raises on purpose."""


class SetupError(TeamloreError):
    """A setting, a folder or the database is not fit to run on."""


class UnavailableError(TeamloreError):
    """Something Teamlore depends on is not answering. Trying again may work."""


class InputError(TeamloreError):
    """What was typed, sent or imported can't be used."""


class NotAllowedError(TeamloreError):
    """The person may see the item, but may not do this to it."""


class NotFoundError(TeamloreError):
    """Missing and forbidden are one error, so that an id reveals nothing."""

    def __init__(self, what: int | str) -> None:
        name = f"#{what}" if isinstance(what, int) else what
        super().__init__(f"There is no item {name} that you can see. Search for it, and check what you typed.")
