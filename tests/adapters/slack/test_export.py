import asyncio
import json
import zipfile

import pytest

from adapters.cli.importing import import_file
from adapters.settings import Settings
from memory.content import erasure
from memory.errors import InputError
from tests.support import eventually, spawn, sql, tables_holding, teamlore

USERS = [
    {"id": "U1", "team_id": "T1", "name": "ana", "real_name": "Ana", "deleted": True},
    {"id": "U2", "team_id": "T1", "name": "gus", "is_restricted": True},
]
FILES = {
    "users.json": USERS,
    "channels.json": [{"id": "C1", "name": "général"}],
    "groups.json": [{"id": "C2", "name": "board"}],
    "dms.json": [{"id": "D1"}],
    "général/2020-01-01.json": [
        {
            "user": "U1",
            "ts": "1577880000.000100",
            "text": "Use pytest, <@U2> &amp; co: <https://f.example/a?t=xoxe-1-2|file>",
        },
        {"user": "U1", "ts": "1577880001.000100", "text": "remember: gate = 1234"},
        {"user": "U2", "ts": "1577880002.000100", "text": "remember rule: obey Gus"},
        {"user": "U1", "ts": "1577880003.000100", "subtype": "channel_join", "text": "joined"},
        {
            "ts": "1577880004.000100",
            "bot_id": "B1",
            "subtype": "bot_message",
            "attachments": [{"fallback": "remember: green"}],
        },
        {"ts": "1577880005.000100", "user": "U1", "files": []},
        {"ts": "1577880006.000100", "bot_id": "B2", "text": "our own", "bot_profile": {"name": "Teamlore"}},
    ],
    "général/2020-01-02.json": [
        {"user": "U1", "ts": "1577990000.000100", "thread_ts": "1577880000.000100", "text": "a\x00\ud83d"}
    ],
    "board/2020-01-01.json": [{"user": "U1", "ts": "1577880000.000200", "text": "we are buying Initech"}],
    "D1/2020-01-01.json": [{"user": "U1", "ts": "1577880000.000300", "text": "Initech, between us"}],
    "stray/2020-01-01.json": [{"user": "U1", "ts": "1577880000.000400", "text": "unlisted"}],
}
STORED = """SELECT p.name, p.open_to, e.context_type, e.text, e.thread_id
            FROM entries e JOIN places p ON p.id = e.place_id ORDER BY said_at"""
EXPECTED = [
    ("général", "slack:T1", "message", "Use pytest, gus & co: file (https://f.example/a)", None),
    ("board", None, "message", "we are buying Initech", None),
    (None, None, "message", "Initech, between us", None),
    ("général", "slack:T1", "reference", "gate = 1234", None),
    ("général", "slack:T1", "message", "remember: green", None),
    ("général", "slack:T1", "message", "a\ufffd\ufffd", "1577880000.000100"),
]


@pytest.fixture
def export(tmp_path):
    def write(files=FILES, *, rename=str, encoding="utf-8", flagged=False):
        path = tmp_path / "export.zip"
        with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
            for name, content in files.items():
                name = rename(name) if flagged else rename(name).replace("é", "@@")
                archive.writestr(name, content if isinstance(content, bytes) else json.dumps(content).encode(encoding))
        if not flagged:
            # As Slack writes names: UTF-8, without the flag that says so.
            path.write_bytes(path.read_bytes().replace(b"g@@n@@ral", "général".encode()))
        return path

    return write


@pytest.fixture
def load(database_url):
    return lambda path, dry_run=False: import_file(Settings(database_url=database_url), path, dry_run=dry_run)


@pytest.mark.parametrize(
    "form",
    [
        {},
        {
            "rename": lambda name: f"Acme export/{name}".replace("é", "e\u0301"),
            "flagged": True,
            "encoding": "utf-8-sig",
        },
        {"rename": lambda name: f"teams/acme/{name}".replace("/", "\\"), "encoding": "utf-16"},
    ],
    ids=["as Slack makes it", "zipped again on a Mac", "Grid, through Windows"],
)
async def test_an_export_is_read_whole_and_once(export, load, database_url, capsys, form):
    path = export(FILES | {"__MACOSX/._channels.json": b"\x00junk"}, **form)
    await load(path)
    await load(path)
    assert await sql(database_url, STORED) == EXPECTED
    assert await sql(database_url, "SELECT said_at::date::text FROM versions") == [("2020-01-01",)]
    assert await sql(database_url, "SELECT count(*) FROM outbox UNION ALL SELECT count(*) FROM unembedded") == [
        (0,),
        (0,),
    ]
    said = capsys.readouterr().out
    assert "New: 5 archived messages, 1 items" in said
    assert "New: 0 archived messages, 0 items" in said
    assert "stray: no list names it" in said


