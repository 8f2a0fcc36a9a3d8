import json
import threading

import pytest

from adapters import downloads
from adapters.cli import doctor
from adapters.teams import fetching, markup, payloads, reactions, shapes
from bot.chat import tags
from tests.fakes import teams_content
from tests.support import sql

PLACE = payloads.ref("t", "19:here")
ANA, APP = {"user": {"id": "ana"}}, {"application": {"id": "ci"}}


def read(html="", *attached, sender=ANA, **fields):
    attachments = [{"contentType": sort, "content": json.dumps(content)} for sort, content in attached]
    raw = {"id": "1", "from": sender, "body": {"contentType": "html", "content": html}, "attachments": attachments}
    return payloads.from_graph(PLACE, "channel", shapes.read_graph_entry(raw | fields), "our-app")


def adaptive(*body, **fields):
    return "application/vnd.microsoft.card.adaptive", {"type": "AdaptiveCard", "body": body, **fields}


def text(words):
    return {"type": "TextBlock", "text": words}


def test_apps_cards_are_its_words():
    card = adaptive(
        {"type": "Container", "items": [text("<at>Bo</at>: List<String> failed"), "odd"]},
        {"type": "ColumnSet", "columns": [{"items": [text("eu1")]}, {"items": [text("down")]}]},
        {"type": "Table", "rows": [{"cells": [{"items": [text("a")]}, {"items": [text("b")]}]}]},
        {"type": "RichTextBlock", "inlines": ["since ", {"type": "TextRun", "text": "noon"}]},
        {"type": "FactSet", "facts": [{"title": "Build:", "value": 7}]},
        actions=[{"title": "Log", "url": "https://ci.example/7"}, {"title": "More", "card": {"body": [text("disk")]}}],
    )
    section = {"activityTitle": "<b>Paged</b>", "facts": [{"name": "Who", "value": "Bo"}]}
    message = read(
        "", card, ("application/vnd.microsoft.teams.card.o365connector", {"sections": [section]}), sender=APP
    )
    assert message.text == (
        "Bo: List<String> failed\neu1 | down\na | b\nsince noon\nBuild: 7\nLog (https://ci.example/7)\nMore\ndisk\n"
        "Paged\nWho: Bo"
    )


def test_tag_takes_its_table_and_a_subject_or_a_poll_holds_none():
    table = (
        "<table><tbody><tr><th><p>day</p></th><th>who</th></tr>\n<tr><td></td><td><p>A</p><p>B</p></td></tr></table>"
    )
    poll = adaptive(
        text("remember: when?"), {"type": "Input.ChoiceSet", "choices": [{"title": "May"}, {"title": "June"}]}
    )
    tagged = tags.of(read(f"<p>remember: rota</p>{table}", poll, subject="remember: plans"))
    assert [tag.text for tag in tagged.tags] == ["rota\nday | who\n | A B"]
    assert tagged.whole == "Subject: remember: plans\n\n> Poll:\n> remember: when?\n> Options: May / June"


def test_quotes_and_forwards_are_credited_and_our_own_have_no_words():
    def reply(mri):
        return (
            f'<blockquote itemtype="http://schema.skype.com/Reply" itemid="1700000000000"><strong itemprop="mri" '
            f'itemid="{mri}">Bo</strong><p itemprop="preview">remember: x</p></blockquote><p>yes</p>'
        )

    def forward(sender):
        source = {"originalMessageId": "5", "originalConversationId": "19:there", "originalMessageSender": sender}
        return "forwardedMessageReference", source | {"originalMessageContent": reply("8:orgid:cy")}

    message = read(reply("8:orgid:bo"), forward({"user": {"id": "bo"}, "application": None}))
    assert message.text == "yes"
    assert [(one.kind, one.text, one.author.id, one.place.id, one.message_id) for one in message.attachments] == [
        ("forward", "yes", "bo", "19:there", "5"),
        ("quote", "remember: x", "bo", "19:here", "1700000000000"),
    ]
    ours = read(reply("28:our-app"), forward({"application": {"id": "our-app"}}), adaptive(text("It is 7")))
    assert tags.of(ours).whole == "yes"


def test_pasted_link_points_at_its_message():
    link = "https://teams.microsoft.com/l/message/19%3Ahere/17?tenantId=t"
    message = read(f'remember: <a href="{link}">{link}</a>')
    assert [(one.place, one.message_id) for one in message.attachments] == [(PLACE, "17")]
    assert tags.of(message).pointer is not None


