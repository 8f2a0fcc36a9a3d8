"""The files that people have shared, as a platform's file host serves them."""

import mimetypes
from contextlib import suppress
from dataclasses import dataclass, field

from aiohttp import web

_PADDING = b"more of the same\n" * 4096


@dataclass
class HostedFile:
    id: str
    name: str
    content: bytes
    # It goes on after its content, up to this many bytes.
    padded_to: int = 0
    # What its message names in place of the host's own address.
    download_url: str | None = None
    # Where the host sends whoever asks for it. "?moved" is another address of its own.
    redirect: str | None = None
    deleted: bool = False
    # As the platform's API describes it.
    described: dict = field(default_factory=dict)

    @property
    def size(self):
        return max(len(self.content), self.padded_to)

    @property
    def extension(self):
        return self.name.rpartition(".")[2]

    @property
    def media_type(self):
        return mimetypes.guess_type(self.name)[0] or "application/octet-stream"


class FileHost:
    """Its outages go by the name "download"."""

    def __init__(self, outages):
        # The names of the files that were asked for.
        self.requested = []
        self._files = {}
        self._outages = outages

    def add(self, file_id, name, content, **hosting):
        content = content.encode() if isinstance(content, str) else content
        return self._files.setdefault(file_id, HostedFile(file_id, name, content, **hosting))

    def get(self, file_id):
        return self._files.get(file_id)

    async def send(self, request):
        file = self._files[request.match_info["id"]]
        self.requested.append(file.name)
        if status := self._outages.fault("download"):
            return web.Response(status=status, text="<html>oops</html>", content_type="text/html")
        if file.deleted:
            raise web.HTTPNotFound
        if file.redirect and "moved" not in request.query:
            raise web.HTTPFound(request.url.update_query(moved="1") if file.redirect == "?moved" else file.redirect)
        response = web.StreamResponse(headers={"Content-Type": file.media_type, "Content-Length": str(file.size)})
        with suppress(ConnectionError):
            await response.prepare(request)
            await response.write(file.content)
            for start in range(len(file.content), file.size, len(_PADDING)):
                await response.write(_PADDING[: file.size - start])
        return response
