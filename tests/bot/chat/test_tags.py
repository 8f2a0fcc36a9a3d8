import pytest
from hypothesis import given
from hypothesis import strategies as st

from bot.chat.tags import Tag, find


@pytest.mark.parametrize(
    ("message", "texts"),
    [
        ("remember: a", ["a"]),
        ("REMEMBER:a", ["a"]),
        ("Remember : a", ["a"]),
        ("*Remember:* a", ["a"]),
        ("**remember**: a", ["a"]),
        ("remember this: a", ["a"]),
        ("remember：会议在周二", ["会议在周二"]),
        ("好的。remember: 会议在周二", ["会议在周二"]),
        ("Done! Remember: a", ["a"]),
        ("thanks @Teamlore remember: a", ["a"]),
        ("notes\n• remember: a\n2. remember: b", ["a", "b"]),
        ("remember: a. remember: b", ["a.", "b"]),
        ("remember: a\nstill a\n\nsomething else", ["a\nstill a"]),
        ("remember:\n\na", ["a"]),
        ("remember: steps\n\n1. a\n2. b", ["steps\n\n1. a\n2. b"]),
        ("remember: run\n```\nx\n\nremember: y\n```", ["run\n```\nx\n\nremember: y\n```"]),
        ("remember: is it Tuesday? Ask Ana", ["is it Tuesday? Ask Ana"]),
        ("remember: never git push --force", ["never git push --force"]),
        ("remember: the --everyone flag publishes", ["the --everyone flag publishes"]),
        ("I can't remember: was it Tuesday?", []),
        ("`remember: a`", []),
        ("```\nremember: a\n```", []),
        ("```\nremember: a", []),
        ("> remember: a", []),
        (">>> quoted\nremember: a", []),
        ('She wrote "Fine. Remember: a" to me', []),
        ("use a tag, e.g. remember: a", []),
        ("remember the Alamo", []),
        ("remembered: a", []),
    ],
)
def test_a_tag_opens_a_line_or_a_sentence(message, texts):
    assert [tag.text for tag in find(message).tags] == texts


@pytest.mark.parametrize(
    ("message", "tag"),
    [
        ("remember Failure: x", Tag("x", "failure")),
        ("remember note: x", Tag("x", "observation")),
        ("/remember decision: x", Tag("x", "technical_decision")),
        ("/remember john: x", Tag("john: x")),
        ("@Teamlore remember that x is y", Tag("x is y")),
        ("remember: Staging-DB = a = b", Tag("Staging-DB = a = b", key="staging-db")),
        ("remember: Billing/Owner = Ana", Tag("Billing/Owner = Ana", topic="billing", key="owner")),
        ("remember: `STG_URL` = x", Tag("`STG_URL` = x", key="stg_url")),
        ("remember: two words = x", Tag("two words = x")),
        ("remember: a=b", Tag("a=b")),
        ("/remember x --importance 5 —everyone", Tag("x", everyone=True, importance=5)),
        ("/remember --everyone rule: x", Tag("x", "rule", everyone=True)),
        ("/remember one\n\ntwo. remember: three", Tag("one\n\ntwo. remember: three")),
    ],
)
def test_kinds_keys_and_options(message, tag):
    assert find(message, to_bot=True).tags == (tag,)


def test_a_closing_question_to_the_bot_is_left_to_answer():
    found = find("@Teamlore remember: staging is eu2. What is prod?", to_bot=True)
    assert (found.tags, found.rest) == ((Tag("staging is eu2."),), "What is prod?")
    assert find("@Teamlore remember when we moved?", to_bot=True).tags == ()


PIECES = [
    "remember",
    "Remember:",
    " rule",
    ":",
    " ",
    "\n",
    "\n\n",
    "`",
    "```",
    ">",
    '"',
    ".",
    "?",
    " = ",
    "/",
    "@Teamlore",
]


@given(
    st.lists(st.sampled_from([*PIECES, "--everyone", "--importance", "7", "word", "語"]), max_size=25), st.booleans()
)
def test_no_words_are_lost_or_repeated(pieces, to_bot):
    message = "".join(pieces)
    found = find(message, to_bot=to_bot)
    assert all(tag.text and tag.text in message for tag in found.tags)
    if not found.faults:
        assert "".join([found.rest, *(tag.text for tag in found.tags)]).count("語") == message.count("語")


@pytest.mark.parametrize("words", ["this", "that one", "the last message please", "message above", "^^", "it, thanks"])
def test_words_that_only_point_are_no_tag(words):
    found = find(f"remember {words}", to_bot=True)
    assert (found.tags, found.pointer is not None) == ((), True)


@pytest.mark.parametrize("words", ["one", "table one", "post", "this is it"])
def test_words_that_say_something_are_no_pointer(words):
    found = find(f"remember: {words}")
    assert ([tag.text for tag in found.tags], found.pointer) == ([words], None)
