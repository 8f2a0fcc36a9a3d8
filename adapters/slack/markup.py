"""Slack's markup: into plain text, and safely back."""

import re
from collections.abc import Mapping

from adapters.markdown import Dialect
from bot.chat.events import BOT_MENTION, Mention

_CONTROL = re.compile(r"<([^<>|]+)(?:\|([^<>]*))?>")
_GROUP = "!subteam^"
_FILE_TOKEN = re.compile(r"[?&](?:amp;)?t=xox[a-z]-[^\s|>&]*")


def escape(text: str) -> str:
    return text.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")


def literal(text: str) -> str:
    """For the few places where stored text shares a line with a link. Marks that would open a style are defused."""
    return escape(re.sub(r"(?<!\w)[*_~](?=\S)|`", "\\g<0>\u200b", text))


def link(url: str, label: str | None = None) -> str:
    return f"<{escape(url).replace('|', '%7C')}{f'|{escape(label)}' if label else ''}>"


MRKDWN = Dialect(
    escape=escape,
    link=link,
    code=lambda text: f"`{escape(text)}`",
    code_block=lambda text: f"```\n{escape(text)}\n```",
    bold="*",
    italic="_",
    strike="~",
    bullet="•",
)


def without_mail_links(text: str) -> str:
    """Slack takes the `password@host` of a connection string for an address, which would hide it from masking."""
    return re.sub(r"<mailto:([^<>|]+)\|\1>", r"\1", text)


def without_token(url: str | None) -> str | None:
    """An export's file addresses carry a token."""
    if url is None:
        return None
    address, _, query = url.partition("?")
    kept = "&".join(one for one in query.split("&") if not one.removeprefix("amp;").startswith("t=xox"))
    return f"{address}?{kept}" if kept else address


def without_name_of(channel: str | None, text: str) -> str:
    return _CONTROL.sub(lambda found: f"<#{channel}>" if found[1] == f"#{channel}" else found[0], text)


def links(text: str) -> list[str]:
    return [_unescape(found[1]) for found in _CONTROL.finditer(text) if found[1].startswith("https://")]


def unnamed_groups(text: str) -> set[str]:
    """The ids of the user groups that are mentioned without a label."""
    targets = (found[1] for found in _CONTROL.finditer(text) if not found[2])
    return {target.removeprefix(_GROUP) for target in targets if target.startswith(_GROUP)}


def mentioned(text: str, sigil: str) -> set[str]:
    """The ids of the people (`@`) or channels (`#`) in a text."""
    return {found[1][1:] for found in _CONTROL.finditer(text) if found[1].startswith(sigil)}


def to_plain(text: str, names: Mapping[str, str], bot_ids: frozenset[str]) -> tuple[str, tuple[Mention, ...]]:
    """`names` has what people, channels and user groups are called, by id."""
    mentions = []

    def replace(found: re.Match[str]) -> str:
        target, label = found[1], _unescape(found[2] or "")
        sigil, name = target[0], target[1:]
        if sigil == "@" and name in bot_ids:
            return BOT_MENTION
        if sigil == "@":
            mentions.append(Mention(kind="person", id=name, label=names.get(name) or label or name))
        elif sigil == "#":
            mentions.append(Mention(kind="place", id=name, label=f"#{label or names.get(name) or name}"))
        elif target.startswith(_GROUP):
            group = target.removeprefix(_GROUP)
            return escape(label or f"@{names.get(group) or group}")
        elif sigil == "!":
            return escape(label or f"@{name.partition('^')[0]}")
        else:
            address = _unescape(target).removeprefix("mailto:").removeprefix("tel:")
            # Slack links what looks like a host name, and keeps what was typed as the label.
            typed = label and address.partition("://")[2].rstrip("/") == label.rstrip("/")
            return escape(label if typed else address if label in ("", address) else f"{label} ({address})")
        return escape(mentions[-1].label)

    return _unescape(_CONTROL.sub(replace, _FILE_TOKEN.sub("", text))), tuple(mentions)


def _unescape(text: str) -> str:
    return text.replace("&lt;", "<").replace("&gt;", ">").replace("&amp;", "&")
