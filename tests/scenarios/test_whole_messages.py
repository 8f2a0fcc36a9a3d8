"""All that a message shows besides its text: live, read back and imported."""

import html
import json
import os
import re
import zipfile
from pathlib import Path

import pytest

from adapters.cli.importing import import_file
from adapters.settings import Settings
from tests.fakes import slack_export
from tests.releases import CHECKOUT
from tests.scenarios.content import archive, given, items, missing, only_slack
from tests.support import sql, tables_holding

RATES = [["Region", "Day rate"], ["Lisbon", "410"], ["Oslo", "780"]]
# It is other people's data, so it is kept beside the checkout, with the benchmarks' data.
REAL_EXPORT = Path(os.environ.get("DATA", CHECKOUT.parent / "shared" / "data")) / "slack-export" / "testarchive.zip"


async def share_everything(chat, team, channel, thread=None):
    """The words that each message must be kept with, by its id."""
    ana, bo, facts = team.ana, team.bo, {"Host": "db-7", "Severity": "critical"}
    elsewhere = await chat.say(bo, team.dev, "the vendor's pager is 555-0199")
    here = await chat.say(bo, channel, "the ferry leaves at noon", thread)
    shared = [
        (await chat.forward(ana, channel, elsewhere, "for the record", thread), "for the record", "Bo", "555-0199"),
        (await chat.quote(ana, here, "too early"), "too early", "Bo", "leaves at noon"),
        (await chat.app_posts(channel, "Disk alert", "97% full", facts, thread), "Disk alert", "97%", "Host: db-7"),
        (await chat.app_posts(channel, "Build 88", "Lint broke", facts, thread, legacy=True), "88", "Lint", "critical"),
        (await chat.paste_table(ana, channel, "our rates", RATES, thread), "our rates", "Lisbon | 410", "Oslo | 780"),
        (
            await chat.paste_snippet(ana, channel, "drain.sh", "cordon n1\nevict --all", thread),
            "cordon n1",
            "evict --all",
        ),
        (await chat.poll(channel, "Where do we meet?", ["Porto", "Ghent"], thread), "we meet?", "Porto", "Ghent"),
    ]
    if chat.platform == "slack":
        page = "https://wiki.example/leave", "Leave policy", "Thirty days a year"
        shared += [
            (await chat.preview(ana, channel, "read this", *page, thread), "read this", *page),
            (await chat.send_email(ana, channel, "Renewal", "It rises 12%.", thread), "Zed", "Renewal", "rises 12%"),
        ]
    return {sent.id: words for sent, *words in shared}


def left_out(expected, archived):
    return [word for message, words in expected.items() for word in missing(words, archived.get(message, ""))]


async def test_all_that_is_shared_is_in_the_archive_and_found(chat, team, database_url):
    chat.fake.graph_allowed = True
    root = await chat.say(team.ana, team.ops, "odds and ends")
    expected = await share_everything(chat, team, team.ops, root.id)
    if chat.platform == "teams":
        expected[(await chat.post_with_subject(team.ana, team.ops, "Office move", "on the 9th")).id] = ["Office move"]
    archived = await archive(database_url)
    assert (left_out(expected, archived), chat.posts) == ([], [])
    assert await tables_holding(database_url, "no preview available") == []
    assert "cordon n1\nevict --all" in "".join(archived.values())
    found = await chat.command(team.bo, team.dev, "/recall which host's disk is full")
    assert ("db-7" in found.shown[0], found.cards[0].author) == (True, "CI (bot)")


async def test_all_that_is_shared_in_a_thread_is_in_its_transcript(chat, team, model):
    chat.fake.graph_allowed = True
    # Unheard, so that no search can supply it.
    with chat.undelivered():
        root = await chat.say(team.ana, team.ops, "odds and ends")
        expected = await share_everything(chat, team, team.ops, root.id)
    await chat.ask(team.ana, team.ops, "what is all this?", thread=root.id)
    assert missing([word for words in expected.values() for word in words], given(model)) == []


async def test_all_that_was_shared_before_the_bot_came_is_read_back(chat, team, database_url):
    chat.fake.graph_allowed = True
    with chat.undelivered(), chat.ago(days=3):
        expected = await share_everything(chat, team, team.ops)
        if chat.platform == "teams":
            post = await chat.post_with_subject(team.ana, team.ops, "Office move", "it is on the 9th")
            expected[post.id] = ["Office move", "on the 9th"]
    await chat.invite_bot(team.ops)
    assert left_out(expected, await archive(database_url)) == []


