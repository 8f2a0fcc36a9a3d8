"""Gets what a Slack file holds. The bot token goes to Slack's API and its file host, and nowhere else."""

from contextlib import suppress

from yarl import URL

from adapters import downloads
from adapters.parsing import PayloadError, parse
from adapters.slack import content_shapes, files
from adapters.slack.api import REINSTALL, Json, SlackApi
from bot.chat.events import File, Message
from bot.chat.platform import Download, RefusedError
from memory.errors import UnavailableError
from memory.formats import names, parts
from memory.formats.names import Format
from memory.formats.parts import UnreadableError
from memory.text.strings import storable

FILES_SCOPE, CANVASES_SCOPE = "files:read", "canvases:read"
_GOVERNMENT = "slack-gov.com"
_GONE = ("file_not_found", "file_deleted", "canvas_not_found", "canvas_deleted")


def _lacks(scope: str) -> str:
    return f"Slack won't let me read it without the scope {scope}. {REINSTALL} Then share it again."


def file_host(api_url: str, token: str) -> downloads.Host:
    api = downloads.address(api_url)
    domain = _GOVERNMENT if api and f".{api.raw_host}".endswith(f".{_GOVERNMENT}") else "slack.com"

    def owns(url: URL) -> bool:
        return downloads.https_host(url) == f"files.{domain}" or downloads.same_origin(url, api)

    def is_sign_in(url: URL) -> bool:
        return downloads.https_host(url).endswith(f".{domain}") and "redir" in url.query

    return downloads.Host("Slack", owns, _lacks(FILES_SCOPE), {"Authorization": f"Bearer {token}"}, is_sign_in)


async def without_stubs(api: SlackApi, message: Message) -> Message:
    """In a Slack Connect channel an event gives only a file's id. A stub that stays is asked about when it is read."""
    found, shown = [], list(message.attachments)
    for file in message.files:
        described = None
        if file.form == "stub":
            with suppress(RefusedError, UnavailableError, UnreadableError):
                described = await _described(api, file.id)
        found.append(files.file_of(described) if described else file)
        shown += files.shown([described] if described else [])
    return message.model_copy(update={"files": tuple(filter(None, found)), "attachments": tuple(shown)})


async def download(api: SlackApi, file: File) -> Download:
    """A canvas comes as Markdown."""
    if file.form == "stub":
        described = files.file_of(await _described(api, file.id))
        if described is None:
            raise UnreadableError(downloads.GONE)
        file = described
    if file.form == "canvas":
        canvas = await _ask(api, CANVASES_SCOPE, "canvases.getContent", canvas_id=file.id, content_type="markdown")
        return Download(file.name, storable(str(canvas.get("content") or "")).encode(), files.CANVAS_TYPE, file.url)
    if file.form == "external":
        raise parts.kept_elsewhere()
    if file.form == "upload" and not names.is_readable(file.name, file.media_type):
        raise names.why_not(file.name, file.media_type)
    if not file.download_url:
        raise RefusedError("Slack gives no address for it. Upload a copy.")
    if not await api.may_have(FILES_SCOPE):
        raise RefusedError(_lacks(FILES_SCOPE))
    fetched = await downloads.fetch(api.http, file_host(api.client.base_url, api.client.token or ""), file.download_url)
    if fetched.is_web_page and len(fetched.content) != file.size and not _may_be_a_page(api, file):
        # Slack shows whoever may not read a file a page to sign in on, with no sign of an error.
        raise RefusedError(_lacks(FILES_SCOPE))
    return Download(file.name, fetched.content, file.media_type, file.url)


def _may_be_a_page(api: SlackApi, file: File) -> bool:
    is_html = names.format_of(file.name, file.media_type) is Format.HTML
    return is_html and (file.size is None or FILES_SCOPE in api.scopes)


async def _described(api: SlackApi, file_id: str) -> content_shapes.File:
    try:
        return parse(content_shapes.File, (await _ask(api, FILES_SCOPE, "files.info", file=file_id)).get("file"))
    except PayloadError:
        raise RefusedError("Slack does not describe it. Upload a copy.") from None


async def _ask(api: SlackApi, scope: str, method: str, **arguments: str) -> Json:
    if not await api.may_have(scope):
        raise RefusedError(_lacks(scope))
    try:
        return await api.read(method, **arguments)
    except RefusedError as error:
        if error.code in _GONE:
            raise UnreadableError("It has been deleted, or is closed to me. Share it again.") from None
        reason = f"Slack won't let me read it ({error.code}). Upload a copy."
        raise RefusedError(_lacks(scope) if error.code == "missing_scope" else reason, error.code) from None
