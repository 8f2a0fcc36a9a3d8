"""Imports a Slack export. Each batch commits by itself, so it is safe to interrupt and to repeat."""

import re
import zipfile
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from itertools import islice
from pathlib import PurePosixPath

from adapters.parsing import PayloadError, peek
from adapters.slack import resolving, shapes
from adapters.slack.export_file import Conversation, ExportFile, path_of
from adapters.slack.payloads import PLATFORM, Workspace
from bot.chat.events import Message
from bot.runtime import backfill
from bot.settings import BotSettings
from bot.turn import quoting
from memory.access import people, places, tenants
from memory.database.session import Session
from memory.errors import InputError
from memory.store import Store
from memory.values.audience import Audience
from memory.values.records import Person, Place

_INTEGRATION = re.compile(r"/services/(B\w+)\|([^<>|]{1,80})>")
_UNNAMED_APP = "An app"
_BATCH = 400


@dataclass
class Outcome:
    read: int = 0
    messages: int = 0
    filled_in: int = 0
    items: int = 0
    conversations: int = 0
    private: int = 0
    remarks: list[str] = field(default_factory=list)
    # What could not be read. The rest was imported.
    faults: list[str] = field(default_factory=list)


@dataclass
class _Team:
    workspace: Workspace
    connected: bool
    profiles: dict[str, people.Profile]
    # What people and public channels are called, by id.
    names: dict[str, str]
    is_human: dict[str, bool]
    authors: dict[str, Person] = field(default_factory=dict)


class SlackImport:
    def __init__(self, archive: zipfile.ZipFile, advance: Callable[[int], None]) -> None:
        """`advance` is told of each day file's size once it is read. They add up to `size`."""
        self._file = ExportFile(archive)
        self._advance = advance
        self.size = sum(day.file_size for conversation in self._file.conversations for day in conversation.days)
        self.outcome = Outcome(
            remarks=[f"Skipped the folder {name}: no list names it." for name in self._file.unlisted]
        )

    def check(self) -> None:
        """Reads everything and stores nothing."""
        teams = self._teams({})
        for conversation in self._file.conversations:
            self.outcome.conversations += bool(conversation.days)
            self.outcome.read += sum(1 for _ in self._messages(teams[conversation.root], conversation))

    async def run(self, store: Store, settings: BotSettings) -> None:
        async with store.reading() as session:
            teams = self._teams(await tenants.connected(session, PLATFORM))
        # All places come first, since a message can show one from any other.
        located = []
        for conversation in self._file.conversations:
            async with store.transaction() as session:
                if place := await self._place(session, teams[conversation.root], conversation):
                    located.append((conversation, place))
        for conversation, place in located:
            team = teams[conversation.root]
            if not settings.allows(place):
                self.outcome.remarks.append(f"Skipped {place.name or place.ref.id}: it is not in TEAMLORE_CHANNELS.")
                continue
            self.outcome.conversations += 1
            self.outcome.private += not conversation.public
            audience = _audience(team, conversation, place)
            messages = self._messages(team, conversation)
            while batch := list(islice(messages, _BATCH)):
                async with store.writing() as session:
                    said = [
                        (await quoting.screened_for(session, audience, one), await _author(session, team, one))
                        for one in batch
                    ]
                async with store.transaction(embed=False) as session:
                    kept = await backfill.keep(session, settings, place, said)
                self.outcome.read += len(batch)
                self.outcome.messages += kept.messages
                self.outcome.filled_in += kept.filled_in
                self.outcome.items += kept.items
        if count := self.outcome.filled_in:
            what = "message" if count == 1 else "messages"
            self.outcome.remarks.append(f"Filled in {count:,} {what} that had been archived in part.")
        if any(team.connected for team in teams.values()):
            self.outcome.remarks.append(
                "This workspace is connected, so Slack decides which channels are public once `serve` runs."
            )

    def _teams(self, connected: dict[str, list[str]]) -> dict[PurePosixPath, _Team]:
        return {root: self._team(root, connected) for root in {one.root for one in self._file.conversations}}

    def _team(self, root: PurePosixPath, connected: dict[str, list[str]]) -> _Team:
        users = list({user.id: user for user in reversed(list(self._file.users(root)))}.values())
        claimed = Counter(user.team_id for user in users if user.team_id and not user.is_stranger)
        # An export that doesn't say whose it is may be the connected workspace's, so it is treated as such.
        ours = [team for team in claimed if team in connected] if root.parent.name != "teams" else []
        team_id = next(iter(ours or [team for team, _ in claimed.most_common(1)] or connected), "export")
        workspace = Workspace(team_id, frozenset(connected.get(team_id, ())))
        own = {user.id for user in users if user.is_bot and workspace.profile_of(user).name.casefold() == "teamlore"}
        workspace = replace(workspace, bot_ids=workspace.bot_ids | own)
        profiles = {user.id: _profile(workspace, user) for user in users}
        names = {one.id: one.name for one in self._file.conversations if one.public and one.name}
        return _Team(
            workspace,
            team_id in connected,
            profiles,
            names | {key: one.name for key, one in profiles.items()},
            {user.id: user.is_human for user in users if user.is_human is not None},
        )

    async def _place(self, session: Session, team: _Team, conversation: Conversation) -> Place | None:
        ref = team.workspace.ref(conversation.id)
        known = await places.find(session, ref)
        if known is None and not conversation.days:
            return None
        place = known or await places.ensure(session, ref, conversation.kind)
        # An export can close a place, but never open one that was known to be private.
        if not team.connected and (known is None or not conversation.public):
            open_to = team.workspace.circle if conversation.public else None
            await places.set_privacy(session, place.id, open_to, await places.now(session))
        await tenants.expire_listing(session, PLATFORM, ref.tenant)
        return await places.describe(session, place.id, name=None if place.name else conversation.name)

    def _messages(self, team: _Team, conversation: Conversation) -> Iterator[Message]:
        for day in conversation.days:
            try:
                for number, raw in enumerate(self._file.records(day), 1):
                    try:
                        said = shapes.read_message(raw)
                    except PayloadError as error:
                        self.outcome.faults.append(f"{path_of(day)}: message {number} can't be read. {error}")
                        continue
                    if peek(raw, "subtype") == "bot_add":
                        # An integration's posts have no name, and this announcement of it does.
                        team.names |= dict(_INTEGRATION.findall(str(peek(raw, "text"))[:500]))
                    if message := _message(team, conversation, said):
                        yield message
            except InputError as error:
                self.outcome.faults.append(str(error))
            self._advance(day.file_size)


