import pytest

from bot.english import amendments, requests


@pytest.mark.parametrize(
    ("statement", "said", "corrected"),
    [
        ("standup is at 9:30 in room 4", "that's wrong, it's 10:00 now", "standup is at 10:00 in room 4"),
        ("retro is on Thursday at 3pm", "no, wrong. It’s on Friday", "retro is on Friday at 3pm"),
        ("Ana owns billing", "thats outdated, it's Bo, not Ana", "Bo owns billing"),
        ("staging-db = stg1", "wrong, it's stg2 now", "staging-db = stg2"),
        ("we deploy with Argo", "that's wrong, we deploy with Flux", "we deploy with Flux"),
        ("we are open from 9:00 to 17:00", "that's wrong, it's 10:00 now", None),
        ("Ana owns billing", "that's wrong, it's Bo", None),
        ("we deploy with Argo", "that's wrong, you should know better", None),
    ],
)
def test_a_correction_is_applied_only_where_its_place_is_beyond_doubt(statement, said, corrected):
    assert amendments.apply(statement, requests.find(said)) == corrected


@pytest.mark.parametrize(
    "said",
    [
        "forget it",
        "is that wrong?",
        "forget it, what is the gate code?",
        "is it done?",
        "note taking apps, which do we use?",
    ],
)
def test_a_question_or_an_idiom_is_no_request(said):
    assert requests.find(said) is None
