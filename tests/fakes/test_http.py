"""The servers that the fakes share."""

import asyncio
import socket
import ssl

from aiohttp import web
from yarl import URL


async def test_an_idle_tls_client_is_hung_up_on_when_the_app_leaves(servers, tls):
    context = ssl.create_default_context(cafile=tls[1])
    with context.wrap_socket(socket.socket(), server_hostname="127.0.0.1") as client:
        async with servers.login.serving(web.Application()) as url:
            await asyncio.to_thread(client.connect, ("127.0.0.1", URL(url).port))
        # Below TLS, so that nothing answers the server's goodbye. With a socket left open, this times out.
        with socket.fromfd(client.fileno(), client.family, client.type) as raw, raw.makefile("rb") as stream:
            raw.settimeout(2)
            assert stream.read()
