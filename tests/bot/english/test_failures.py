import pytest

from bot.english import failures


@pytest.mark.parametrize(
    ("text", "parts"),
    [
        (
            "we tried shorter sessions, and users were logged out",
            ("shorter sessions, and users were logged out", "", ""),
        ),
        ("tried a bigger pool because of the timeouts", ("a bigger pool because of the timeouts", "", "")),
        ("tried going 14 -> 16. Use of the old index broke", ("going 14 -> 16. Use of the old index broke", "", "")),
        ("We tried polling, but they banned us. Use the feed.", ("polling, but they banned us", "", "Use the feed")),
        (
            "tried parachutes. It failed because there is no air. Instead, use the lander.",
            ("parachutes", "there is no air", "use the lander"),
        ),
        ("tried a bigger pool and it broke\n- use pgbouncer", ("a bigger pool and it broke", "", "use pgbouncer")),
    ],
)
def test_a_failure_is_split_only_where_its_words_mark_the_parts(text, parts):
    assert failures.read(text) == failures.Telling(*parts)
