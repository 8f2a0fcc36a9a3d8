import ssl
from contextlib import asynccontextmanager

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
