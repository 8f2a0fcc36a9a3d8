import aiohttp
import pytest
from aiohttp import web

from tests.fakes.http import SharedServer


def saying(word):
    async def say(_):
        return web.Response(text=word)

    app = web.Application()
    app.router.add_get("/", say)
    return app


async def test_one_address_reaches_only_the_app_of_the_moment(http):
    with SharedServer() as server:
        urls = set()
        for word in ("first", "second"):
            async with server.serving(saying(word)) as url, http.get(url) as response:
                assert await response.text() == word
            urls.add(url)
        assert len(urls) == 1
        # Not even a connection that was kept alive outlives its app.
        with pytest.raises(aiohttp.ClientConnectionError):
            await http.get(url)
