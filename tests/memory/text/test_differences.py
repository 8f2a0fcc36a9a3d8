import difflib

from memory.text.differences import Matcher


def test_an_edited_text_is_lined_up_as_difflib_does_it():
    old = [f"word{number % 300}" for number in range(1000)]
    new = [word if number % 50 else "other" for number, word in enumerate(old)]
    assert Matcher(old, new).get_opcodes() == difflib.SequenceMatcher(None, old, new).get_opcodes()


def test_what_is_too_repetitive_to_line_up_counts_as_replaced():
    assert Matcher(["a"] * 600, ["a", "b"] * 300, autojunk=False).get_opcodes() == [("replace", 0, 600, 0, 600)]
