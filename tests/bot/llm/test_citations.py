import pytest

from bot.llm.citations import check


@pytest.mark.parametrize(
    ("answer", "checked", "cited"),
    [
        ("a [#1] b [#9].", "a [#1] b.", [1]),
        ("a[#2][#1]", "a[#2][#1]", [2, 1]),
        ("a [#1, #9; #2]", "a [#1][#2]", [1, 2]),
        ("a [2] on port [8080]", "a [#2] on port [8080]", [2]),
        ("a [#1](https://evil.example)", "a [#1]", [1]),
        ("items[1] and `x [9]` on [80, 443]", "items[1] and `x [9]` on [80, 443]", []),
    ],
)
def test_only_recalled_ids_stay_cited(answer, checked, cited):
    assert check(answer, {1, 2}) == (checked, cited)


def test_a_number_that_memory_holds_is_no_citation_even_if_it_is_an_id_too():
    assert check("It listens on [8080] [#1].", {1, 8080}, "the port is 8080") == ("It listens on [8080] [#1].", [1])


def test_a_citation_loses_its_link_even_one_with_brackets():
    assert check("Use sqs [#1](https://x.example/?a[0]=1).", {1}) == ("Use sqs [#1].", [1])
