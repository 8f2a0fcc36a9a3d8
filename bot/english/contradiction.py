"""Whether a new statement seems to contradict an old one.

Similarity finds the pair, but can't tell "replaces" from "both true". The way they differ can: an update
says that something changed, or gives the same thing another value. Sibling facts differ in two places,
one saying which thing and the other its value. This is a guess, so it only ever leads to a question.
"""

import re
from itertools import takewhile

from bot.english import speech
from memory.text import differences, words

_CHANGE = re.compile(
    r"\b(?:no longer|any ?more|now|from now on|instead|moved?|moving|switch(?:ed|ing)|changed?|replac(?:ed|es)|renamed|"
    r"(?:up|down)graded|bumped|raised|lowered|increased|reduced|extended|shortened|slipped|postponed"
    r"|pushed (?:back|to)|"
    r"migrated|left|took over|taken over|takes over|stopped|dropped|retired|deprecated|archived|removed|cancel+ed"
    r"|discontinued|new|"
    r"these days|as of|going forward|update[d:]|correction|actually|went (?:up|down)|cut to|is gone|shut down)\b"
)
# So alike that the words which differ must mean the same.
_PARAPHRASE = 0.86
_ADDS = re.compile(r"\b(?:also|too|as well|another|additionally|second|in addition)\b")
_DENIES = re.compile(r"\b(?:not|never|no|cannot|\w+n't)\b")
# After these, several values can hold at once.
_MANY_VALUED = {"for", "speaks", "knows", "likes", "supports", "support", "can", "has", "have", "includes", "covers"}
_MANY_VALUED |= {
    "administers",
    "maintains",
    "owns",
    "manages",
    "handles",
    "reviews",
    "mentors",
    "accept",
    "accepts",
    "about",
    "with",
}
# Words of one set name different things, so two statements that each use their own are not about the same one.
_SIBLINGS = [
    {words.stem(word) for word in group.split()}
    for group in (
        "staging production prod dev development sandbox qa local preview test",
        "ios android web desktop windows macos mac linux iphone",
        "primary backup secondary replica deputy fallback",
        "read write",
        "min max minimum maximum",
        "internal external public private",
        "frontend backend mobile",
        "inbound outbound",
        "upload download import export",
        "eu us uk emea apac",
        "weekday weekend",
        "summer winter spring autumn",
        "start end open close",
    )
]
_SAME_WORD = {words.stem("production"): "prod", words.stem("development"): "dev", "minimum": "min", "maximum": "max"}
_CALENDAR = re.compile(
    r"(?:mon|tues|wednes|thurs|fri|satur|sun)days?|january|february|march|april|may|june|july|august|september|october|"
    r"november|december|mornings?|evenings?|afternoons?|daily|weekly|monthly|quarterly|yearly|noon|one|two|three"
    r"|four|five|six|ten"
)
_TOKEN = re.compile(r"[\w#@$€£][\w.:/@%#-]*[\w%]|\w")
_FILLER = {"the", "a", "an", "our", "is", "are"}


