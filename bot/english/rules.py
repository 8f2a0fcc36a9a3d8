"""Finds decisions and failures with no language model, by how a conversation moves.

Cue words alone mislead, so a choice must be declared by the team, or proposed by one person and accepted
by another; and it must then stand, without an objection, a deferral or a laugh.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from bot.chat import tags
from bot.english import failures, speech
from bot.english.findings import Finding
from memory.text import words
from memory.text.strings import clip, one_line
from memory.values import kinds
from memory.values.entries import ArchivedMessage

_LONGEST = 600
# How many messages after a choice still bear on it, and how far back a reversal reaches.
_RESPONSE = 5
_REACH = 15
# A new choice is compared with this many of those that stand before it.
_MOST_COMPARED = 100
_LETTER = r"[\w.+#/-]"
# It starts only where a word does. Otherwise a long word is read again from each of its letters.
_EITHER = re.compile(
    rf"(?<!{_LETTER})((?:{_LETTER}++ )?{_LETTER}++),? (?:or|vs\.?|versus) "
    rf"((?:{_LETTER}++ ){{0,2}}?{_LETTER}+)(?=[?,.]|$| for| to| in)",
    re.I,
)
_BECAUSE = re.compile(r"\b(?:because|since|bc|cuz|given that|as it)\s+(.{8,})", re.IGNORECASE)
_INSTEAD_OF = re.compile(r"(?:\binstead of|\brather than|, not|\bforget)\s+([^,.;!]{2,60})", re.IGNORECASE)
_CUES = set(
    words.of_text(
        """ok okay yes yeah let lets go going use using decided decision final call settled agreed fine alright actually
        scratch change plan instead stick switch need not no now team thanks sure good great right build ship keep""",
    )
)


class _Line:
    """A message, read once however many of its neighbours ask about it."""

    def __init__(self, message: ArchivedMessage) -> None:
        self.message = message
        self.text = message.text
        self.author_id = message.author_id
        self.said = speech.normal(message.text)
        self.marked = marked(message.text)

    @cached_property
    def subject(self) -> set[str]:
        return subject(self.text)

    @cached_property
    def options(self) -> dict[str, set[str]]:
        """The sides of a "this or that", each with its subject."""
        found = _EITHER.search(self.text)
        return {side: subject(side) for side in found.groups()} if found else {}

    @cached_property
    def weighs(self) -> bool:
        """Whether it puts a choice to the group."""
        said = self.said
        return bool(
            _EITHER.search(said)
            or speech.PROPOSES.search(said)
            or speech.DECLARES.search(said)
            or (speech.asks(said) and re.search(r"\b(?:which|should|who's|who is|do we|\d)", said))
        )

    @cached_property
    def endorses(self) -> bool:
        return bool(speech.ENDORSES.search(self.said)) and not (speech.JOKES.search(self.said) or self.doubts)

    @cached_property
    def doubts(self) -> bool:
        return bool(speech.OBJECTS.search(self.said) or speech.DEFERS.search(self.said))


@dataclass
class _Response:
    """How the messages after a choice have taken it so far."""

    lines: list[_Line]
    position: int
    read: int = 0
    doubted: bool = False

    def is_against(self, end: int) -> bool:
        """Whether the last word before `end` is against it. Each call goes on from where the last one stopped."""
        choice = self.lines[self.position]
        for line in self.lines[self.position + 1 + self.read : end]:
            if line.doubts and (self.read < _RESPONSE or line.subject & choice.subject):
                self.doubted = True
            elif self.doubted and line.endorses and line.author_id != choice.author_id:
                self.doubted = False
            self.read += 1
        return self.doubted


@dataclass(frozen=True)
class _Choice:
    position: int
    finding: Finding
    subject: set[str]
    response: _Response


def read(lines: Sequence[ArchivedMessage], *, threaded: bool) -> list[Finding]:
    """Outside a thread, neighbouring messages may be about anything, so more is asked of them."""
    spoken = [_Line(line) for line in lines if not line.from_bot]
    found = _decisions(spoken, threaded)
    decided = {id(finding.line) for finding in found}
    return found + [finding for line in spoken if id(line.message) not in decided and (finding := _experience(line))]


def marked(text: str) -> str | None:
    """What follows `decision:` or `decided:` at the start of a line."""
    found = speech.MARKED.search(tags.without_quotes(text))
    return text[found.end() :].partition("\n\n")[0].strip() if found else None


def subject(text: str) -> set[str]:
    return set(words.of_text(text)) - _CUES


def _decisions(lines: list[_Line], threaded: bool) -> list[Finding]:
    standing: list[_Choice] = []
    for position, line in enumerate(lines):
        finding = _choice(lines, position, threaded)
        if finding is None:
            continue
        choice = _Choice(position, finding, subject(finding.text), _Response(lines, position))
        if (overturned := _overturned(standing, choice, threaded)) is not None:
            earlier = standing[overturned]
            if (
                line.marked is None
                and choice.subject <= earlier.subject
                and not earlier.response.is_against(position + 1)
            ):
                # It only says the same again.
                continue
            del standing[overturned]
            finding.overturns = earlier.finding.overturns
            finding.overturns.append(earlier.finding.line)
            if not earlier.subject <= choice.subject:
                finding.details["rejected"] = one_line(earlier.finding.text, 200)
        elif standing and position - standing[-1].position <= _RESPONSE and not _is_explicit(line, finding):
            # Straight after a choice, people say how they will carry it out.
            continue
        standing.append(choice)
    ends = [choice.position for choice in standing[1:]] + [len(lines)]
    return [
        _explained(lines, choice)
        for choice, end in zip(standing, ends, strict=False)
        if lines[choice.position].marked
        or not _Response(lines, choice.position).is_against(min(end, choice.position + _REACH))
    ]


def _is_explicit(line: _Line, finding: Finding) -> bool:
    return bool(line.marked or finding.support or speech.DECLARES.search(speech.normal(finding.text)))


def _choice(lines: list[_Line], position: int, threaded: bool) -> Finding | None:
    line, after = lines[position], lines[position + 1 : position + 1 + _RESPONSE]
    if line.marked:
        return Finding(kinds.DECISION, clip(line.marked, _LONGEST), line.message)
    said = line.said
    # "Sounds good, let's do it" accepts a choice, and makes none.
    if (
        not subject(speech.ENDORSES.sub("", said))
        or speech.DEFERS.search(said)
        or speech.JOKES.search(speech.sentences(line.text)[-1])
    ):
        return None
    if any(speech.JOKES.search(reply.text.lower()) for reply in after[:2]) and not any(one.endorses for one in after):
        return None
    finding = Finding(kinds.DECISION, clip(line.text.strip(), _LONGEST), line.message)
    sentences = [
        one for one in speech.sentences(line.text) if not (speech.PROCEDURAL.search(one) or speech.JOKES.search(one))
    ]
    firm = [
        one for one in sentences if not (speech.asks(one) or speech.HEDGES.search(one) or speech.REPORTS.search(one))
    ]
    before = lines[max(position - (_REACH if threaded else _RESPONSE), 0) : position]
    if any(speech.PROCEDURAL.search(one.said) for one in before[:1]) and not _weighs(before[1:]):
        return None
    picks = _picked_from(before, line)
    if any(_declares(one, before, threaded) for one in firm):
        return finding
    if (
        (threaded or picks)
        and _weighs(before)
        and any(speech.CONCLUDES.search(one) for one in firm)
        and _is_about(before, line)
    ):
        return finding
    last_word = threaded and len(after) <= 2 and not any("?" in one.text for one in after) and len(before) >= 2
    if last_word and _weighs(before) and any(speech.CLOSES.search(one) for one in firm) and _is_about(before, line):
        return finding
    proposes = any(speech.PROPOSES.search(one) and not speech.REPORTS.search(one) for one in sentences)
    if not threaded and not re.search(r"\b(?:we|let's|our|proposal)\b", said):
        return None
    if (proposes and not line.options) or (picks and len(firm) == len(sentences) > 0):
        finding.support = _acceptance(
            line,
            after if threaded else after[:3],
            needs_two=not (threaded and proposes and speech.CHANGES.search(said)),
        )
        return finding if finding.support else None
    # Told as an instruction, it is a proposal only if it is met with approval. Thanks would mean that it was advice.
    if (
        threaded
        and before
        and speech.ORDERS.search(said)
        and after
        and after[0].endorses
        and not speech.COMMITS.search(after[0].said)
    ):
        finding.support = (
            []
            if re.search(r"will do|doing it|thank|makes sense", after[0].text.lower())
            else _acceptance(line, after, needs_two=True)
        )
        return finding if finding.support else None
    return None


def _declares(sentence: str, before: list[_Line], threaded: bool) -> bool:
    found = speech.DECLARES.search(sentence)
    if found is None:
        return False
    # "X it is" and "X wins" are everyday phrases too, unless X was just mentioned and is all there is before them.
    if re.match(r"it is|wins|won", found[0]):
        named = sentence[: found.start()].rpartition(",")[2]
        name = subject(named) if len(named.split()) <= 4 else set()
        return (
            any(name & line.subject for line in before)
            and not re.search(r"\b(?:yes|yeah|sure|but|and|what|how|that|if)\b", named)
            and (threaded or _weighs(before))
        )
    return threaded or bool(re.search(r"\b(?:we|let's|decision|decided|final)\b", sentence))


def _weighs(before: Sequence[_Line]) -> bool:
    """Whether a choice has been put to the group, or a standing problem raised."""
    if any(line.weighs for line in before):
        return True
    said = [line.said for line in before]
    # A bare "retention for logs?", or options laid side by side.
    if any(
        re.match(r"(?!wh|how|is|are|can|do|did|any|has)[^.?]{5,60}\?|.*\b(?:options?|alternatives?|quotes|bids)\b", one)
        for one in said[:2]
    ):
        return True
    return len(said) > 1 and re.search(r"\b(?:again|still|keeps?|costing)\b", said[0]) is not None


def _is_about(before: Sequence[_Line], line: _Line) -> bool:
    said = line.said
    personal = re.search(r"^(?:\w+[ ,]+)?(?:i|i'll|i'm|you|try|just|use|run)\b", said)
    # "X then", straight after another choice was argued against.
    counters = len(before) > 1 and re.search(r"then\W*$", said) and speech.DECLARES.search(before[-2].said)
    return not personal and bool(counters or any(line.subject & earlier.subject for earlier in before))


def _picked_from(before: Sequence[_Line], line: _Line) -> _Line | None:
    """The latest "this or that", if the line names just one side of it."""
    offer = next((one for one in reversed(before) if one.options), None)
    picks = offer and len(offer.options) == 2 and sum(bool(side & line.subject) for side in offer.options.values()) == 1
    return offer if picks else None


def _acceptance(proposal: _Line, after: Sequence[_Line], *, needs_two: bool) -> list[ArchivedMessage]:
    """Other people's agreement. A bare "yes" may answer something else, so it must come at once or twice."""
    accepting: list[ArchivedMessage] = []
    for distance, line in enumerate(after):
        said = line.said
        if speech.PROPOSES.search(said) and not line.endorses and not accepting:
            break
        qualified = line.doubts or speech.HEDGES.search(said) or said.endswith("?") or re.search(r"\bbut\b", said)
        if line.author_id != proposal.author_id and not qualified and (line.endorses or speech.AGREES.search(said)):
            accepting.append(line.message)
            if line.endorses or len(accepting) > 1 or (distance == 0 and not needs_two):
                return accepting
    return []