@only_slack
async def test_an_export_is_imported_whole_and_again_fills_in_what_an_earlier_release_left_out(
    chat, team, database_url, tmp_path, capsys
):
    with chat.undelivered():
        expected = await share_everything(chat, team, team.ops)
        await chat.paste_table(team.ana, team.ops, "remember: the night rates", [["Quito", "95"]])
        erased = await chat.paste_table(team.bo, team.ops, "my salary", [["Bo", "99000"]])
    whole, settings = slack_export.write(chat.fake, tmp_path / "whole.zip"), Settings(database_url=database_url)
    # The release read only each message's text, and the upgrade marks what it stored.
    for message in chat.fake.channels[team.ops].messages:
        for field in ("attachments", "blocks", "files"):
            message.pop(field, None)
    await import_file(settings, slack_export.write(chat.fake, tmp_path / "text.zip"), dry_run=False)
    await sql(database_url, "UPDATE entries SET is_partial = true")
    salary = await chat.command(team.bo, team.ops, "/recall my salary")
    await chat.command(team.bo, team.ops, f"/teamlore erase {salary.item}")
    assert "Oslo | 780" in left_out(expected, await archive(database_url))

    await import_file(settings, whole, dry_run=False)
    archived = await archive(database_url)
    assert (left_out(expected, archived), erased.id in archived) == ([], False)
    assert (await items(database_url), "Quito | 95" in "".join(archived.values())) == (["the night rates"], True)
    assert "Lisbon" in (await chat.recall(team.ana, team.ops, "Lisbon"))[0]
    assert await tables_holding(database_url, slack_export.FILE_TOKEN) == []
    capsys.readouterr()
    await import_file(settings, whole, dry_run=False)
    assert ("New: 0 archived messages, 0 items" in capsys.readouterr().out, await archive(database_url)) == (
        True,
        archived,
    )


@pytest.mark.skipif(not REAL_EXPORT.exists(), reason="Set DATA to the folder that holds slack-export/.")
async def test_no_app_post_in_a_real_export_loses_its_body(database_url, seeds):
    with zipfile.ZipFile(REAL_EXPORT) as export:
        days = [json.loads(export.read(name)) for name in export.namelist() if name.count("/") and name[-1] != "/"]
    posts = {one["ts"]: one["attachments"] for day in days for one in day if "bot_id" in one and "attachments" in one}
    await import_file(Settings(database_url=database_url), REAL_EXPORT, dry_run=False)
    expected = {ts: [word for one in shown for word in words_of(one)] for ts, shown in posts.items()}
    assert (len(expected), left_out(expected, await archive(database_url))) == (94, [])
    found = await seeds.found("which commit added the Travis badge?")
    assert "63a7b2c" in found[0]


def words_of(attachment):
    """Without Slack's markup, of which a link's label is read."""
    text = " ".join(attachment.get(part, "") for part in ("pretext", "title", "text"))
    return re.findall(r"[A-Za-z0-9]+", html.unescape(re.sub(r"<[^<>|]*\|?", " ", text)))


async def test_what_comes_with_a_question_is_in_its_prompt(chat, team, model):
    with chat.undelivered():
        original = await chat.say(team.bo, team.ops, "the ferry leaves at noon")
    await chat.paste_table(team.ana, team.ops, "@bot which is dearer?", RATES)
    assert missing(["which is dearer?", "Oslo | 780"], given(model)) == []
    for asking in (
        chat.forward(team.ana, team.dev, original, "@bot is that so?"),
        chat.quote(team.ana, original, "@bot is that so?"),
    ):
        assert len((await asking).posts) == 1
        assert missing(["is that so?", "leaves at noon"], given(model)) == []


async def test_a_tag_saves_the_table_under_it_and_follows_an_edit(chat, team, database_url):
    sent = await chat.paste_table(team.ana, team.ops, "remember: rates = what contractors cost", RATES)
    (saved,) = sent.saved
    assert missing(["what contractors cost", "Region | Day rate", "Oslo | 780"], saved) == []
    assert await chat.recall(team.bo, team.dev, "Oslo day rate") == [saved]
    await chat.edit(sent, "remember: rates = what agencies cost")
    assert await items(database_url) == [saved.replace("contractors", "agencies")]
    await chat.delete(sent)
    assert await tables_holding(database_url, "Oslo") == []
