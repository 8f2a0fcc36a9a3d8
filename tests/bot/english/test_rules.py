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


@pytest.mark.parametrize(
    ("text", "instead"),
    [
        ("tried a bigger pool and it broke.\n- use pgbouncer", "use pgbouncer"),
        ("tried a bigger pool and it broke - so we now just use pgbouncer", "so we now just use pgbouncer"),
        ("tried a bigger pool and it broke; the old size should do", "the old size should do"),
        ("tried a bigger pool and it broke\n" + "at pool.py line 4\n" * 2000 + "use pgbouncer", "use pgbouncer"),
    ],
    ids=["in a list", "after lead-in words", "as advice", "after a long trace"],
)
def test_a_remedy_is_found_wherever_it_begins(text, instead):
    told = failures.read(text)
    assert (told.tried, told.instead) == ("a bigger pool", instead)


def test_what_was_tried_takes_at_least_two_words():
    assert failures.read("redis->valkey swap   -> lost writes") == failures.Telling(
        "redis->valkey swap", "lost writes", ""
    )


def test_the_side_that_lost_is_named_whole():
    texts = ["x" * 5000 + ", so: node.js or c++?", "let's go with c++"]
    (finding,) = rules.read([a_message(n, text) for n, text in enumerate(texts)], threaded=True)
    assert finding.details["rejected"] == "node.js"


def test_a_reversal_far_down_a_thread_carries_all_that_it_overturns():
    talk = ["the printer is out of paper"] * 300
    texts = ["decision: label jobs use sqs", *talk, "decision: label jobs use rabbit", "decision: label jobs use kafka"]
    (finding,) = rules.read([a_message(n, text) for n, text in enumerate(texts)], threaded=True)
    assert (finding.text, [line.id for line in finding.overturns]) == ("label jobs use kafka", [0, 301])


def test_a_choice_that_is_repeated_after_an_objection_stands_again():
    choice = "we decided to use sqs for label jobs"
    assert decisions(choice, choice, "not sold") == []
    assert decisions(choice, choice, "not sold", f"so {choice}") == [f"so {choice}"]
