from bot.english import summaries
from tests.support import a_message

TALK = ["the queue looks slow from the office"] * 300


def thread(*texts):
    return [a_message(n, text, author_id=n % 2) for n, text in enumerate(texts)]


def test_a_question_is_closed_by_a_plain_answer_or_by_one_far_down_the_thread():
    lines = thread(
        "is the staging cluster free?",
        "yes",
        "who renews the queue vendor contract?",
        "when does the audit start?",
        "not sure when the audit will start",
        *TALK,
        "Priya renews the vendor contract",
    )
    assert [note.text for note in summaries.by_rules(lines).open_questions] == ["when does the audit start?"]
    assert [summaries.answer_to(lines[n], lines) for n in (0, 2, 3)] == [lines[1], lines[-1], None]


def test_only_a_later_success_closes_a_step():
    lines = thread(
        "the billing export is fixed",
        "i'll rerun the billing export",
        "i'll rotate the vendor certificate",
        *TALK,
        "vendor certificate rotation finished",
    )
    assert [note.text for note in summaries.by_rules(lines).next_steps] == ["i'll rerun the billing export"]
