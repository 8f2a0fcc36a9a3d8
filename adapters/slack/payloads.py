"""Slack's messages and users as the bot's own values."""

import logging
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from decimal import Decimal
from typing import Any

from adapters.parsing import PayloadError, parse
from adapters.slack import markup, shapes
from bot.chat.events import Message
from memory.access.people import Profile
from memory.values.records import MembershipStatus, PlaceKind, Ref

Json = dict[str, Any]
PLATFORM = "slack"
# Someone's Home tab counts as a direct place of theirs, with an id that starts so.
HOME = "home/"
# Marks Teamlore's posts. Slack allows no period in it.
POST_TYPE = "teamlore_reply"
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Workspace:
    id: str
    # Teamlore's user and bot ids there.
    bot_ids: frozenset[str] = frozenset()
    url: str = "https://slack.com/"

    @property
    def circle(self) -> str:
        return f"{PLATFORM}:{self.id}"

    def ref(self, slack_id: str) -> Ref:
        if not isinstance(slack_id, str) or not slack_id.isprintable() or not 0 < len(slack_id) < 100:
            raise ValueError("not a Slack id")
        return Ref(PLATFORM, self.id, slack_id)

    def link(self, channel: str, ts: str | None = None, thread_ts: str | None = None) -> str:
        address = f"{self.url.rstrip('/')}/archives/{channel}" + (f"/p{ts.replace('.', '')}" if ts else "")
        return f"{address}?thread_ts={thread_ts}&cid={channel}" if ts and thread_ts else address

    def is_own(self, said: shapes.Message) -> bool:
        """Teamlore's replies quote memory, so reading them back would undo `erase` and the audience rule."""
        app_name = said.bot_profile.name if said.bot_profile else None
        return (
            bool({said.user, said.bot_id} & self.bot_ids)
            or said.metadata_type == POST_TYPE
            or (app_name or "").casefold() == "teamlore"
        )

    def message(self, channel: str, raw: Json, kind: PlaceKind = "channel") -> Message | None:
        """A message in a reply of Slack's API. One that is malformed is passed over, so that the rest are read."""
        try:
            said = shapes.read_message(raw)
        except PayloadError as error:
            logger.warning("A message from Slack's API was passed over. %s", error)
            return None
        return self.message_of(channel, said, kind)

    def message_of(self, channel: str, said: shapes.Message | shapes.Notice, kind: PlaceKind) -> Message | None:
        """None for a notice or one of Teamlore's own. The text is still in Slack's markup."""
        if isinstance(said, shapes.Notice) or self.is_own(said):
            return None
        from_bot = bool(said.bot_id) or said.subtype == "bot_message" or said.user == "USLACKBOT"
        author = said.user or said.commenter or said.bot_id
        names = said.user_profile or said.bot_profile
        text = said.text or ""
        if from_bot and not text:
            text = "\n".join(part.fallback or part.text or "" for part in said.attachments)
        thread_ts = None if said.thread_ts == said.ts else said.thread_ts
        return Message(
            place=self.ref(channel),
            place_kind=kind,
            id=said.ts,
            thread_id=thread_ts,
            author=self.ref(author or "unknown"),
            author_name=said.username or (names.real_name or names.name if names else None),
            text=markup.without_mail_links(text),
            said_at=moment(said.ts),
            edited_at=moment(said.edited.ts) if said.edited and said.edited.ts else None,
            url=self.link(channel, said.ts, thread_ts),
            to_bot=not from_bot and (kind == "direct" or bool(markup.mentioned(text, "@") & self.bot_ids)),
            from_bot=from_bot or not author,
            private_route=True,
        )

    def profile(self, user: Json) -> Profile:
        """A user in a reply of Slack's API."""
        return self.profile_of(parse(shapes.User, user))

    def profile_of(self, user: shapes.User) -> Profile:
        details = user.profile or shapes.Names()
        teams = {user.team_id, *(user.enterprise_user.teams if user.enterprise_user else ())}
        limited = user.is_restricted or user.is_ultra_restricted or user.is_stranger
        status: MembershipStatus = "gone" if user.deleted else "guest" if limited or self.id not in teams else "member"
        return Profile(
            ref=self.ref(user.id),
            name=user.real_name or details.real_name or details.display_name or user.name or user.id,
            status=status,
            admin=status == "member" and (user.is_admin or user.is_owner),
            timezone=user.tz,
        )


def moment(ts: shapes.Timestamp) -> datetime:
    return _EPOCH + timedelta(microseconds=int(Decimal(ts) * 10**6))


def place_kind(channel: str, channel_type: str | None = None) -> PlaceKind:
    return (
        "direct"
        if channel_type == "im" or channel.startswith(("D", HOME))
        else "group"
        if channel_type == "mpim"
        else "channel"
    )
