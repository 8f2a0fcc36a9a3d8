import re

import pytest

from adapters.settings import Settings
from adapters.slack import changes, checkup, emoji, resolving, shapes
from adapters.slack.payloads import Workspace
from bot.chat import tags
from bot.chat.events import Edited, Reaction, Redrawn

WORKSPACE = Workspace("T1", frozenset({"UBOT", "BBOT"}))
LINK = "https://acme.slack.com/archives/C2/p1700000000000100"
PAGE = {"from_url": "https://wiki.example/a", "title": "Q&amp;A", "text": "remember: keys rotate"}
FILE = {"id": "F1", "name": "plan.pdf", "url_private": "https://files.slack.com/files-pri/T1-F1/plan.pdf?t=xoxe-1"}


def read(is_human=None, **fields):
    message = WORKSPACE.message_of("C1", shapes.read_message({"ts": "1800000000.000100", **fields}), "channel")
    return resolving.resolved(message, {"U2": "Bo", "S1": "billing"}, WORKSPACE.bot_ids, is_human or {})


def table(*rows):
    return {"type": "table", "rows": [[cell and {"type": "raw_text", "text": cell} for cell in row] for row in rows]}


def mrkdwn(text):
    return {"type": "mrkdwn", "text": text}


def test_app_post_has_its_whole_body_once():
    blocks = [
        {"type": "header", "text": {"type": "plain_text", "text": "Deploy failed"}},
        {"type": "section", "text": mrkdwn("<@U2> pushed :rocket:"), "fields": [mrkdwn("a &lt; b")]},
        table(["host", "state"], ["eu1", "down"]),
        {"type": "yet_to_come", "text": mrkdwn("new")},
        "odd",
    ]
    card = {"fallback": "[no preview available]", "pretext": "CI", "fields": [{"title": "Build", "value": 7}]}
    message = read(bot_id="B1", text="Deploy failed", blocks=blocks, attachments=[card])
    assert message.text == "Deploy failed\nBo pushed 🚀\na < b\nhost | state\neu1 | down\nnew\nCI\nBuild: 7"
    assert (message.from_bot, message.attachments) == (True, ())


@pytest.mark.parametrize("is_human", [{"U1": True}, {"U1": False}, {}])
def test_post_through_an_app_is_a_persons_only_if_slack_says_so(is_human):
    message = read(is_human, user="U1", bot_id="B1", text="<@UBOT> remember: we ship on Fridays")
    assert (not message.from_bot) == message.to_bot == bool(tags.of(message).tags) == bool(is_human.get("U1"))


def test_tag_takes_its_table_and_nothing_else_that_is_shown_holds_one():
    shared = {
        "is_share": True,
        "author_id": "U2",
        "author_name": "Bo",
        "from_url": LINK,
        "footer": "Posted in #layoffs",
    }
    shown = [{"blocks": [table(["a", None, "c"])]}, PAGE, shared | {"text": "remember: see <#C2|layoffs>"}]
    message = read(user="U1", text="remember: rota", attachments=shown)
    tagged, forward = tags.of(message), message.attachments[2]
    assert [tag.text for tag in tagged.tags] == ["rota\na |  | c"]
    assert tagged.whole == (
        "> Link preview: Q&A (https://wiki.example/a)\n> remember: keys rotate\n\n"
        "> Forwarded from Bo:\n> remember: see #C2"
    )
    assert (forward.author.id, forward.place.id, forward.message_id) == ("U2", "C2", "1700000000.000100")


def test_forward_of_our_own_reply_has_no_words():
    (forward,) = read(user="U1", attachments=[{"is_share": True, "author_id": "UBOT", "text": "It is 7"}]).attachments
    assert (forward.has_words, forward.from_bot) == (False, True)


def test_pasted_link_points_at_its_message_with_or_without_a_preview():
    text, unfurl = f"<@UBOT> remember this <{LINK}?thread_ts=1.0&amp;cid=C2>", {"from_url": LINK, "text": "It is 7"}
    for message in (read(user="U1", text=text), read(user="U1", text=text, attachments=[unfurl])):
        assert [(one.kind, one.place.id, one.message_id) for one in message.attachments] == [
            ("linked", "C2", "1700000000.000100")
        ]
        assert tags.of(message).pointer is not None


