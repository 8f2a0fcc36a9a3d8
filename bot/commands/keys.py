"""`/teamlore key` and `/teamlore web`: ways in, which only their owner may see."""

from bot.chat.replies import Line, Reply, Section
from bot.turn.turn import Turn
from memory.access import api_keys, web_tokens
from memory.errors import InputError
from memory.values.audience import TERMINAL


async def key(turn: Turn, arguments: str) -> None:
    revoking = arguments.lower().rstrip(".!") == "revoke"
    if arguments and not revoking:
        raise InputError("`/teamlore key` makes you a new key, and `/teamlore key revoke` ends the one you have.")
    if not revoking and turn.bot.settings.context_api_key is None:
        raise InputError("The API is closed on this server. An admin opens it by setting CONTEXT_API_KEY.")
    if not revoking and not turn.can_whisper:
        raise InputError("Others could read a key here. Send me `key` in a direct message on Slack or Teams.")
    async with turn.bot.store.transaction() as session:
        if revoking:
            text = "Your key no longer works." if await api_keys.revoke(session, turn.person) else "You have no key."
        else:
            issued = await api_keys.issue(session, turn.person, turn.place)
            url = f"{(turn.bot.settings.public_url or turn.bot.url).rstrip('/')}/mcp"
            text = (
                f"Your API key is `{issued}`\n"
                "To give Claude Code the team's memory, paste this into a terminal. Other agents take the same "
                "address and header.\n"
                f'`claude mcp add --transport http teamlore {url} --header "Authorization: Bearer {issued}"`\n'
                "It sees what you can see, so keep it to yourself. It is shown only this once, and replaces any "
                "key you had. The HTTP API takes it as `X-API-Key`. `/teamlore key revoke` ends it."
            )
        await turn.reply(session, "command", Reply(text=text), private=True)


async def web(turn: Turn, _: str) -> None:
    if turn.place.ref.platform == TERMINAL:
        raise InputError("Run `teamlore serve` in a terminal. It prints a link to the web page.")
    if not turn.can_whisper:
        raise InputError("Others could use a link that I posted here. Send me `web` in a direct message.")
    async with turn.bot.store.transaction() as session:
        link = await web_tokens.link(session, turn.bot.settings.public_url or turn.bot.url, turn.person, turn.place)
        reply = Reply(
            sections=(Section(title="Your link to the team's memory", lines=(Line(text="Open the page", url=link),)),),
            notes=("It works once, within ten minutes, and shows all that you can see. Keep it to yourself.",),
        )
        await turn.reply(session, "command", reply, private=True)