def _audience(team: _Team, conversation: Conversation, place: Place) -> Audience:
    """Whose previews it may keep. As live, a guest, an outsider or an unknown member leaves it only its own."""
    if place.shared or conversation.members is None:
        return Audience()
    members = (team.profiles.get(key) for key in conversation.members if key != shapes.SLACKBOT)
    if all(one and one.status == "member" for one in members):
        return Audience(circles=frozenset({team.workspace.circle}))
    return Audience()


def _profile(workspace: Workspace, user: shapes.User) -> people.Profile:
    team_id = user.team_id if "team_id" in user.model_fields_set else workspace.id
    # What counts is what they could do when they wrote, not that they have left since.
    return workspace.profile_of(user.model_copy(update={"team_id": team_id, "deleted": False}))


def _message(team: _Team, conversation: Conversation, said: shapes.Message | shapes.Notice) -> Message | None:
    message = team.workspace.message_of(conversation.id, said, conversation.kind)
    if message is None:
        return None
    return resolving.resolved(message, team.names, team.workspace.bot_ids, team.is_human)


async def _author(session: Session, team: _Team, message: Message) -> Person:
    key = message.author.id
    if key not in team.authors:
        profile = team.profiles.get(key)
        given = profile.name if profile else message.author_name or team.names.get(key)
        person = await people.ensure(session, message.author, given or (_UNNAMED_APP if message.from_bot else key))
        if given and person.name == _UNNAMED_APP:
            await people.rename(session, message.author, given, message.said_at)
        if profile:
            await people.fill_handles(session, message.author, profile.handles)
        team.authors[key] = replace(person, status=profile.status if profile else "guest", admin=False)
    return team.authors[key]
