"""`teamlore doctor`. A check returns what it found, or raises an error that names the cure."""

import difflib
from collections.abc import Awaitable, Callable
from contextlib import AsyncExitStack, suppress

from adapters import knowledge
from adapters.settings import Settings
from bot.llm import checkup as model_checkup
from bot.tracebacks import describe
from memory.admin import health
from memory.agents import shapes
from memory.database.connection import Database, as_dsn
from memory.errors import SetupError, TeamloreError
from memory.settings import environment
from memory.store import Store
from memory.text.strings import printable
from memory.values import kinds


def _say(verdict: str, name: str, detail: str) -> None:
    print(printable(f"{verdict:4}  {name}: {detail}"), flush=True)


class Doctor:
    def __init__(self) -> None:
        self.faults = 0
        # Of the check that is running.
        self.warnings: list[str] = []

    async def check(self, name: str, finding: Callable[[], Awaitable[str]]) -> bool:
        try:
            verdict, detail = "ok", await finding()
        except TeamloreError as error:
            verdict, detail = "FAIL", str(error)
            self.faults += 1
        _say(verdict, name, detail)
        while self.warnings:
            _say("warn", name, self.warnings.pop(0))
        return verdict == "ok"


async def examine() -> None:
    doctor = Doctor()
    await doctor.check("Settings", _settings)
    try:
        settings = Settings.load()
    except SetupError:
        raise SetupError("Nothing else can be checked until the settings are right.") from None
    if (url := settings.url) is not None:
        await doctor.check("Server", lambda: _server(settings, url))
    else:
        await _examine_store(doctor, settings)
        await doctor.check("Language model", lambda: model_checkup.run(settings, doctor.warnings.append))
        await doctor.check("Slack", lambda: _slack(settings, doctor.warnings.append))
        await doctor.check("Teams", lambda: _teams(settings))
    if doctor.faults:
        raise SetupError(f"{doctor.faults} of these failed.")


async def _settings() -> str:
    settings = Settings.load()
    settings.check_slack()
    settings.check_teams("127.0.0.1")
    known = [f"TEAMLORE_{field.upper()}" for field in Settings.model_fields]
    for name in environment():
        if name.startswith("TEAMLORE_") and name not in known:
            near = difflib.get_close_matches(name, known, n=1, cutoff=0.8)
            raise SetupError(f"{name} is no setting. {f'Did you mean {near[0]}?' if near else 'Remove it.'}")
    return "They are valid and agree with each other."


async def _server(settings: Settings, url: str) -> str:
    async with knowledge.on_server(settings, url) as server:
        await server.search(shapes.parse(shapes.Search, {"query": ""}))
        if failing := await server.failing_checks():
            raise SetupError(
                f"It answers, but is not ready ({', '.join(failing)}). Run this where it runs, to see why."
            )
    return "It answers, and takes the key. Run this where it runs, without TEAMLORE_URL, to check the rest."


async def _examine_store(doctor: Doctor, settings: Settings) -> None:
    async with AsyncExitStack() as stack:
        opened: list[Store] = []

        async def database() -> str:
            await _connections(settings, doctor.warnings.append)
            opened.append(await stack.enter_async_context(Store.open(settings, embed=False)))
            async with opened[0].reading() as session:
                return f"{await health.versions(session)}, {'built in' if opened[0].server else 'external'}."

        if await doctor.check("Database", database):
            (store,) = opened
            await doctor.check("Embedding model", lambda: _embedder(store))
            await doctor.check("Writing", lambda: _writing(store))
            await doctor.check("Stored data", lambda: _stored(store))
            await doctor.check("Queue", lambda: _queue(store))
            for name, warning in [*await _warnings(store), *await _teams_warnings(settings, store)]:
                _say("warn", name, warning)


async def _writing(store: Store) -> str:
    await health.check_writable(store)
    context = shapes.Context.of_text("The doctor called on the quokka.", kinds.FACT, "doctor", None, None)
    try:
        async with store.rehearsal() as rehearsed:
            memory = await knowledge.on_store(rehearsed)
            saved = await memory.put(context)
            found = await memory.search(shapes.parse(shapes.Search, {"query": "Who called on the quokka?"}))
    except TeamloreError:
        raise
    except Exception as error:  # whatever would make a real save crash
        raise SetupError(f"A save and a search failed: {describe(error)}. Check the user in DATABASE_URL.") from error
    if saved.id not in [result.id for result in found.results]:
        raise SetupError("An item was saved, but a search did not find it. Run `teamlore reindex`.")
    return "An item was saved, found by a search, and rolled back."