def test_files_are_sorted_by_how_they_are_read():
    files = [
        FILE,
        {"id": "F2", "mode": "tombstone"},
        {"id": "F3", "file_access": "check_file_info"},
        {"id": "F4", "filetype": "quip", "name": "On_call", "title": "On call"},
        {"id": "F5", "is_external": True, "title": "Budget"},
        {"id": "F6", "mode": "snippet", "name": "a.py", "preview": "a = b[:x:] &amp; c"},
        {"id": "F7", "mode": "email", "subject": "Renewal", "plain_text": "In May", "from": [{"name": "Zed"}]},
    ]
    reactions = [{"name": "+1::skin-tone-3", "users": ["U2", "UBOT"]}, {"name": "shipit", "users": ["U2"]}]
    message = read(user="U1", files=files, reactions=reactions)
    assert [(one.name, one.form) for one in message.files] == [
        ("plan.pdf", "upload"),
        ("F3", "stub"),
        ("On call", "canvas"),
        ("Budget", "external"),
        ("a.py", "upload"),
    ]
    assert [(one.kind, one.author_name, one.text) for one in message.attachments] == [
        ("snippet", None, "a = b[:x:] &amp; c"),
        ("email", "Zed", "In May"),
    ]
    assert message.reactions == tuple(Reaction(emoji=one, person=WORKSPACE.ref("U2")) for one in ("👍", ":shipit:"))
    assert "xoxe" not in message.model_dump_json()


def test_groups_and_a_canvas_read_as_in_slack():
    assert read(user="U1", text="<!subteam^S1>, <!subteam^S2>, <!subteam^S3|@ops>").text == "@billing, @S2, @ops"
    assert resolving.resolved_canvas("![](@U2) in ![](#C9) :tada:", {"U2": "Bo"}) == "Bo in #C9 🎉"


def test_emoji_are_drawn_but_not_in_code_or_addresses():
    assert emoji.in_text(":rocket::+1::skin-tone-2: :flag-de: :ours:") == "🚀👍🏻 🇩🇪 :ours:"
    untouched = "`:rocket:` ```\n:rocket:\n``` https://a.example/:rocket: 10:100:20 std::x::y arn:aws:key:1"
    assert emoji.in_text(untouched) == untouched


@pytest.mark.parametrize(
    ("before", "now", "expected"),
    [
        ({}, {"reply_count": 1}, None),
        ({}, {"text": "other"}, (Edited, None)),
        ({"blocks": [table(["a"])]}, {"blocks": [table(["b"])]}, (Edited, None)),
        ({}, {"attachments": [PAGE]}, (Redrawn, False)),
        ({"attachments": [PAGE]}, {}, (Redrawn, True)),
        ({"files": [FILE]}, {"files": [{"id": "F1", "mode": "tombstone"}]}, (Redrawn, True)),
        (None, {"files": [{"id": "F1", "mode": "tombstone"}]}, (Redrawn, True)),
        (
            {"attachments": [{"text": "firing"}]},
            {"bot_id": "B1", "user": None, "attachments": [{"text": "ok"}]},
            (Edited, None),
        ),
    ],
)
def test_change_is_an_edit_a_redrawing_or_nothing(before, now, expected):
    said = {"ts": "1.0", "user": "U1", "text": "hello"}
    change = {"message": said | now, "previous_message": None if before is None else said | before, "ts": "2.0"}
    raw = {"type": "message", "subtype": "message_changed", "channel": "C1", **change}
    event = changes.event_of(WORKSPACE, shapes.read_payload({"type": "event_callback", "event": raw}).event)
    assert (event and (type(event), getattr(event, "shrank", None))) == expected


@pytest.mark.parametrize("files", [True, False])
async def test_doctor_warns_of_each_scope_that_the_old_manifest_lacks(fake_slack, files):
    for_files, others = {"files:read", "canvases:read"}, {"reactions:read", "pins:read", "usergroups:read"}
    settings, warnings = Settings(**fake_slack.settings, files=files), []
    assert "every scope" in await checkup.run(settings, warnings.append)
    fake_slack.fake.scopes -= for_files | others
    await checkup.run(settings, warnings.append)
    (warning,) = warnings
    assert set(re.findall(r"\w+:read", warning)) == (others | for_files if files else others)
    assert "reinstall" in warning
