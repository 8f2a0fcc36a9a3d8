"""The Context API's operations. The server, the client and the OpenAPI document are all built from this table."""

from dataclasses import dataclass

from pydantic import BaseModel

from bot.brief.page import TopicBrief
from memory.agents import shapes
from memory.errors import InputError, NotAllowedError, NotFoundError, TeamloreError, UnavailableError

PREFIX = "/api/v1/knowledge"
KEY_HEADER = "X-API-Key"
STATUSES: dict[type[TeamloreError], int] = {
    InputError: 422,
    NotAllowedError: 403,
    NotFoundError: 404,
    UnavailableError: 503,
}


@dataclass(frozen=True)
class Operation:
    # Also the method of `BotKnowledge` that carries it out.
    name: str
    method: str
    path: str
    summary: str
    response: type[BaseModel]
    # The body of a POST, or the query of a GET. None if it takes an id instead.
    request: type[BaseModel] | None = None


OPERATIONS = {
    operation.name: operation
    for operation in (
        Operation("put", "POST", "/context", "Save an item, organisation-wide", shapes.Done, shapes.Context),
        Operation("search", "GET", "/search", "Search by words and meaning", shapes.Results, shapes.Search),
        Operation("at", "GET", "/context", "Get an item by its address", shapes.Item, shapes.Pointer),
        Operation("get", "GET", "/context/{id}", "Get an item or an archived message", shapes.Item),
        Operation("read", "GET", "/read", "Read a conversation or a document", shapes.Passage, shapes.Whereabouts),
        Operation("history", "GET", "/context/{id}/history", "Get every version of an item", shapes.History),
        Operation("forget", "DELETE", "/context/{id}", "Forget an item. Chat can restore it", shapes.Done),
        Operation("boot", "GET", "/boot", "Get what an agent needs first", shapes.Boot, shapes.BootRequest),
        Operation("brief", "GET", "/brief", "Get what is true now about a topic", TopicBrief, shapes.Topic),
    )
}


def status_of(error: TeamloreError) -> int:
    return next((status for sort, status in STATUSES.items() if isinstance(error, sort)), 503)