def _overturned(standing: list[_Choice], choice: _Choice, threaded: bool) -> int | None:
    """The index of the earlier choice on the same matter. Choices on different matters both stand."""
    now, said = choice.subject, speech.normal(choice.finding.text)
    reverses = re.search(r"change of plan|scratch that|new plan|second thought", said)
    hints = reverses or re.search(r"instead|actually|after all|forget|then\W*$", said)
    for index in reversed(range(len(standing))[-_MOST_COMPARED:]):
        earlier = standing[index]
        shared = len(now & earlier.subject) / max(min(len(now), len(earlier.subject)), 1)
        if shared >= 0.4 or (hints and shared):
            return index
        if choice.position - earlier.position > _REACH:
            continue
        # With no word in common, it must say that it reverses, follow an objection, or be too bare to stand alone.
        is_bare = len(now) <= (2 if hints else 1)
        follows_doubt = threaded and earlier.response.is_against(choice.position)
        if reverses or follows_doubt or (is_bare and (threaded or hints)):
            return index
    return None


def _explained(lines: list[_Line], choice: _Choice) -> Finding:
    """Adds what was being settled, why, what lost and who agreed, where the conversation says."""
    position, finding, details = choice.position, choice.finding, choice.finding.details
    before = lines[max(position - _REACH, 0) : position]
    agreeing = [line.author for line in finding.support]
    if offer := _picked_from(before, lines[position]):
        finding.support.append(offer.message)
        details.setdefault("rejected", min(offer.options, key=lambda side: bool(offer.options[side] & choice.subject)))
    elif rejected := _INSTEAD_OF.search(finding.text):
        details.setdefault("rejected", rejected[1])
    opening = offer or next(iter(before), None)
    if opening is not None and len(choice.subject) < 4 and (offer or position <= _REACH):
        finding.support.append(opening.message)
        details["about"] = one_line(opening.text, 200)
    used = {line.message_id for line in finding.evidence}
    matter = choice.subject | subject(details.get("rejected", ""))
    reasons = [
        line.message
        for line in before
        if line.message.message_id not in used
        and "?" not in line.text
        and len(line.text.split(maxsplit=3)) > 3
        and line.subject & matter
    ]
    if because := _BECAUSE.search(finding.text):
        details["why"] = because[1]
    elif reasons:
        finding.support.append(reasons[-1])
        details["why"] = one_line(reasons[-1].text, 200)
    details["who"] = ", ".join(dict.fromkeys([finding.line.author, *agreeing]))
    return finding


def _experience(line: _Line) -> Finding | None:
    """A lesson that is called one, or a failure told as the team's or with its remedy. Not someone's plea for help."""
    if lesson := speech.LESSON.match(line.text):
        return Finding(kinds.LESSON, clip(line.text[lesson.end() :], _LONGEST), line.message)
    said = line.said
    if "?" in said or len(subject(said)) < 4 or speech.JOKES.search(said) or speech.REPORTS.match(said):
        return None
    tried = speech.TRIED.search(said)
    if (
        tried is None
        or not speech.FAILED.search(said)
        or re.search(r"\b(?:you|u|anyone|never|not|haven't)\b", said[: tried.start()])
    ):
        return None
    told = failures.read(line.text)
    ours = re.search(r"\bwe(?:'ve)?\b", said[: tried.end()])
    if not (ours or (told.instead and re.search(r"\b(?:instead|don't|never|stick|stay)\b", said))):
        return None
    return Finding(kinds.FAILURE, clip(line.text.strip(), _LONGEST), line.message)
