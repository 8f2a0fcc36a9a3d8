import json
from pathlib import Path

import pytest

from adapters.cli.importing import import_file
from adapters.files.row_files import read_rows
from adapters.settings import Settings
from memory.errors import InputError
from tests.support import sql

CLEAN = 'text,key,kind,topic\n"Café opens at 8, daily",hours,fact,office\n"Said ""no""\nto polling",,failure,\n'
ROWS = [
    {"text": "Café opens at 8, daily", "key": "hours", "kind": "fact", "topic": "office"},
    {"text": 'Said "no"\nto polling', "kind": "failure"},
]
LINES = "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in ROWS)
EXPECTED = [("office", "reference", "Café opens at 8, daily"), ("general", "failure", 'Said "no"\nto polling')]


def read(content):
    Path("file").write_bytes(content if isinstance(content, bytes) else content.encode())
    rows = read_rows(Path("file"))
    return [
        (one.feature_name, one.context_type, one.context_data["content"]) for _, one in rows.contexts.values()
    ], rows.faults


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252"])
@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
def test_encodings_and_line_ends_make_no_difference(encoding, line_end):
    for text in (CLEAN, LINES, json.dumps(ROWS, indent=2, ensure_ascii=False)):
        assert read(text.replace("\n", line_end).encode(encoding)) == (EXPECTED, [])


@pytest.mark.parametrize(
    ("fact", "encoding", "padding"),
    [
        ("é", "utf-16-le", ""),
        ("倉庫の鍵" * 300, "utf-16-be", ""),
        ("café", "cp1252", "\x1a"),
        ("Ã©", "utf-8", "\0" * 9),
    ],
    ids=lambda value: ascii(value[:9]),
)
def test_rows_too_few_to_show_their_encoding_are_read(fact, encoding, padding):
    assert read(f'[{{"fact":"{fact}"}}]{padding}'.encode(encoding)) == ([("general", "reference", fact)], [])


@pytest.mark.parametrize(
    "text",
    [
        CLEAN.replace(",", ";").replace("8;", "8,"),
        "sep=\t\n" + CLEAN.replace(",", "\t").replace("8\t", "8,"),
        CLEAN.replace("text,key,kind,topic", " Fact , KEY,Kind,Topic"),
        "Fact,,,\nOur facts, exported today\n\n" + CLEAN,
        CLEAN.replace("office\n", "office\n\n,,,\ntext,key,kind,topic\n") + "\n \n",
        CLEAN.replace("topic\n", "topic,notes,\n")
        .replace("office\n", "office,ask Ana,\n")
        .replace("failure,\n", "Failures\n"),
        "\n" + LINES.replace("}\n", "},\n\n"),
        json.dumps({"items": ROWS}, indent=1),
        "".join(json.dumps(row, indent=2) for row in ROWS),
    ],
)
def test_untidy_files_read_like_clean_ones(text):
    assert read(text) == (EXPECTED, [])


def test_semantic_is_a_fact_and_episodic_a_note():
    listed = [{"kind": "semantic", "fact": "a"}, {"kind": "episodic", "fact": "b"}]
    assert read(json.dumps(listed)) == ([("general", "reference", "a"), ("general", "observation", "b")], [])


def test_in_a_file_of_one_column_a_comma_is_text():
    assert read("fact\nred, green and blue\n") == ([("general", "reference", "red, green and blue")], [])


@pytest.mark.parametrize(
    ("text", "faults"),
    [
        (
            'text,kind\na,fact\n"open quote,fact\nx, y,fact\n,rule\nz,fcat\nn\x00l,fact\nb,fact\n',
            {3: "quote", 4: "more cells", 5: "no text", 6: "no kind", 7: "NUL"},
        ),
        (
            '{"fact": "a"}\n{"fact": oops}\n\n42\n{"context_key": "k"}\n{"fact": "b"}\n',
            {2: "Not valid JSON", 5: "Field required"},
        ),
        (
            '[\n  {"fact": "a"},\n  {"fact": ["x"]},\n  {\n    "fact": \'x\'\n  },\n  {"fact": "b"}\n]',
            {3: "must be text", 4: "up to line 6"},
        ),
        ('[{"fact": "a"},\n{"fact": "b"},', {2: "cut short"}),
    ],
)
def test_a_bad_row_is_reported_with_its_line_and_the_rest_is_read(text, faults):
    found, reported = read(text)
    assert [content for _, _, content in found] == ["a", "b"]
    assert [fault.partition(":")[0] for fault in reported] == [f"Line {line}" for line in faults]
    assert all(cause in fault for cause, fault in zip(faults.values(), reported, strict=True))


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "is empty"),
        (b"name,kind\nsomething,fact\n", "no `text` or `fact` column"),
        (b"just some prose", "needs a header"),
        (b"text,Text\na,b", "two `text` columns"),
        (b"\x1f\x8b\x08", "gzip"),
        ("text\né\n".encode() + b"\xff", "Line 3"),
    ],
)
def test_a_file_that_cannot_be_read_names_the_cause(content, cause):
    with pytest.raises(InputError, match=cause):
        read(content)


async def test_a_dry_run_stores_nothing_and_a_repeat_adds_nothing(database_url):
    Path("facts.csv").write_text(CLEAN + ",k,,\n", encoding="utf-8")
    for dry_run, versions in ((True, 0), (False, 2), (False, 2)):
        with pytest.raises(InputError, match="Line 5: It has no text"):
            await import_file(Settings(database_url=database_url), Path("facts.csv"), dry_run=dry_run)
        assert (
            await sql(database_url, "SELECT count(*) FROM versions UNION ALL SELECT count(*) FROM vectors")
            == [(versions,)] * 2
        )
