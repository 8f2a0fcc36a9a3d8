"""Slack's messages and users as typed values. Events, history and exports share these shapes."""

from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from decimal import Decimal
from typing import Any

from adapters.slack import markup
from bot.chat.events import Message
from memory.access.people import Profile
from memory.values.records import MembershipStatus, PlaceKind, Ref

Json = dict[str, Any]
PLATFORM = "slack"
# Someone's Home tab counts as a direct place of theirs, with an id that starts so.
HOME = "home/"
# Marks Teamlore's posts. Slack allows no period in it.
POST_TYPE = "teamlore_reply"
# Any other subtype is a notice, such as someone joining.
_SPOKEN = {
    None,
    "file_share",
    "thread_broadcast",
    "me_message",
    "bot_message",
    "file_comment",
    "reply_broadcast",
}
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)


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

    def is_own(self, raw: Json) -> bool:
        """Teamlore's replies quote memory, so reading them back would undo `erase` and the audience rule."""
        return (
            bool({raw.get("user"), raw.get("bot_id")} & self.bot_ids)
            or (raw.get("metadata") or {}).get("event_type") == POST_TYPE
            or str((raw.get("bot_profile") or {}).get("name")).casefold() == "teamlore"
        )

    def message(self, channel: str, raw: Json, kind: PlaceKind = "channel") -> Message | None:
        """None for a notice or one of Teamlore's own. The text is still in Slack's markup."""
        if raw.get("subtype") not in _SPOKEN or self.is_own(raw):
            return None
        from_bot = bool(raw.get("bot_id")) or raw.get("subtype") == "bot_message" or raw.get("user") == "USLACKBOT"
        author = raw.get("user") or (raw.get("comment") or {}).get("user") or raw.get("bot_id")
        profile = raw.get("user_profile") or raw.get("bot_profile") or {}
        text = raw.get("text") or ""
        if from_bot and not text:
            text = "\n".join(part.get("fallback") or part.get("text") or "" for part in raw.get("attachments") or ())
        ts, thread_ts = str(raw["ts"]), raw.get("thread_ts")
        thread_ts = str(thread_ts) if thread_ts and str(thread_ts) != ts else None
        return Message(
            place=self.ref(channel),
            place_kind=kind,
            id=ts,
            thread_id=thread_ts,
            author=self.ref(author or "unknown"),
            author_name=raw.get("username") or profile.get("real_name") or profile.get("name"),
            text=markup.without_mail_links(text),
            said_at=moment(ts),
            edited_at=moment(raw["edited"]["ts"]) if (raw.get("edited") or {}).get("ts") else None,
            url=self.link(channel, ts, thread_ts),
            to_bot=not from_bot and (kind == "direct" or bool(markup.mentioned(text, "@") & self.bot_ids)),
            from_bot=from_bot or not author,
            private_route=True,
        )

    def profile(self, user: Json) -> Profile:
        details = user.get("profile") or {}
        teams = {user.get("team_id"), *((user.get("enterprise_user") or {}).get("teams") or ())}
        limited = any(user.get(flag) for flag in ("is_restricted", "is_ultra_restricted", "is_stranger"))
        status: MembershipStatus = (
            "gone" if user.get("deleted") else "guest" if limited or self.id not in teams else "member"
        )
        return Profile(
            ref=self.ref(user["id"]),
            name=user.get("real_name")
            or details.get("real_name")
            or details.get("display_name")
            or user.get("name")
            or user["id"],
            status=status,
            admin=status == "member" and bool(user.get("is_admin") or user.get("is_owner")),
            timezone=user.get("tz"),
        )


def moment(ts: str | float) -> datetime:
    try:
        return _EPOCH + timedelta(microseconds=int(Decimal(str(ts)) * 10**6))
    except ArithmeticError as error:
        raise ValueError("not a timestamp") from error


def place_kind(channel: str, channel_type: str | None = None) -> PlaceKind:
    return (
        "direct"
        if channel_type == "im" or channel.startswith(("D", HOME))
        else "group"
        if channel_type == "mpim"
        else "channel"
    )
