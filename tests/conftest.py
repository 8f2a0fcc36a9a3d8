import asyncio
import itertools
import os
from contextlib import AsyncExitStack
from types import SimpleNamespace
from unittest import mock

import aiohttp
import asyncpg
import hypothesis
import pytest

from adapters import server
from adapters.settings import Settings
from memory.database.embedded import _OPTIONS, EmbeddedServer
from memory.index import background
from memory.index.embedders import LocalEmbedder
from memory.store import Store
from tests.documents import Documents
from tests.fakes.http import SharedServer, tls_for_loopback
from tests.fakes.model import FakeModel
from tests.fakes.slack import FakeSlack
from tests.fakes.slack_chat import SlackChat
from tests.fakes.teams import FakeTeams
from tests.fakes.teams_chat import TeamsChat
from tests.support import Api, Seeds

hypothesis.settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=200)
hypothesis.settings.load_profile("seeded")
_OURS = ("TEAMLORE_", "OPENAI_", "SLACK_", "TEAMS_", "DATABASE_URL", "CONTEXT_API_KEY")
_CACHE = Settings.load(os.environ).cache
# Each test clones a small database and starts new backends, which these make cheaper.
_CHEAPER = {"shared_buffers": "32MB", "wal_level": "minimal", "max_wal_senders": "0", "full_page_writes": "off"}
_LONGEST = ("test_upgrade", "test_real_memory", "test_faults", "test_released_leak", "test_no_leaks", "test_demo")
# These open the store with the default embedding model before the test begins.
_WITH_THE_MODEL = {"store", "chat", "slack", "teams", "api"}
_names = (f"test_{number}" for number in itertools.count())


def pytest_collection_modifyitems(items):
    """The longest tests go first, or the other workers would end long before them."""
    items.sort(key=lambda item: item.path.stem not in _LONGEST)


@pytest.fixture(autouse=True)
def _isolated(monkeypatch, tmp_path):
    """No test reads the developer's settings or touches their data."""
    for name in [name for name in os.environ if name.startswith(_OURS)]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("TEAMLORE_HOME", str(tmp_path / "home"))
    monkeypatch.setenv("TEAMLORE_CACHE", str(_CACHE))
    monkeypatch.chdir(tmp_path)


async def _execute(dsn, *statements):
    connection = await asyncpg.connect(dsn)
    for statement in statements:
        await connection.execute(statement)
    await connection.close()


@pytest.fixture(scope="session")
def postgres(tmp_path_factory):
    """The built-in server, with templates to clone: `ready` is migrated, and `indexed` also has vector indexes."""
    embedded = EmbeddedServer(tmp_path_factory.mktemp("pg"), _CACHE)

    async def start():
        with mock.patch.dict(_OPTIONS, _CHEAPER):
            await embedded.__aenter__()
        await _execute(
            embedded.dsn(), "ALTER SYSTEM SET fsync = off", "SELECT pg_reload_conf()", "CREATE DATABASE ready"
        )
        async with Store.open(Settings(database_url=embedded.dsn("ready")), set_up=True, embed=False):
            pass
        await _execute(embedded.dsn(), "CREATE DATABASE indexed TEMPLATE ready")
        async with Store.open(Settings(database_url=embedded.dsn("indexed"), cache=_CACHE)):
            pass

    asyncio.run(start())
    yield embedded
    asyncio.run(embedded.__aexit__())


@pytest.fixture
async def new_database(postgres):
    """Cloning costs about what emptying a shared database does, and leaves no statistics or schema changes behind."""
    made = []

    async def new(template="ready"):
        made.append(next(_names))
        await _execute(postgres.dsn(), f"CREATE DATABASE {made[-1]} TEMPLATE {template} STRATEGY file_copy")
        return postgres.dsn(made[-1])

    yield new
    await _execute(postgres.dsn(), *(f"DROP DATABASE {name} WITH (FORCE)" for name in made))


@pytest.fixture
async def database_url(new_database, request):
    return await new_database("ready" if _WITH_THE_MODEL.isdisjoint(request.fixturenames) else "indexed")


