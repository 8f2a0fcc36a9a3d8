from datetime import datetime
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given
from hypothesis import strategies as st

from memory.text import deadlines

# A Wednesday, and already Thursday in UTC.
NOW = datetime(2026, 10, 7, 20, 30, tzinfo=ZoneInfo("America/Los_Angeles"))


@pytest.mark.parametrize(
    ("text", "read"),
    [
        ("Ana is on call until Friday", "Fri 2026-10-09"),
        ("on call till weds", None),
        ("freeze THROUGH next Tuesday.", "Tue 2026-10-13"),
        ("office is shut until tomorrow at 2pm", "Thu 2026-10-08 14:00 PDT"),
        ("the cert expires on 3 March", "Wed 2027-03-03"),
        ("discount runs until Nov 2, 17:00", "Mon 2026-11-02 17:00 PST"),
        ("away until the 5th", "Thu 2026-11-05"),
        ("no deploys until end of the quarter", "Thu 2026-12-31"),
        ("valid until 2027-01-15", "Fri 2027-01-15"),
        ("support is open Monday through Friday", None),
        ("every sprint runs until Friday", None),
        ("the site was down until Friday", None),
        ("the desk is staffed until 17:00", None),
        ("retry until it works", None),
        ("wait until Friday's release is out", None),
        ("valid until 30 February", None),
        ("valid until 2020-01-15", None),
        ("we ship by Friday", None),
    ],
)
def test_when_a_statement_runs_out(text, read):
    found = deadlines.find(text, NOW, of_task=False)
    assert (found and str(found)) == read


@pytest.mark.parametrize(
    ("text", "read"),
    [
        ("rotate the keys by Tuesday", "Tue 2026-10-13"),
        ("send the invoice by eod", "Wed 2026-10-07"),
        ("call the bank tomorrow at 9:15", "Thu 2026-10-08 09:15 PDT"),
        ("check the queue in 2 hours", "Wed 2026-10-07 22:30 PDT"),
        ("renew it in 3 weeks", "Wed 2026-10-28"),
        ("restart it at 6am", "Thu 2026-10-08 06:00 PDT"),
        ("review, due: Oct 20th", "Tue 2026-10-20"),
        ("sort the list by name", None),
        ("upgrade to 5.2 by hand on 3 hosts", None),
    ],
)
def test_when_a_task_is_due(text, read):
    found = deadlines.find(text, NOW, of_task=True)
    assert (found and str(found)) == read


_WORDS = "until by on at in the next end of 31 0 29 99 feb 31st friday week year 25:00 13pm 0001-01-01 9999-12-31 days"


@given(st.lists(st.sampled_from(_WORDS.split()), max_size=7).map(" ".join), st.booleans())
def test_what_is_read_is_always_ahead(text, of_task):
    found = deadlines.find(text, NOW, of_task=of_task)
    assert found is None or found.at > NOW
