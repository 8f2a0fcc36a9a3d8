"""Whatever is typed or imported gives a result or a clear error, and what is too large is refused early."""

import gzip
import io
import json
import subprocess
import sys
import zipfile
from contextlib import suppress
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from adapters.files.row_files import read_rows
from adapters.slack import markup as slack
from adapters.slack.export import SlackImport
from adapters.teams import markup as teams
from bot.chat import commands, tags
from bot.chat.filters import split_filters
from memory.admin.backup.restore import Restore
from memory.errors import InputError

TEXT = st.text(st.characters(exclude_categories=["Cs", "Cc"]), max_size=30)
JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | TEXT | st.sampled_from(["1.5", "U1", "message", "entry"]),
    lambda inner: (
        st.lists(inner, max_size=3)
        | st.dictionaries(st.sampled_from(["id", "ts", "user", "text", "type", "name", "profile", "edited"]), inner)
    ),
    max_leaves=8,
)


def made_of(*pieces):
    return st.lists(st.sampled_from(pieces) | TEXT, max_size=10).map("".join)


@given(
    made_of("remember", " failure", ":", " ", "\n", "`", '"', " = ", "/", "--everyone", "--importance ", "@Teamlore")
)
def test_a_tag_is_never_empty_and_holds_only_what_was_typed(text):
    for to_bot in (False, True):
        assert all(tag.text.strip() and tag.text in text for tag in tags.find(text, to_bot=to_bot).tags)


@given(made_of("/", "teamlore ", "recall ", "erase ", "#1", "kind:", "since:", "importance:", '"', "@", " ", "?"))
def test_a_commands_arguments_and_words_are_part_of_what_was_typed(text):
    command = commands.find(text)
    assert not isinstance(command, commands.Command) or command.arguments in text
    with suppress(InputError):
        assert all(word in text for word in split_filters(text)[0].split())


@given(made_of("<", ">", "|", "&", "&amp;", "<@U1>", "<!channel>", "<#C1|", "mailto:", "http://a"))
def test_slack_markup_is_read_and_what_was_escaped_comes_back_as_it_was(text):
    assert all(
        one.label in slack.to_plain(text, {}, frozenset())[0] for one in slack.to_plain(text, {}, frozenset())[1]
    )
    assert slack.to_plain(slack.escape(text), {}, frozenset()) == (text, ())


@given(made_of("<p>", "</p>", "<at>", "</at>", "<a href='", "'>", "<pre>", "<blockquote>", "<![", "&#", "<li>", "<"))
def test_teams_markup_names_nobody_who_was_not_mentioned(text):
    assert [teams.to_plain(text, [], is_html=is_html)[1] for is_html in (False, True)] == [(), ()]


@given(
    made_of("text,key\n", "text;kind\n", '"', "\n", ",", "[", "]", '{"fact": "a"}', '{"fact":', "}", "\0"),
    st.sampled_from(["utf-8", "utf-16", "cp1252"]),
)
def test_a_file_of_rows_gives_sound_items_or_faults(tmp_path_factory, text, encoding):
    (path := tmp_path_factory.getbasetemp() / "rows").write_bytes(text.encode(encoding, "replace"))
    with suppress(InputError):
        assert all(context.context_data and line > 0 for line, context in read_rows(path).contexts.values())


@settings(max_examples=80)
@given(JSON, JSON, JSON)
def test_a_slack_export_of_any_json_is_read_or_refused(channel, user, message):
    with zipfile.ZipFile(io.BytesIO(), "w") as archive:
        archive.writestr("channels.json", json.dumps([{"id": "C1", "name": "ops"}, *[channel] * bool(channel)]))
        archive.writestr("users.json", json.dumps([user]))
        archive.writestr("ops/2026-01-01.json", json.dumps([message, {"ts": "1.5", "user": "U1", "text": "hi"}]))
        with suppress(InputError):
            (export := SlackImport(archive, lambda _: None)).check()
            assert export.outcome.read <= 2


@given(st.lists(JSON, max_size=4))
def test_an_export_without_its_end_is_refused(records):
    with pytest.raises(InputError):
        Restore(['{"format": "teamlore-export", "version": 1}', *map(json.dumps, records)]).check()


def slack_export(day, level=zipfile.ZIP_DEFLATED):
    with zipfile.ZipFile("big", "w", level) as archive:
        archive.writestr("channels.json", '[{"id": "C1", "name": "ops"}]')
        archive.writestr("ops/2026-01-01.json", day)


def sparse(start):
    with Path("big").open("wb") as file:
        file.write(start)
        file.truncate(2**31)


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda: slack_export(b"[" + b" " * 10**8), "200 times its size"),
        (lambda: slack_export(b"[" * 2 * 10**7, zipfile.ZIP_STORED), "200 levels deep"),
        (lambda: slack_export(b'["' + b"a" * 2 * 10**7, zipfile.ZIP_STORED), "more than 4 MiB"),
        (lambda: sparse(b"text\n" + b"a" * 5000), "larger than 256 MiB"),
        (lambda: sparse(b'{"format": "teamlore-export", "version": 1}\n'), "longer than 16 MiB"),
        (lambda: Path("big").write_text('[{"fact": ' + "[" * 10**6), "nested too deeply"),
    ],
)
def test_an_oversized_file_is_refused_under_a_memory_cap(make, cause):
    make()
    capped = ["sh", "-c", 'ulimit -d 600000; exec "$@"', "sh", sys.executable, "-m", "adapters.cli"]
    ran = subprocess.run([*capped, "import", "big", "--dry-run"], capture_output=True, text=True, check=False)
    Path("big").unlink()
    assert (ran.returncode, "Traceback" in ran.stderr) == (1, False)
    assert cause in ran.stderr


async def test_a_compressed_body_is_limited_by_what_it_unpacks_to(api):
    headers = {"X-API-Key": api.KEY, "Content-Encoding": "gzip"}
    body = gzip.compress(b" " * 10**8, 1)
    async with api.http.post(f"{api.url}/api/v1/knowledge/context", data=body, headers=headers) as response:
        assert response.status == 413