@pytest.fixture(scope="session")
def background_vectors():
    """Loads the default model, fetching it if need be, and embeds the talk that every store embeds as it opens."""
    defaults = Settings()

    async def load():
        embedder = LocalEmbedder(defaults.embedding_model, _CACHE)
        await embedder.load()
        vectors = await embedder.embed(background.TALK)
        await embedder.close()
        return {embedder.name: vectors}

    return asyncio.run(load())


@pytest.fixture
def warm_models(background_vectors, monkeypatch):
    """Embedding the same talk again would be over half the cost of starting a server."""
    embed = LocalEmbedder.embed

    async def embed_unless_known(embedder, texts):
        if texts is background.TALK and embedder.name in background_vectors:
            return background_vectors[embedder.name].copy()
        return await embed(embedder, texts)

    monkeypatch.setattr(LocalEmbedder, "embed", embed_unless_known)


@pytest.fixture
async def store(database_url, warm_models):
    async with Store.open(Settings(database_url=database_url)) as opened:
        assert opened.vectors.model is not None, "the embedding model did not load"
        yield opened


@pytest.fixture
def seeds(store):
    return Seeds(store)


@pytest.fixture(scope="session")
def documents(tmp_path_factory):
    """Under xdist, the folder above each worker's own belongs to the whole run."""
    base = tmp_path_factory.getbasetemp()
    return Documents((base.parent if "PYTEST_XDIST_WORKER" in os.environ else base) / "documents")


@pytest.fixture
async def http():
    async with aiohttp.ClientSession() as session:
        yield session


@pytest.fixture(scope="session")
def tls(tmp_path_factory):
    return tls_for_loopback(tmp_path_factory.mktemp("tls"))


@pytest.fixture(scope="session")
def servers(tls):
    """Where the fakes listen. Each test puts new fakes behind them."""
    with SharedServer() as model, SharedServer() as slack, SharedServer() as teams, SharedServer(tls[0]) as login:
        yield SimpleNamespace(model=model, slack=slack, teams=teams, login=login)


@pytest.fixture
async def model(servers):
    fake = FakeModel()
    async with servers.model.serving(fake.app) as url:
        fake.url = f"{url}/v1"
        yield fake
        fake.gate.set()


@pytest.fixture
async def fake_slack(servers, http):
    fake = FakeSlack()
    async with servers.slack.serving(fake.app) as fake.url:
        yield SlackChat(fake, http)
    assert fake.violations == []


@pytest.fixture
async def fake_teams(servers, http, tls, monkeypatch):
    fake = FakeTeams()
    monkeypatch.setenv("REQUESTS_CA_BUNDLE", str(tls[1]))
    async with servers.teams.serving(fake.app) as fake.url, servers.login.serving(fake.login) as fake.login_url:
        yield TeamsChat(fake, http)
    assert fake.violations == []


@pytest.fixture
async def serve(database_url, warm_models, tls, monkeypatch, model, fake_slack, fake_teams):
    """Starts the server for some chats, after stopping the one before. The fakes are asked for, to outlive it.

    No server is shared between tests, since it caches people, tokens and rate limits.
    """
    # Each new model client would parse all the system's authorities, and it only ever talks to the fake.
    monkeypatch.setenv("SSL_CERT_FILE", str(tls[1]))
    async with AsyncExitStack() as stack:

        async def start(*chats, **overrides):
            await stack.aclose()
            # The fewest allowed, since each starts a backend whose caches are cold.
            values = {"database_url": database_url, "database_connections": 5, **model.settings}
            for chat in chats:
                values |= chat.settings
            running = await stack.enter_async_context(server.run(Settings(**values | overrides), "127.0.0.1", 0))
            for chat in chats:
                chat.server = running
            return running

        yield start
        model.gate.set()


@pytest.fixture
async def slack(serve, fake_slack):
    await serve(fake_slack)
    return fake_slack


@pytest.fixture
async def teams(serve, fake_teams):
    await serve(fake_teams)
    return fake_teams


@pytest.fixture
async def api(serve, fake_slack, fake_teams, http):
    """The Context API, on a server that has both platforms."""
    return Api(http, (await serve(fake_slack, fake_teams, context_api_key=Api.KEY)).url)


@pytest.fixture(params=["slack", "teams"])
def chat(request):
    """A scenario that asks for this runs on every chat platform."""
    return request.getfixturevalue(request.param)
