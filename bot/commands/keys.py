"""`/teamlore key`."""

from bot.replies import Reply
from bot.turn import Turn
from memory import api_keys
from memory.errors import InputError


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
            text = (
                f"Your API key is `{await api_keys.issue(session, turn.person, turn.place)}`\n"
                "It sees what you can see, so keep it to yourself. It is shown only this once, and replaces any "
                "key you had. Send it as `X-API-Key`, or set `CONTEXT_API_KEY`. `/teamlore key revoke` ends it."
            )
        await turn.reply(session, "command", Reply(text=text), private=True)
