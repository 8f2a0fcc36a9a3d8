"""Slack's messages and users as the bot's own values."""

import asyncio
import logging
from collections.abc import Iterable
from dataclasses import dataclass
from functools import partial
from itertools import islice
from typing import Any

from adapters import bodies
from adapters.parsing import PayloadError, parse, size_of
from adapters.slack import attachments, emoji, files, markup, shapes
from adapters.slack.shapes import moment as moment
from bot.chat.events import Message, Reaction
from memory.access.people import Profile, as_handles
from memory.text import offloading
from memory.values.records import MembershipStatus, PlaceKind, Ref

Json = dict[str, Any]
PLATFORM = "slack"
# Someone's Home tab counts as a direct place of theirs, with an id that starts so.
HOME = "home/"
# Marks Teamlore's posts. Slack allows no period in it.
POST_TYPE = "teamlore_reply"
# In the route of an app's post that names a user, until it is resolved: that may be a person who posts through the app.
THROUGH_APP = "through_app"
# In a route: only the person who clicked can see the post that they clicked in.
EPHEMERAL = "ephemeral"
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

    async def messages(self, channel: str, raws: Iterable[Json], kind: PlaceKind) -> list[Message]:
        """Those in a reply of Slack's API. One that is malformed is passed over, so that the rest are read."""
        found = []
        for raw in raws:
            try:
                found.append(await offloading.by_size(size_of(raw), partial(self._message, channel, raw, kind)))
            except PayloadError as error:
                logger.warning("A message from Slack's API was passed over. %s", error)
            # A long thread must not hold up acknowledgements.
            await asyncio.sleep(0)
        return [message for message in found if message]

    def _message(self, channel: str, raw: Json, kind: PlaceKind) -> Message | None:
        return self.message_of(channel, shapes.read_message(raw), kind)

    def message_of(self, channel: str, said: shapes.Message | shapes.Notice, kind: PlaceKind) -> Message | None:
        """None for a notice or one of Teamlore's own. The text is still in Slack's markup."""
        if isinstance(said, shapes.Notice) or self.is_own(said):
            return None
        is_app = said.subtype == "bot_message" or said.user == shapes.SLACKBOT
        from_bot = is_app or bool(said.bot_id)
        in_doubt = from_bot and not is_app and bool(said.user)
        author = said.user or said.commenter or said.bot_id
        names = said.user_profile or said.bot_profile
        text = markup.without_mail_links(attachments.own_words(said))
        shown = bodies.within_limits(attachments.of(said, self, from_bot=from_bot))
        if not in_doubt:
            text, shown = (bodies.of_app if from_bot else bodies.of_person)(text, shown)
        thread_ts = None if said.thread_ts == said.ts else said.thread_ts
        return Message(
            place=self.ref(channel),
            place_kind=kind,
            id=said.ts,
            thread_id=thread_ts,
            author=self.ref(author or "unknown"),
            author_name=said.username or (names.real_name or names.name if names else None),
            text=text,
            attachments=shown,
            files=tuple(filter(None, map(files.file_of, files.present(said.shared_files)))),
            reactions=self._reactions(said),
            said_at=moment(said.ts),
            edited_at=moment(said.edited.ts) if said.edited and said.edited.ts else None,
            url=self.link(channel, said.ts, thread_ts),
            to_bot=not from_bot and (kind == "direct" or bool(markup.mentioned(text, "@") & self.bot_ids)),
            from_bot=from_bot or not author,
            private_route=True,
            route={THROUGH_APP: "yes"} if in_doubt else {},
        )

    def _reactions(self, said: shapes.Message) -> tuple[Reaction, ...]:
        """Our own only shows that an answer is on its way."""
        given = ((one.name, user) for one in said.reactions for user in one.users if user not in self.bot_ids)
        pairs = dict.fromkeys((emoji.of_name(name), user) for name, user in islice(given, bodies.MOST_REACTIONS))
        return tuple(Reaction(emoji=sign, person=self.ref(user)) for sign, user in pairs)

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
            handles=as_handles(user.name, details.display_name),
        )


def place_kind(channel: str, channel_type: str | None = None) -> PlaceKind:
    return (
        "direct"
        if channel_type == "im" or channel.startswith(("D", HOME))
        else "group"
        if channel_type == "mpim"
        else "channel"
    )
