"""All that Teamlore stores. The names in `__all__` are its Python interface; all else may change."""

from typing import TYPE_CHECKING, Any

from memory.errors import TeamloreError

if TYPE_CHECKING:
    from memory.library import Found, Memory, open_store

__all__ = ["Found", "Memory", "TeamloreError", "open_store"]


def __getattr__(name: str) -> Any:
    # On demand, so that importing one small module of this package doesn't load the database's libraries.
    if name not in __all__:
        raise AttributeError(f"module 'memory' has no attribute {name!r}")
    from memory import library

    return getattr(library, name)
