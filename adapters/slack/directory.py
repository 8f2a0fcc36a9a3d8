"""The workspace that the token belongs to, with its people, channels and members."""

from dataclasses import dataclass
from datetime import timedelta

from adapters.slack.api import SlackApi
from adapters.slack.channels import Channels
from adapters.slack.members import Members
from adapters.slack.payloads import PLATFORM, Workspace
from adapters.slack.users import Users
from bot.runtime.scheduler import Chore
from memory.access import tenants
from memory.store import Store

_LOOK_EVERY = timedelta(seconds=5)


@dataclass(frozen=True)
class Known:
    workspace: Workspace
    users: Users
    channels: Channels
    members: Members


class Directory:
    """A server starts even while Slack is down, so all this is found out on first use."""

    def __init__(self, api: SlackApi, store: Store) -> None:
        self._api = api
        self._store = store
        self._known: Known | None = None

    async def known(self) -> Known:
        if self._known is None:
            api, store, me = self._api, self._store, await self._api.read("auth.test")
            bot_ids = [found for found in (me["user_id"], me.get("bot_id")) if found]
            async with store.writing() as session:
                await tenants.connect(session, PLATFORM, me["team_id"], bot_ids)
            found = Workspace(me["team_id"], frozenset(bot_ids), me.get("url") or Workspace.url)
            parts = Users(api, store, found), Channels(api, store, found), Members(api, store, found.id)
            self._known = self._known or Known(found, *parts)
        return self._known

    async def workspace(self) -> Workspace:
        return (await self.known()).workspace

    @property
    def chores(self) -> list[Chore]:
        """They keep it all fresh, so that no asker waits on a listing."""

        async def public() -> None:
            await (await self.known()).channels.poll_public()

        async def joined() -> None:
            await (await self.known()).channels.poll_joined()

        async def users() -> None:
            await (await self.known()).users.listing.keep_fresh()

        async def members() -> None:
            await (await self.known()).members.keep_fresh()

        named = {"public channels": public, "joined channels": joined, "people": users, "members": members}
        return [Chore(f"list Slack's {name}", _LOOK_EVERY, run, at_start=True) for name, run in named.items()]
