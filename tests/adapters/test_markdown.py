import pytest

from adapters import markdown
from adapters.slack.markup import MRKDWN


def test_tables_quotes_and_nested_lists_are_drawn():
    source = "| a | b |\n|---|---|\n| 1 |\n\n> > **deep**\n\n- one\n  - [two]"
    assert markdown.render(source, MRKDWN, (), 2900) == ["a │ b\n1 │ \n\n│ │ *deep*\n\n• one\n    • [two]"]


@pytest.mark.parametrize(
    "source",
    ["*" * 1400 + "a" + "*" * 1400, "|a" * 200 + "\n" + "|-" * 200 + "\na" * 900, "![" * 500, "- " * 9 + "a\n" * 500],
    ids=["emphasis", "table", "brackets", "lists"],
)
def test_what_is_nested_or_padded_beyond_reason_is_shown_as_written(source):
    assert markdown.render(source, MRKDWN, (), 2900) == [f"```\n{source}\n```"]


def test_a_fence_in_what_is_shown_as_written_ends_no_block():
    (drawn,) = markdown.render("[" * 100 + "\n````\nhttps://made.up", MRKDWN, (), 2900)
    assert drawn.count("```") == 2
