import pytest

from bot.english import outright
from memory.values import kinds


@pytest.mark.parametrize(
    "text",
    [
        "how about we drop tablets",
        "ok let's go with sqs for label jobs",
        "have we decided on avro?",
        "we decided on avro?",
        "if we decided to use avro, it would take a week",
        "heard that they decided to go with flutter",
        "we haven't decided to use anything",
        "we agreed on that",
        "> we decided to use sqs",
        "`#agreed` is how the old bot did it",
        "we tried reinstalling and it didn't work",
    ],
)
def test_what_is_not_said_outright_is_not_noted(text):
    assert outright.find(text) == []


@pytest.mark.parametrize(
    ("text", "noted"),
    [
        ("Long call. We've decided to pin `urllib3` at 2.1. More later", "We've decided to pin `urllib3` at 2.1."),
        ("fyi we agreed to order Thai for the launch lunch", "fyi we agreed to order Thai for the launch lunch"),
        ("#agreed label jobs use sqs", "label jobs use sqs"),
        ("label jobs use sqs #agreed", "label jobs use sqs"),
        ("thanks all\n*Final decision:* no tablets", "no tablets"),
    ],
)
def test_a_decision_that_is_called_one_is_noted_in_its_own_words(text, noted):
    assert outright.find(text) == [(kinds.DECISION, noted)]


def test_so_is_a_lesson():
    assert outright.find("Lesson learned: rehearse the rollback") == [(kinds.LESSON, "rehearse the rollback")]
