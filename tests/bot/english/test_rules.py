import pytest

from bot.english import failures, rules
from tests.support import a_message


def decisions(*texts):
    lines = [a_message(n, text, author_id=n % 2, author="AB"[n % 2]) for n, text in enumerate(texts)]
    return [finding.text for finding in rules.read(lines, threaded=True)]


@pytest.mark.parametrize(
    "texts",
    [
        ["how about we drop tablets", "hard to say"],
        ["did we decide on avro?", "yes"],
        ["let's go with graphql", "not sold, let's revisit next week"],
        ["if the test holds we'll go with small instances", "ok"],
        ["heard that they decided to go with flutter", "nice"],
        ["let's go with deleting prod lol", "ship it"],
        ["> decision: we use sqs", "who wrote that?"],
        ["the vpn is awful", "+1"],
        ["i tried reinstalling and it didn't work"],
    ],
)
def test_what_settles_nothing_is_not_recorded(texts):
    assert decisions(*texts) == []


def test_choices_on_different_matters_both_stand():
    texts = [
        "decision: label jobs use sqs",
        "thanks",
        "decision: retro moves to Friday mornings",
        "decision: label jobs use rabbit",
    ]
    assert decisions(*texts) == ["retro moves to Friday mornings", "label jobs use rabbit"]


def test_an_instead_about_something_else_overturns_nothing():
    texts = ["decision: sqs", "decision: retro moves to Friday mornings instead"]
    assert decisions(*texts) == ["sqs", "retro moves to Friday mornings instead"]


def test_a_failure_is_split_into_attempt_cause_and_remedy():
    assert failures.read("We tried polling every 10s, but they banned our key. Use the push feed.") == failures.Telling(
        "polling every 10s", "they banned our key", "Use the push feed"
    )
    told = failures.read("tried parachutes on parcels. It failed because there is no air. Instead, use the lander.")
    assert (told.why, told.instead) == ("there is no air", "use the lander")


@pytest.mark.parametrize(
    "assent", ["Sounds good, let's do it.", "love it, let's go with that", "Good idea, let's do it"]
)
def test_an_assent_is_not_taken_for_the_choice(assent):
    proposal = "I suggest we send invoices from the nightly job"
    assert decisions("Invoices take all Friday. Should we automate them?", proposal, assent, "+1") == [proposal]
