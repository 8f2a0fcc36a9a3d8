import json
import os
import shutil
from pathlib import Path

import pytest

from adapters.cli import recalling, remembering, upkeep
from adapters.cli.importing import import_file
from adapters.files import folders
from adapters.files.row_files import rows_in
from adapters.settings import Settings
from memory.content import erasure
from memory.errors import InputError
from memory.index.embedders import LocalEmbedder
from memory.values.records import ORGANISATION_ID
from tests.documents import LAST_ANSWER, LAST_QUESTION, SECRET
from tests.support import sql, tables_holding, teamlore

NAMES = "SELECT DISTINCT document->>'name' FROM entries WHERE tier = 'document' ORDER BY 1"
PARAGRAPHS = [
    f"Step {n} of a deploy is this. " + f"Check gauge {n} and write down what it shows. " * 13 for n in range(2)
]
DEPLOYS = "# Deploys\n\n" + "\n\n".join(PARAGRAPHS) + "\n\nThen go home.\n\n# Freezes\n\nNone in December.\n"


def write(files):
    for name, content in files.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_bytes(content if isinstance(content, bytes) else content.encode())


@pytest.fixture
def embedded(warm_models, monkeypatch):
    """Every text of a document that is embedded."""
    texts, embed = [], LocalEmbedder.embed

    async def noting(embedder, given):
        texts.extend(given if isinstance(given, list) and given != ["size"] else ())
        return await embed(embedder, given)

    monkeypatch.setattr(LocalEmbedder, "embed", noting)
    return texts


@pytest.fixture
def load(database_url, embedded, capsys):
    async def run(path, dry_run=False, into=database_url):
        embedded.clear()
        await import_file(Settings(database_url=into), Path(path), dry_run=dry_run)
        assert await sql(into, "SELECT FROM unembedded") == []
        return capsys.readouterr().out

    return run


@pytest.fixture
def names(database_url):
    async def stored():
        return sorted(name for (name,) in await sql(database_url, NAMES))

    return stored


async def test_a_folder_is_followed_and_nothing_is_embedded_twice(load, names, embedded, database_url):
    write({"d/deploys.md": DEPLOYS, "d/a/owners.txt": "Zoë owns billing.", "d/old.md": "Use Quokka.", "d2/x.md": "x y"})
    write({"d/rota.md": "# Days\n\nAmir has Mondays.\n\n# Nights\n\nNobody."})
    assert "would be: 4 added" in await load("d", dry_run=True)
    assert (await names(), embedded) == ([], [])
    await load("d2")
    assert "4 added" in await load("d")
    assert len(embedded) == len(set(embedded)) > 6
    assert "0 added, 0 updated, 0 renamed, 0 removed, 4 unchanged" in await load("d/a/..")
    assert embedded == []

    write({"d/deploys.md": DEPLOYS.replace("go home", "eat"), "d/shifts.md": Path("d/rota.md").read_text() + " Yet."})
    Path("d/a/owners.txt").rename("d/who.txt")
    Path("d/old.md").unlink()
    Path("d/rota.md").unlink()
    expected = "1 added, 1 updated, 1 renamed, 2 removed"
    assert expected in await load("d", dry_run=True)
    assert "old.md" in await names()
    told = await load("d")
    assert expected in told
    assert "Renamed: a/owners.txt → who.txt\nRemoved: old.md, rota.md" in told
    assert sorted(text[-4:] for text in embedded) == ["Yet.", "eat."]
    assert await names() == ["deploys.md", "shifts.md", "who.txt", "x.md"]
    assert await tables_holding(database_url, "Quokka") == await tables_holding(database_url, "go home") == []

    shutil.copytree("d", "clone")
    assert "3 added" in await load("clone")
    assert embedded == []


async def test_nothing_is_removed_that_was_not_seen_to_be_gone(load, names, monkeypatch):
    write({"d/a/one.md": "one", "d/two.md": "two", "d/.notes/three.md": "three"})
    await load("d")
    await load("d/.notes/three.md")
    assert "1 unchanged" in await load("d/a/one.md")
    Path("d/two.md").unlink()
    scandir = os.scandir

    def refusing(folder):
        if Path(folder).name == "a":
            raise PermissionError(13, "Permission denied")
        return scandir(folder)

    with monkeypatch.context() as patch:
        patch.setattr(os, "scandir", refusing)
        with pytest.raises(InputError, match=r"Permission denied\), so nothing was removed"):
            await load("d")
    assert await names() == ["a/one.md", "three.md", "two.md"]
    await load("d")
    assert await names() == ["a/one.md", "three.md"]


async def test_an_erased_document_stays_out_until_it_has_other_content(load, names, store, seeds, database_url):
    write({"d/pay.md": "# Pay\n\nAmir earns a fortune.\n\n# Rises\n\nIn May."})
    await load("d")
    actor = await seeds.actor(await seeds.place(), admin=True)
    ((part_id,),) = await sql(database_url, "SELECT max(id) FROM entries WHERE place_id = $1", ORGANISATION_ID)
    async with store.transaction() as session:
        await erasure.erase(session, actor, part_id)
    shutil.copy("d/pay.md", "d/copy.md")
    assert "Skipped (erased from memory, until it has other content): copy.md, pay.md" in await load("d")
    assert await tables_holding(database_url, "fortune") == []
    write({"d/pay.md": "Ask HR."})
    await load("d")
    assert await names() == ["pay.md"]


