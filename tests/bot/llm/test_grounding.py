import pytest

from bot.llm import grounding


@pytest.mark.parametrize(
    ("claim", "said", "holds"),
    [
        ("The launch is on 6 March 2026", "we launch on friday", True),
        ("The launch is on March 6, 2026", "we launch on friday", True),
        ("Der Start ist am 6. März 2026", "wir starten am Freitag", True),
        ("No new services in 2026", "no new services this year", True),
        ("Standup is at 15:00 with 2 teams", "standup at 3pm, two teams", True),
        ("The budget is 42,000", "budget 42k", True),
        ("Standup is at 11:00", "standup moved to 10", False),
        ("We order 30 scanners on 6 March 2026", "ordering 20 on friday", False),
    ],
)
def test_a_claim_may_rewrite_a_number_and_work_a_date_out_but_not_invent_a_number(claim, said, holds):
    assert grounding.has_known_numbers(claim, [said]) == holds
