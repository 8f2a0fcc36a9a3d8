"""Teams' conversations, members and messages as the bot's own values."""

from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any, TypeGuard
from urllib.parse import quote, urlencode

from adapters import bodies
from adapters.parsing import parse
from adapters.teams import contents, markup, reactions, shapes
from bot.chat.events import Message, Reaction
from memory.access.people import Profile, as_handles
from memory.values.records import Place, PlaceKind, Ref

Json = dict[str, Any]
PLATFORM = "teams"


def ref(tenant: str, teams_id: str) -> Ref:
    if not isinstance(teams_id, str) or not teams_id.isprintable() or not 0 < len(teams_id) < 500:
        raise ValueError("not a Teams id")
    return Ref(PLATFORM, tenant, teams_id)


def circle(tenant: str, team_id: str) -> str:
    """A standard channel is open to its team, not to the company."""
    return f"{PLATFORM}:{tenant}:{team_id}"


@dataclass(frozen=True)
class Conversation:
    place: Ref
    kind: PlaceKind
    thread_id: str | None

    @classmethod
    def read(cls, tenant: str, conversation_id: str, conversation_type: str | None) -> "Conversation":
        place_id, _, root = conversation_id.partition(shapes.THREAD_MARK)
        # A message action can come from a chat between two people, which is `personal` too, but isn't the bot's.
        alone = conversation_type == "personal" and not place_id.startswith("19:")
        kind: PlaceKind = "channel" if conversation_type == "channel" or root else "direct" if alone else "group"
        return cls(ref(tenant, place_id), kind, root or None)

    def thread_of(self, message_id: str) -> str | None:
        return None if self.thread_id == message_id else self.thread_id


def link(place: Place, message: Message) -> str | None:
    """A chat with the bot alone has no links."""
    if place.kind == "direct" or message.unseen:
        return None
    query: dict[str, str | None] = {"context": '{"contextType":"chat"}'}
    if place.kind == "channel":
        query = {
            "tenantId": place.ref.tenant,
            "groupId": place.details.get("group_id"),
            "parentMessageId": message.thread,
        }
    address = f"https://teams.microsoft.com/l/message/{quote(place.ref.id, safe=':@')}/{quote(message.id, safe='')}"
    return f"{address}?{urlencode({name: value for name, value in query.items() if value})}"


def profile(tenant: str, member: Json) -> Profile:
    """A full member is one whom Teams says is a user of our tenant. Anyone else is a guest."""
    who = parse(shapes.Member, member)
    full = (
        who.user_role.lower() == "user"
        and (who.tenant_id or tenant).lower() == tenant
        and "#ext#" not in who.user_principal_name.lower()
    )
    # A guest's principal name is made up by the directory, and nobody calls them by it.
    addresses = [one for one in (who.user_principal_name, who.email) if one and "#ext#" not in one.lower()]
    handles = as_handles(*(address.partition("@")[0] for address in addresses))
    return Profile(ref(tenant, who.id), who.name or who.id, "member" if full else "guest", handles=handles)


def mentioned_in(activity: shapes.Message) -> list[markup.Mentioned]:
    found = []
    for entity in activity.entities:
        if entity.type == "mention":
            label = markup.label_of(entity.text or entity.mentioned_name or "")
            teams_id = str(entity.mentioned_id)
            is_bot, is_place = teams_id == activity.recipient.id, teams_id.startswith("19:")
            found.append(markup.Mentioned(entity.mentioned_aad_id or teams_id, label, is_bot, is_place))
    return found


def is_others(said: shapes.GraphEntry, app_id: str) -> TypeGuard[shapes.GraphMessage]:
    """Not a notice, a deleted message or one of our own."""
    if isinstance(said, shapes.GraphAppMessage):
        return said.author.id.removeprefix("28:") != app_id and said.author.display_name != "Teamlore"
    return isinstance(said, shapes.GraphMessage)


def _reactions(tenant: str, said: shapes.GraphMessage) -> tuple[Reaction, ...]:
    given = said.reactions[: bodies.MOST_REACTIONS]
    names = (one.display_name or "custom" if one.reaction_type == "custom" else one.reaction_type for one in given)
    pairs = dict.fromkeys(zip(map(reactions.emoji_of, names), (one.user_id for one in given), strict=True))
    return tuple(Reaction(emoji=sign, person=ref(tenant, user)) for sign, user in pairs)


def from_graph(place: Ref, kind: PlaceKind, said: shapes.GraphEntry, app_id: str) -> Message | None:
    if not is_others(said, app_id):
        return None
    author, from_bot = said.author, isinstance(said, shapes.GraphAppMessage)
    mentioned = []
    for mention in said.mentions:
        who, is_place = str(mention.mentioned.id), mention.mentioned.sort == "conversation"
        mentioned.append(markup.Mentioned(who, mention.mention_text, who.removeprefix("28:") == app_id, is_place))
    body = said.body or shapes.GraphBody()
    written = markup.read(body.content or "", mentioned, is_html=body.content_type == "html")
    whole = contents.read(place, app_id, written, said.attachments, from_bot=from_bot, subject=said.subject)
    return Message(
        place=place,
        place_kind=kind,
        id=said.id,
        thread_id=said.reply_to_id if kind == "channel" and said.reply_to_id != said.id else None,
        author=ref(place.tenant, author.id),
        author_name=author.display_name,
        **vars(whole),
        reactions=_reactions(place.tenant, said),
        said_at=said.created_date_time or contents.written_at(said.id) or datetime.now(UTC),
        edited_at=said.edited_at,
        to_bot=not from_bot and any(who.is_bot for who in mentioned),
        from_bot=from_bot,
    )
