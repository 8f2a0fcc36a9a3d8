from hypothesis import given
from hypothesis import strategies as st

from memory.values.entries import Hit
from memory.views import budget
from memory.views.prompt import Recalled
from tests.support import a_message, an_item


def entry(number, kind="reference", text="x " * 50, importance=3):
    return a_message(number, text) if kind == "message" else an_item(number, kind, text, importance)


def hits(*found):
    return [Hit(one, 0.5, one.text) for one in found]


RECALLED = Recalled(
    rules=[entry(1, "rule")],
    named=[entry(2)],
    thread_state=[entry(3, "technical_decision")],
    hits=[],
    for_model=hits(
        *(entry(8, "message"), entry(6), entry(7, "lesson"), entry(4, "failure", importance=1), entry(2)),
        entry(5, "lesson", "never log the session secret" + " x" * 36),
    ),
)


def test_the_budget_is_filled_in_order_of_priority():
    for room in range(1, 9):
        fitted = RECALLED.fit([], room * 59)
        assert [one.id for one in fitted.rules + fitted.recalled] == list(range(1, room + 1))


@given(st.integers(300, 3000), st.lists(st.integers(1, 3000), max_size=40), st.sampled_from("a語🙂"))
def test_any_thread_fits_and_loses_only_its_oldest_chat(tokens, lengths, letter):
    thread = [entry(100 + number, "message", letter * length) for number, length in enumerate(lengths)]
    fitted = RECALLED.fit(thread, tokens)
    assert sum(budget.tokens(one.text) for one in fitted.rules + fitted.recalled + fitted.thread) <= tokens
    assert [one.id for one in fitted.rules + fitted.recalled[:2]] == [1, 2, 3]
    assert [one.id for one in fitted.thread] == [one.id for one in thread[len(thread) - len(fitted.thread) :]]
