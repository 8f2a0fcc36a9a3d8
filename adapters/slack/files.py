"""The files of a Slack message, and the text that comes along with some of them."""

from collections.abc import Iterable, Iterator

from adapters import bodies
from adapters.slack import content_shapes, markup
from bot.chat.events import Attachment, File

CANVAS_TYPE = "text/markdown; variant=slack-canvas"
_GONE = ("tombstone", "hidden_by_limit")
_CANVAS = {"quip", "canvas"}
_LONGEST_TITLE = 1000


def present(files: Iterable[content_shapes.File]) -> list[content_shapes.File]:
    return list({one.id: one for one in files if one.mode not in _GONE}.values())[: bodies.MOST_PARTS]


def name_of(file: content_shapes.File) -> str:
    """A canvas's `name` is its title with underscores, as it first was."""
    return ((_is_canvas(file) and file.title) or file.name or file.title or file.id)[:_LONGEST_TITLE]


def file_of(file: content_shapes.File) -> File | None:
    """None for one that is gone, and for an e-mail, which is read from the message."""
    if file.mode in _GONE or _is_email(file):
        return None
    return File(
        id=file.id,
        name=name_of(file),
        media_type=file.mimetype,
        size=file.size,
        url=markup.without_token(file.permalink),
        download_url=markup.without_token(file.url_private_download or file.url_private),
        form="stub"
        if file.file_access == "check_file_info"
        else "canvas"
        if _is_canvas(file)
        else "external"
        if file.is_external or file.mode == "external"
        else "upload",
    )


def shown(files: Iterable[content_shapes.File]) -> Iterator[Attachment]:
    """Their text is plain, and not in Slack's markup."""
    for file in files:
        title, url = (
            (file.subject or file.title or name_of(file))[:_LONGEST_TITLE],
            markup.without_token(file.permalink),
        )
        if _is_email(file):
            sender = (file.sender_name or file.sender_address or "")[:_LONGEST_TITLE] or None
            text = bodies.cut(file.plain_text or file.preview_plain_text or "")
            yield Attachment(kind="email", title=title, author_name=sender, text=text, url=url)
        elif file.mode == "snippet":
            yield Attachment(kind="snippet", title=title, text=bodies.cut(file.preview or ""), url=url)


def _is_canvas(file: content_shapes.File) -> bool:
    return not _CANVAS.isdisjoint((file.filetype, file.mode))


def _is_email(file: content_shapes.File) -> bool:
    return file.mode == "email"
