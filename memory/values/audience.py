"""Who will see a reply, as a plain value, and the SQL that applies it."""

from dataclasses import dataclass
from typing import Any

from memory.database.session import any_of

ORGANISATION = "organisation"
TERMINAL = "terminal"


@dataclass(frozen=True)
class Audience:
    """The places that everyone who can see a reply may see. The default sees nothing.

    A place that is not private is open to one circle: a Slack workspace, a team in Teams,
    the terminal or the whole organisation.
    """

    places: frozenset[int] = frozenset()
    circles: frozenset[str] = frozenset()
    # Platforms whose every open place is included, whichever its circle.
    platforms: frozenset[str] = frozenset()

    @classmethod
    def alone(cls, place_id: int) -> "Audience":
        return cls(places=frozenset({place_id}))

    @classmethod
    def shared(cls, *places: int) -> "Audience":
        """The terminal and the shared API key."""
        return cls(frozenset(places), frozenset({ORGANISATION, TERMINAL}), frozenset({"slack"}))

    @property
    def organisation(self) -> bool:
        return ORGANISATION in self.circles

    @property
    def bindings(self) -> dict[str, Any]:
        """Values for the parameters of the fragments below."""
        return {
            "a_places": list(self.places),
            "a_circles": list(self.circles),
            "a_platforms": list(self.platforms),
        }


def sees(place: str) -> str:
    """True for a row of `places` that the audience may see."""
    return f"""({place}.id = {any_of("a_places", "integer")} OR (NOT {place}.removed AND {place}.open_to IS NOT NULL
        AND ({place}.open_to = {any_of("a_circles", "text")} OR {place}.platform = {any_of("a_platforms", "text")})))"""


def sees_id(place_id: str) -> str:
    return f"EXISTS (SELECT FROM places seen WHERE seen.id = {place_id} AND {sees('seen')})"


def usable(entry: str, version_id: str | None = None) -> str:
    """True for a row of `entries` whose place, and all that it was made from, the audience may use."""
    return f"""({sees_id(f"{entry}.place_id")} AND NOT EXISTS (
        SELECT FROM origins o LEFT JOIN entries made ON made.id = o.item_id
        WHERE o.entry_id = {entry}.id AND o.version_id IS NOT DISTINCT FROM {version_id or f"{entry}.version_id"}
          AND (made.forgotten_at IS NOT NULL OR NOT {sees_id("o.place_id")})))"""


def current(entry: str) -> str:
    """Usable, not forgotten, and not replaced by an item that this same audience can see."""
    return f"""({entry}.forgotten_at IS NULL AND {usable(entry)} AND NOT EXISTS (
        SELECT FROM links l JOIN entries newer ON newer.id = l.new_id
        WHERE l.old_version_id = {entry}.version_id AND l.relation IN ('replaces', 'publishes', 'absorbs')
          AND newer.forgotten_at IS NULL AND {usable("newer")}))"""