def seems_to(new: str, old: str, similarity: float) -> bool:
    said, before = speech.normal(new), speech.normal(old)
    new_words, old_words = set(words.of_text(new)), set(words.of_text(old))
    if new_words == old_words:
        return bool(_DENIES.search(said)) != bool(_DENIES.search(before))
    if similarity < 0.4 or (_ADDS.search(said) and not _ADDS.search(before)):
        return False
    changed = set(_CHANGE.findall(said)) - set(_CHANGE.findall(before))
    first, second = _tokens(old), _tokens(new)
    if _other_subjects(first, second):
        return False
    if changed or bool(_DENIES.search(said)) != bool(_DENIES.search(before)):
        shared = len(new_words & old_words)
        return (similarity >= 0.6 or shared >= 2 or (similarity >= 0.5 and shared == 1)) and not (
            _name_siblings(new_words, old_words) and not changed & {"moved", "switched", "migrated", "instead"}
        )
    if _name_siblings(new_words, old_words):
        return False
    matcher = differences.Matcher([one.lower() for one in first], [one.lower() for one in second], autojunk=False)
    slots = [(i, first[i:j], second[k:m]) for change, i, j, k, m in matcher.get_opcodes() if change != "equal"]
    if len(slots) == 1:
        start, was, now = slots[0]
        if not (was and now):
            return False
        if (changed_value := _one_value_changed(first, start, was, now, similarity)) or max(len(was), len(now)) <= 3:
            return changed_value
        slots = []
    was_values, now_values = ({one.lower() for one in side if _is_value([one])} for side in (first, second))
    values_differ = bool(was_values - now_values) and bool(now_values - was_values)
    if _scope(before) and _scope(said) and not _scope(before) & _scope(said):
        return False
    if (
        slots
        and all(was and now for _, was, now in slots)
        and all(len(was) == len(now) or _is_value(was) for _, was, now in slots)
    ):
        # The same sentence with several things swapped. It is an update only if each of them is a quantity or a time.
        return similarity >= 0.6 and all(_is_quantity(was) and _is_quantity(now) for _, was, now in slots)
    reworded = len(old_words - new_words) == len(new_words - old_words) == 1
    return (values_differ and similarity >= 0.66) or (reworded and similarity >= _PARAPHRASE)


def _scope(said: str) -> set[str]:
    """What a statement says that it is for."""
    return set(words.of_text(said.rpartition(" for ")[2])) if " for " in said else set()


def _other_subjects(first: list[str], second: list[str]) -> bool:
    """Whether both begin by narrowing the same thing differently: "front door badge", "roof terrace badge"."""
    shared = {one.lower() for one in first} & {one.lower() for one in second}
    leads = [list(takewhile(lambda one: one.lower() not in shared, side)) for side in (first, second)]
    plain = all(0 < len(lead) <= 2 and " ".join(lead).islower() and not _is_value(lead) for lead in leads)
    narrowing = plain and all(words.of_text(lead[0]) and not _CHANGE.search(" ".join(lead)) for lead in leads)
    return (
        narrowing
        and bool(shared)
        and first[len(leads[0])].lower() == second[len(leads[1])].lower()
        and bool(words.of_text(first[len(leads[0])]))
    )


def _tokens(text: str) -> list[str]:
    return [token for token in _TOKEN.findall(text[:1000]) if token.lower() not in _FILLER]


def _is_quantity(tokens: list[str]) -> bool:
    return any(token[0].isdigit() or token[0] in "$€£" or _CALENDAR.fullmatch(token.lower()) for token in tokens)


def _is_value(tokens: list[str]) -> bool:
    return _is_quantity(tokens) or any(re.search(r"[\d/#@]|\w\.\w", token) for token in tokens)


def _one_value_changed(first: list[str], start: int, was: list[str], now: list[str], similarity: float) -> bool:
    if _is_value(was) and _is_value(now) and len(was) + len(now) <= 6:
        # "PROJ-1 is closed" and "PROJ-2 is closed" are about different things.
        return start > 0 and similarity >= 0.45
    if _is_quantity(was) and _is_quantity(now) and similarity >= _PARAPHRASE:
        return True
    lead = first[start - 1].lower() if start else ""
    # "Our accountant is Fielding": a role, and the name that fills it.
    names = start == 1 and first[0].islower() and was[0][0].isupper() and now[0][0].isupper()
    framed = (len(first) - len(was) >= 2 or names) and lead not in _MANY_VALUED
    # The same name with a different verb and object says something else about that name.
    return framed and similarity >= (0.6 if len(first) - len(was) < 3 else 0.4) and max(len(was), len(now)) <= 3


def _name_siblings(new: set[str], old: set[str]) -> bool:
    new, old = ({_SAME_WORD.get(word, word) for word in side} for side in (new, old))
    return any(group & new and group & old and not group & new & old for group in _SIBLINGS)
