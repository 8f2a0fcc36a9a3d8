import pytest

from bot.english.attribution import Attribution
from tests.support import a_message, an_item


@pytest.mark.parametrize(
    ("note", "depends"),
    [
        ("Label jobs move to sqs on 2026-03-06", False),
        ("Label jobs use sqs from Initech", True),
        ("Label jobs move to sqs, as the contract ends", True),
    ],
)
def test_a_note_depends_on_an_item_that_gave_it_words_and_not_on_a_chance_word(note, depends):
    said, item = (
        a_message(1, "sqs for label jobs"),
        an_item(2, text="we move when the Initech contract ends, 2026-03-06"),
    )
    assert Attribution([said, item]).sources(note, said, []) == [said, *[item] * depends]
