import asyncio
import socket
import socketserver
import ssl
import threading
from contextlib import asynccontextmanager, suppress

import trustme
from aiohttp import web


def tls_for_loopback(folder):
    """MSAL speaks only HTTPS, so the token endpoint gets a certificate from an authority of our own."""
    authority, context = trustme.CA(), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    authority.issue_cert("127.0.0.1").configure_cert(context)
    authority.cert_pem.write_to_path(bundle := folder / "ca.pem")
    return context, bundle


@asynccontextmanager
async def on_loopback(app, ssl_context=None):
    runner = web.AppRunner(app, access_log=None, shutdown_timeout=0.1)
    await runner.setup()
    await web.TCPSite(runner, "127.0.0.1", 0, ssl_context=ssl_context).start()
    try:
        yield f"{'https' if ssl_context else 'http'}://127.0.0.1:{runner.addresses[0][1]}"
    finally:
        await runner.cleanup()


class SharedServer(socketserver.TCPServer):
    """Listens for as long as the process runs, and hands each connection to the app and event loop of the moment."""

    request_queue_size = 128

    def __init__(self, ssl_context=None):
        super().__init__(("127.0.0.1", 0), None)
        self._ssl_context = ssl_context
        self._lock = threading.Lock()
        self._hand_over = None

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.1,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    def process_request(self, request, _):
        with self._lock:
            if self._hand_over is None:
                request.close()
            else:
                self._hand_over(request)

    @asynccontextmanager
    async def serving(self, app):
        """On leaving, the app's connections are closed, so none can reach the next app."""
        runner = web.AppRunner(app, access_log=None, shutdown_timeout=0.1)
        await runner.setup()
        loop, handed, connections = asyncio.get_running_loop(), [], []

        def hand_over(connection):
            connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)
            connections.append(connection)
            connecting = loop.connect_accepted_socket(runner.server, connection, ssl=self._ssl_context)
            handed.append(asyncio.run_coroutine_threadsafe(connecting, loop))

        assert self._hand_over is None, "another app is being served"
        self._hand_over = hand_over
        try:
            yield f"{'https' if self._ssl_context else 'http'}://127.0.0.1:{self.server_address[1]}"
        finally:
            with self._lock:
                self._hand_over = None
            await asyncio.gather(*map(asyncio.wrap_future, handed), return_exceptions=True)
            await runner.cleanup()
            await _hang_up(connections)


async def _hang_up(connections):
    """TLS closes only once the client answers, which an idle one never does. MSAL's thread can outlive its server."""
    for connection in connections:
        with suppress(OSError):
            connection.shutdown(socket.SHUT_RDWR)
    async with asyncio.timeout(10):
        while any(connection.fileno() != -1 for connection in connections):
            await asyncio.sleep(0.001)