async def _connections(settings: Settings, warn: Callable[[str], None]) -> None:
    if settings.database_url is None:
        return
    database = Database(as_dsn(settings.database_url.get_secret_value()), settings.database_connections)
    if await database.is_pooled() and (count := await database.to_be_had()) < settings.database_connections:
        warn(
            f"Its pooler gave {count} connections, and a server may want {settings.database_connections}. "
            f"Unless one is running now, allow more there or set TEAMLORE_DATABASE_CONNECTIONS={count}."
        )


async def _warnings(store: Store) -> list[tuple[str, str]]:
    """What works, but needs a person's judgement."""
    async with store.reading() as session:
        edited, stale = await health.edited_copies(session), await health.stale_copies(session)
        left, refused = await health.places_left(session), await health.refused_passages(session)
    found = []
    for ids, cause in (
        (edited, "were rewritten by an edit of their message, and may hold words that nobody chose to publish"),
        (stale, "no longer say what their originals do"),
    ):
        if ids:
            listed = ", ".join(f"#{one}" for one in ids)
            cure = "Read each with `/teamlore history ID`, and withdraw it with `/teamlore forget ID`."
            found.append(("Shared items", f"These {cause}: {listed}. {cure}"))
    if left:
        cure = "If one was deleted, erase it with `teamlore erase --channel ID --yes`."
        found.append(("Channels", f"The bot is no longer in {', '.join(left)}, so they are used nowhere else. {cure}"))
    if refused:
        found.append(("Embedding model", f"It refuses {refused:,} passages, which are found by their words alone."))
    return found


async def _embedder(store: Store) -> str:
    await store.vectors.connect()
    await store.vectors.probe()
    return f"{store.vectors.embedder.name}, {(await store.vectors.embedder.embed(['a test'])).shape[1]} dimensions."


async def _stored(store: Store) -> str:
    async with store.reading() as session:
        damage = await health.damage(session)
    counted = (
        (damage.without_version, "items have lost their versions. Restore a backup."),
        (damage.unindexed, "entries can't be searched. Run `teamlore reindex`."),
        (damage.without_vector, "passages have no vector. Run `teamlore reindex`."),
    )
    faults = [f"{count:,} {fault}" for count, fault in counted if count]
    faults += [f"An index is invalid. In psql, run REINDEX INDEX teamlore.{name}." for name in damage.invalid_indexes]
    if faults:
        raise SetupError(" ".join(faults))
    return "Every item has its versions, and everything is indexed."


async def _queue(store: Store) -> str:
    async with store.reading() as session:
        backlog = await health.backlog(session)
    if backlog.parked:
        raise SetupError(f"{backlog.parked:,} jobs are parked. `teamlore retry` shows why, and runs them again.")
    if backlog.oldest_seconds > 300:
        raise SetupError(
            f"A job has waited {backlog.oldest_seconds / 60:,.0f} minutes. Start `teamlore serve`, or read its log."
        )
    return f"{backlog.waiting:,} jobs are waiting. {backlog.unclear:,} replies may not have arrived."


async def _slack(settings: Settings, warn: Callable[[str], None]) -> str:
    if settings.slack_bot_token is None:
        return "Not set up."
    from adapters.slack import checkup

    return await checkup.run(settings, warn)


async def _teams_warnings(settings: Settings, store: Store) -> list[tuple[str, str]]:
    if not settings.teams_tenant_id:
        return []
    from adapters.teams import checkup

    # If the tenant is wrong, Teams' own check says so.
    with suppress(TeamloreError):
        return [("Teams", warning) for warning in await checkup.outdated(store, settings)]
    return []


async def _teams(settings: Settings) -> str:
    if not (settings.teams_app_id and settings.teams_app_password and settings.teams_tenant_id):
        return "In development mode, with no credentials." if settings.teams_dev else "Not set up."
    from adapters.teams import checkup

    return await checkup.run(settings)
