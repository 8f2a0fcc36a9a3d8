import unicodedata

from memory.text import strings, words


def test_versions_and_tickets_inside_an_identifier_are_kept_whole():
    assert {"=12.30.4", "=proj-17"} <= set(words.of_text("app_v12.30.4_PROJ-17"))


def test_ordinary_text_is_normalised_as_a_whole():
    text = "Tiếng Việt, ｶﾞｲﾄﾞ, हिन्दी, שָׁלוֹם, ก็ได้ " * 20 + "😀" * 200 + "e\u0301"
    for form in ("NFC", "NFKC", "NFKD"):
        assert strings.normalised(form, text) == unicodedata.normalize(form, text)


def test_a_word_under_a_pile_of_marks_is_still_found():
    assert words.of_text("za" + "\u0301\u0316" * 500 + "lgo") == ["zalgo"]