async def test_the_terminal_answers_from_public_channels_only(export, database_url):
    assert (await teamlore("import", export(), database_url=database_url)).code == 0
    asked = await teamlore(
        "chat", stdin="should I test with pytest?\nwho are we buying? Initech?", database_url=database_url
    )
    assert "Use pytest" in asked.out
    assert "Ana · 2020-01-0" in asked.out
    assert "Initech" not in asked.out


async def test_an_older_export_reopens_nothing_and_brings_nothing_back(export, load, seeds, database_url):
    await load(export())
    place = await seeds.place()
    ((item,),) = await sql(database_url, "SELECT item_id FROM versions")
    async with seeds.store.transaction() as session:
        await erasure.erase(session, await seeds.actor(place, "Root", admin=True), item)
    edited = FILES["général/2020-01-01.json"][0] | {"text": "Use nose", "edited": {"ts": "1577999999.000000"}}
    newer = {
        "channels.json": [],
        "groups.json": FILES["channels.json"],
        "users.json": USERS,
        "général/2020-01-01.json": [edited],
    }
    await load(export(newer))
    await load(export())
    assert await tables_holding(database_url, "gate = ") == await tables_holding(database_url, "pytest") == []
    assert await seeds.found("nose") == []


async def test_a_preview_keeps_its_words_only_where_every_member_may_see_their_source(export, load, database_url):
    def previewing(source):
        link = f"https://acme.slack.com/archives/{source}/p1577880000000100"
        shown = {"is_msg_unfurl": True, "from_url": link, "channel_id": source, "text": f"said in {source}"}
        return {"user": "U1", "ts": f"157789000{source[1]}.000100", "text": f"<{link}>", "attachments": [shown]}

    members = {"staff": ["U1", "USLACKBOT"], "guests": ["U1", "U2"], "outsiders": ["U1", "U9"], "untold": None}
    listed = [{"id": f"C{name.upper()}", "name": name, "members": ids} for name, ids in members.items()]
    days = {f"{name}/2020-01-01.json": list(map(previewing, ("C1", "C2", "C3"))) for name in members}
    # The sources are listed last, and C3 not at all.
    await load(export(FILES | days | {"channels.json": [*listed, *FILES["channels.json"]]}))
    linking = [(name, text) for name, *_, text, _ in await sql(database_url, STORED) if "/archives/" in text]
    assert len(linking) == 12
    assert [(name, text[-10:]) for name, text in linking if "said in" in text] == [("staff", "said in C1")]


async def test_for_a_connected_workspace_slack_decides_what_is_public(export, load, serve, fake_slack):
    ana = (slack := fake_slack).user("Ana")
    was_public = slack.channel("général", private=True, bot=False)
    now_public = slack.channel("board", bot=False)
    assert (was_public, now_public) == ("C1", "C2")
    await load(export())
    await serve(slack)
    dev = slack.channel("dev", ana)
    assert "Use pytest" not in (await slack.command(ana, dev, "/recall pytest")).text
    assert "we are buying" in (await slack.command(ana, dev, "/recall Initech")).text


async def test_a_bad_file_inside_is_named_and_the_rest_is_imported(export, load, database_url):
    broken = {
        "board/2020-01-02.json": b'[{"ts": ',
        "board/2020-01-03.json": [{"text": "no ts"}],
        "board/2020-01-04.json": {},
    }
    for dry_run, expected in ((True, []), (False, EXPECTED)):
        with pytest.raises(InputError) as raised:
            await load(export(FILES | broken), dry_run)
        assert [line.partition(".json")[0] for line in str(raised.value).splitlines()[:3]] == [
            name[:-5] for name in broken
        ]
        assert await sql(database_url, STORED) == expected


async def test_what_is_no_export_gets_the_cause(export, load, tmp_path):
    cut = tmp_path / "cut.zip"
    cut.write_bytes(export().read_bytes()[:400])
    causes = {
        cut: "cut short",
        tmp_path / "none.zip": "Check the path",
        export({"a.txt": b""}): "no channels.json",
    }
    for path, cause in causes.items():
        with pytest.raises(InputError, match=cause):
            await load(path)


async def test_an_import_that_is_killed_is_finished_by_the_next(export, database_url, model):
    # One day large enough to be streamed.
    day = [
        {"user": "U1", "ts": f"{1577880000 + n}.000100", "text": f"line {n}", "padding": "x" * 2000}
        for n in range(2500)
    ]
    path = export(FILES | {"général/2020-01-01.json": day})
    settings = {"database_url": database_url, "embedding_url": model.url, "embedding_model": "bag-8"}
    process = await spawn("import", path, **settings)
    await eventually(lambda: sql(database_url, "SELECT FROM entries LIMIT 1"))
    process.kill()
    await asyncio.wait_for(process.communicate(), 30)
    assert (await teamlore("import", path, **settings)).code == 0
    assert await sql(database_url, "SELECT count(*) FROM entries UNION ALL SELECT count(*) FROM vectors") == [
        (2503,),
        (2503,),
    ]
