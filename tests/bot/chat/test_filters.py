import pytest

from bot.chat.events import Mention
from bot.chat.filters import split_filters


@pytest.mark.parametrize("when", ["30m", "30 min", "30 minutes", "3 mo", "3 months"])
def test_a_time_may_have_a_space_before_its_unit(when):
    assert split_filters(f"deploy since:{when} failed") == ("deploy failed", {"since": when})


def test_a_value_may_be_quoted_or_be_a_mention_with_spaces():
    ana = Mention(kind="person", id="U1", label="Ana Li")
    assert split_filters("topic:“label jobs” from:Ana Li sqs", [ana]) == ("sqs", {"topic": "label jobs", "from": "U1"})
