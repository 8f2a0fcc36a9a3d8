import pytest

from adapters.teams import markup


@pytest.mark.parametrize("is_html", [False, True])
@pytest.mark.parametrize(("digits", "read"), [("9" * 5000, "\ufffd"), ("0" * 5000 + "65", "A")], ids=["huge", "padded"])
def test_a_character_reference_of_any_length_is_read(digits, read, is_html):
    assert markup.to_plain(f"a &#{digits}; b", [], is_html=is_html) == (f"a {read} b", ())
    assert markup.label_of(f"<at>&#{digits};</at>") == read


@pytest.mark.parametrize("text", ["Map<String, List<Int>> or </Foo>", "if a<b and <a href='x", "<!-- note --> <?php"])
def test_what_only_looks_like_markup_stays_in_plain_text(text):
    assert markup.to_plain(text, [], is_html=False) == (text, ())


def test_html_keeps_attributes_and_stray_brackets_and_loses_comments():
    html = """<p>1 < 2<!-- <b> --><o:p> <a title='a > b' href = "http://x/?a=<1>&amp;b" hidden>here</a><br/>a<b</p>"""
    assert markup.to_plain(html, [], is_html=True) == ("1 < 2 here (http://x/?a=<1>&b)\na<b", ())


def test_people_of_one_name_are_mentioned_in_order():
    mentioned = [markup.Mentioned("1", "Bo"), markup.Mentioned("2", "Bo")]
    _, mentions = markup.to_plain("<at>Bo</at> and <at>Bo</at> and <at>Bo</at>", mentioned, is_html=True)
    assert [mention.id for mention in mentions] == ["1", "2"]
