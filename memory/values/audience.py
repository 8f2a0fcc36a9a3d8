"""Who will see a reply, as a plain value. `memory.access.visibility` applies it inside each query."""

from dataclasses import dataclass

ORGANISATION = "organisation"
TERMINAL = "terminal"
# What the terminal and the shared API key may read. A platform's name stands for all of its circles.
SHARED_CIRCLES = frozenset({ORGANISATION, TERMINAL, "slack"})


@dataclass(frozen=True)
class Audience:
    """The places that everyone who can see a reply may see. The default sees nothing.

    A place that is not private is open to one circle: a Slack workspace, a team in Teams,
    the terminal or the whole organisation.
    """

    places: frozenset[int] = frozenset()
    circles: frozenset[str] = frozenset()
    # The platform could not be asked, so they may be able to see more than this.
    is_partial: bool = False

    @classmethod
    def alone(cls, place_id: int) -> "Audience":
        return cls(places=frozenset({place_id}))

    @classmethod
    def shared(cls, *places: int) -> "Audience":
        """The terminal and the shared API key."""
        return cls(frozenset(places), SHARED_CIRCLES)

    @property
    def organisation(self) -> bool:
        return ORGANISATION in self.circles

    @property
    def bindings(self) -> dict[str, object]:
        """Values for the parameters of the visibility conditions."""
        return {"a_places": list(self.places), "a_circles": list(self.circles)}