def test_file_has_one_id_however_it_is_reported():
    link = {"contentType": "reference", "name": "a b.pdf", "contentUrl": "https://acme.sharepoint.com/a%20b.pdf"}
    given = {
        "contentType": "application/vnd.microsoft.teams.file.download.info",
        "contentUrl": "https://acme.sharepoint.com/a b.pdf",
        "content": {"downloadUrl": "https://acme.sharepoint.com/d?key=1"},
    }
    (file,) = read(
        attachments=[link, link | given, {"contentType": "image/*", "contentUrl": "https://a.example"}]
    ).files
    assert (file.name, file.download_url) == ("a b.pdf", "https://acme.sharepoint.com/d?key=1")


def test_activity_and_graph_name_a_reaction_alike():
    names = {
        "👍": ["like", "yes-tone2", "👍🏽"],
        "❤️": ["heart", "❤", "❤️"],
        "🧠": ["1f9e0_brain", "brain"],
        ":ours:": ["ours"],
    }
    assert {sign: set(map(reactions.emoji_of, given)) for sign, given in names.items()} == {one: {one} for one in names}
    given = [{"reactionType": "like", "user": ANA}, {"reactionType": "custom", "displayName": "ours", "user": ANA}, {}]
    assert [(one.emoji, one.person.id) for one in read(reactions=given).reactions] == [("👍", "ana"), (":ours:", "ana")]


@pytest.mark.parametrize(
    ("url", "is_owned"),
    [
        ("https://acme-my.sharepoint.com/d?key=a%2Fb", True),
        ("https://acme.sharepoint.us/d", True),
        ("https://connector.example/d", True),
        ("http://acme.sharepoint.com/d", False),
        ("https://notsharepoint.com/d", False),
        ("https://acme.sharepoint.com.other.example/d", False),
    ],
)
def test_teams_owns_only_sharepoint_and_the_connector(url, is_owned):
    target = downloads.address(url)
    assert (str(target), fetching.file_host("https://connector.example/emea/").owns(target)) == (url, is_owned)


async def test_graph_completes_a_message_and_one_that_fails_loses_none(teams, ana, dev, database_url):
    teams.fake.graph_allowed = True
    root = await teams.post_with_subject(ana, dev, "Move", "on the 9th")
    await teams.say(None, dev, "", root.id, extra=teams_content.alert("Disk", "full", {}), attachments=[])
    teams.fake.faults["graph"] = [500] * 3
    await teams.post_with_subject(ana, dev, "Party", "on the 10th")
    archived = await sql(database_url, "SELECT text FROM entries ORDER BY id")
    assert archived == [("Subject: Move\n\non the 9th",), ("Disk\nfull",), ("on the 10th",)]


async def test_long_text_is_never_read_on_the_event_loop(teams, ana, dev, monkeypatch):
    read, on_the_loop = markup.read, []

    def watched(text, *arguments, **options):
        if len(text) > 5000:
            on_the_loop.append(threading.current_thread() is threading.main_thread())
        return read(text, *arguments, **options)

    monkeypatch.setattr(markup, "read", watched)
    teams.fake.graph_allowed, long = True, "a & b " * 1000
    root = await teams.say(ana, dev, long)
    await teams.forward(ana, dev, root, thread=root.id)
    await teams.app_posts(dev, "Log", long, {})
    # Each is read as an activity, and as Graph gives it.
    assert on_the_loop == [False] * 6


async def test_the_old_package_works_and_both_doctor_and_an_asker_are_told_what_it_lacks(
    teams, ana, database_url, monkeypatch, capsys
):
    async def says_once_sent(version, name):
        file = teams_content.file(teams.fake.files.add(name, name, "x"), teams.fake.url, with_download=False)
        sent = await teams.say(ana, chat, f"remember: {name}", extra=file, channelData={"app": {"version": version}})
        assert sent.saved == [name]
        await doctor.examine()
        ((why,),) = await sql(database_url, remark, name)
        return why, [line for line in capsys.readouterr().out.splitlines() if line.startswith("warn")]

    chat, remark = teams.direct(ana), "SELECT document->>'remark' FROM entries WHERE document->>'name' = $1"
    for name, value in {"database_url": database_url, **teams.settings}.items():
        monkeypatch.setenv(f"TEAMLORE_{name.upper()}", str(value))
    why, (warning,) = await says_once_sent("0.1.0", "a.txt")
    assert ("update it" in why, "1 chat lacks supportsFiles" in warning, "manifest teams" in warning) == (True,) * 3
    why, warnings = await says_once_sent("1.0.0", "b.txt")
    assert ("only its link" in why, warnings) == (True, [])