async def test_real_files_are_recalled_and_survive_an_export(load, documents, database_url, new_database, capsys):
    made = ["handbook.pdf", "handbook.docx", "handbook.pptx", "handbook.xlsx", "encrypted.pdf"]
    write({f"d/{name}": documents[name] for name in made} | {"d/empty.py": "", "d/logo.png": "x"})
    assert "1 added" in await load("d/handbook.docx")
    with pytest.raises(InputError, match=r"encrypted\.pdf was not read\. It is encrypted"):
        await load("d/encrypted.pdf")
    told = await load("d")
    assert "3 added, 0 updated, 0 renamed, 0 removed, 1 unchanged, 2 skipped, 1 not read" in told
    assert "Not read: encrypted.pdf. It is encrypted." in told
    assert await tables_holding(database_url, SECRET) == []

    await upkeep.export(Settings(database_url=database_url))
    write({"backup": capsys.readouterr().out.encode("utf-16"), "d/backup.jsonl": '{"format": "teamlore-export"}'})
    restored = await new_database()
    assert "Restored 0 items and messages, 5 documents," in await load("backup", into=restored)
    assert "0 added, 0 updated, 0 renamed, 0 removed, 4 unchanged, 3 skipped" in await load("d", into=restored)
    await recalling.recall(Settings(database_url=restored), LAST_QUESTION, as_json=False)
    found = " ".join(capsys.readouterr().out.split())
    for cited in (
        "pdf · Emergencies · page 3",
        "docx · Emergencies",
        "pptx · Emergencies · slide 3",
        "xlsx · sheet Em",
    ):
        assert f"document · handbook.{cited}" in found
    assert LAST_ANSWER in found
    await recalling.recall(Settings(database_url=restored), "encrypted.pdf", as_json=False)
    assert "This file was not read. It is encrypted." in " ".join(capsys.readouterr().out.split())


def test_only_a_teams_writing_is_listed():
    wanted = [".claude/agents/review.md", ".cursor/rules/a.mdc", ".cursorrules", ".github/copilot-instructions.md"]
    wanted += ["AGENTS.md", "Makefile", "docs/rotating-secrets.md", "src/keys.py"]
    unwanted = [".env", ".env.md", "notes.env", "id_rsa.txt", "tls.key", "secrets.yaml", "gcp-credentials.json"]
    unwanted += [".git/a.md", ".claude/settings.json", ".claude/worktrees/a/a.md", "CLAUDE.local.md", ".hidden.md"]
    unwanted += ["web/node_modules/a/README.md", "py/pyvenv.cfg", "py/a.py", "package-lock.json", "~$plan.docx"]
    unwanted += ["slack/groups.json", "slack/board/2020-01-01.json", "../outside/a.md"]
    write({f"d/{name}": "words" for name in wanted + unwanted})
    for name, target in (
        ("out", "../outside"),
        ("out.md", "../outside/a.md"),
        ("loop", "."),
        ("CLAUDE.md", "AGENTS.md"),
    ):
        Path("d", name).symlink_to(target)
    os.mkfifo("d/pipe.md")
    listing = folders.list_folder(root := Path("d").resolve())
    assert ([str(path.relative_to(root)) for path in listing.files], listing.faults) == (wanted, [])


@pytest.mark.parametrize(
    ("name", "text", "items"),
    [
        ("a.txt", "text\nred\ngreen\n", 2),
        ("a.txt", "Our facts\n\ntext\tkind\nred\tfact\nblue\tfcat\n", 1),
        ("a.txt", '{"fact": "red"}\n{oops\n', 1),
        ("a", "fact\nred\n", 1),
        ("a.xls", "text\tkey\nred\tk\n", 1),
        ("a.md", "```csv\ntext,key\nred,k\n```\n", 1),
        ("a.md", "# Text\n\nWe write plainly.\n", None),
        ("a.md", "| Fact | Topic |\n|---|---|\n| red | paint |\n", None),
        ("a.txt", "Formats\n\nWe take images, text, and video.\nNothing else.\nAsk Ana, or Amir.\n", None),
        ("a.log", "[2026-01-01] started\n", None),
        ("a.txt", "Just some prose.", None),
    ],
)
def test_a_named_file_of_rows_is_told_from_a_document(name, text, items):
    write({name: text})
    rows = rows_in(Path(name))
    assert (rows and len(rows.contexts)) == items


async def test_an_unzipped_slack_export_keeps_its_channels_private(load, names, database_url):
    export = {
        "users.json": [{"id": "U1", "team_id": "T1", "name": "ana"}],
        "groups.json": [{"id": "C1", "name": "comité"}],
        "comité/2020-01-01.json": [{"user": "U1", "ts": "1577880000.000100", "text": "we are buying Initech"}],
    }
    write({f"d/export/{name}": json.dumps(records) for name, records in export.items()})
    assert "Would read 1 messages" in await load("d", dry_run=True)
    assert "1 conversations (1 private). New: 1" in await load("d/export")
    assert await names() == []


async def test_a_file_of_secrets_is_refused_even_by_name(load):
    write({".env": "A=b"})
    with pytest.raises(InputError, match="file of secrets"):
        await load(".env")


async def test_remember_reads_standard_input(database_url):
    ran = await teamlore("remember", "rule:", "-", stdin="\ufeffNo café\r\n- on Fridays\r\n", database_url=database_url)
    assert ran.out.startswith("Saved #1 (rule)")
    assert await sql(database_url, "SELECT text FROM entries") == [("No café\n- on Fridays",)]
    assert "Standard input is empty" in (await teamlore("remember", "-", database_url=database_url)).err
    assert remembering.with_standard_input(["9", "-", "5"]) == "9 - 5"
