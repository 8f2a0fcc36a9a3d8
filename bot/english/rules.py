"""Finds decisions and failures with no language model, by how a conversation moves.

Cue words alone mislead, so a choice must be declared by the team, or proposed by one person and accepted
by another; and it must then stand, without an objection, a deferral or a laugh.
"""

import re
from collections.abc import Sequence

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
_EITHER = re.compile(
    r"((?:[\w.+#/-]+ ){0,1}[\w.+#/-]+),? (?:or|vs\.?|versus) ((?:[\w.+#/-]+ ){0,2}?[\w.+#/-]+)(?=[?,.]|$| for| to| in)",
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


def read(lines: Sequence[ArchivedMessage], *, threaded: bool) -> list[Finding]:
    """Outside a thread, neighbouring messages may be about anything, so more is asked of them."""
    lines = [line for line in lines if not line.from_bot]
    found = _decisions(lines, threaded)
    decided = {id(finding.line) for finding in found}
    return found + [finding for line in lines if id(line) not in decided and (finding := _experience(line))]


def marked(text: str) -> str | None:
    """What follows `decision:` or `decided:` at the start of a line."""
    found = speech.MARKED.search(tags.without_quotes(text))
    return text[found.end() :].partition("\n\n")[0].strip() if found else None


def subject(text: str) -> set[str]:
    return set(words.of_text(text)) - _CUES


def _decisions(lines: list[ArchivedMessage], threaded: bool) -> list[Finding]:
    standing: list[tuple[int, Finding]] = []
    for position, line in enumerate(lines):
        finding = _choice(lines, position, threaded)
        if finding is None:
            continue
        overturned = _overturned(lines, standing, position, finding, threaded)
        if overturned is not None:
            earlier = overturned[1]
            if (
                marked(line.text) is None
                and subject(finding.text) <= subject(earlier.text)
                and not _doubted(lines, overturned[0], position + 1)
            ):
                # It only says the same again.
                continue
            standing.remove(overturned)
            finding.overturns = [*earlier.overturns, earlier.line]
            if not subject(earlier.text) <= subject(finding.text):
                finding.details["rejected"] = one_line(earlier.text, 200)
        elif standing and position - standing[-1][0] <= _RESPONSE and not _is_explicit(finding):
            # Straight after a choice, people say how they will carry it out.
            continue
        standing.append((position, finding))
    ends = [position for position, _ in standing[1:]] + [len(lines)]
    return [
        _explained(lines, position, finding)
        for (position, finding), end in zip(standing, ends, strict=False)
        if marked(finding.line.text) or not _doubted(lines, position, min(end, position + _REACH))
    ]


def _is_explicit(finding: Finding) -> bool:
    return bool(marked(finding.line.text) or finding.support or speech.DECLARES.search(speech.normal(finding.text)))


def _choice(lines: list[ArchivedMessage], position: int, threaded: bool) -> Finding | None:
    line, after = lines[position], lines[position + 1 : position + 1 + _RESPONSE]
    if text := marked(line.text):
        return Finding(kinds.DECISION, clip(text, _LONGEST), line)
    said = speech.normal(line.text)
    # "Sounds good, let's do it" accepts a choice, and makes none.
    if (
        not subject(speech.ENDORSES.sub("", said))
        or speech.DEFERS.search(said)
        or speech.JOKES.search(speech.sentences(line.text)[-1])
    ):
        return None
    if any(speech.JOKES.search(reply.text.lower()) for reply in after[:2]) and not any(map(_endorses, after)):
        return None
    finding = Finding(kinds.DECISION, clip(line.text.strip(), _LONGEST), line)
    sentences = [
        one for one in speech.sentences(line.text) if not (speech.PROCEDURAL.search(one) or speech.JOKES.search(one))
    ]
    firm = [
        one for one in sentences if not (speech.asks(one) or speech.HEDGES.search(one) or speech.REPORTS.search(one))
    ]
    before = lines[max(position - (_REACH if threaded else _RESPONSE), 0) : position]
    if any(speech.PROCEDURAL.search(speech.normal(one.text)) for one in before[:1]) and not _weighs(before[1:]):
        return None
    picks = _picks(before, line)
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
    if (proposes and not _EITHER.search(line.text)) or (picks and len(firm) == len(sentences) > 0):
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
        and _endorses(after[0])
        and not speech.COMMITS.search(speech.normal(after[0].text))
    ):
        finding.support = (
            []
            if re.search(r"will do|doing it|thank|makes sense", after[0].text.lower())
            else _acceptance(line, after, needs_two=True)
        )
        return finding if finding.support else None
    return None


def _declares(sentence: str, before: list[ArchivedMessage], threaded: bool) -> bool:
    found = speech.DECLARES.search(sentence)
    if found is None:
        return False
    # "X it is" and "X wins" are everyday phrases too, unless X was just mentioned and is all there is before them.
    if re.match(r"it is|wins|won", found[0]):
        named = sentence[: found.start()].rpartition(",")[2]
        weighed = len(named.split()) <= 4 and any(subject(named) & subject(line.text) for line in before)
        return (
            weighed
            and not re.search(r"\b(?:yes|yeah|sure|but|and|what|how|that|if)\b", named)
            and (threaded or _weighs(before))
        )
    return threaded or bool(re.search(r"\b(?:we|let's|decision|decided|final)\b", sentence))


def _weighs(before: Sequence[ArchivedMessage]) -> bool:
    """Whether a choice has been put to the group, or a standing problem raised."""
    said = [speech.normal(line.text) for line in before]
    if any(_EITHER.search(one) or speech.PROPOSES.search(one) or speech.DECLARES.search(one) for one in said):
        return True
    if any(speech.asks(one) and re.search(r"\b(?:which|should|who's|who is|do we|\d)", one) for one in said):
        return True
    # A bare "retention for logs?", or options laid side by side.
    if any(
        re.match(r"(?!wh|how|is|are|can|do|did|any|has)[^.?]{5,60}\?|.*\b(?:options?|alternatives?|quotes|bids)\b", one)
        for one in said[:2]
    ):
        return True
    return len(said) > 1 and re.search(r"\b(?:again|still|keeps?|costing)\b", said[0]) is not None


def _is_about(before: Sequence[ArchivedMessage], line: ArchivedMessage) -> bool:
    said = speech.normal(line.text)
    personal = re.search(r"^(?:\w+[ ,]+)?(?:i|i'll|i'm|you|try|just|use|run)\b", said)
    # "X then", straight after another choice was argued against.
    counters = (
        len(before) > 1 and re.search(r"then\W*$", said) and speech.DECLARES.search(speech.normal(before[-2].text))
    )
    return not personal and bool(counters or any(subject(line.text) & subject(earlier.text) for earlier in before))


def _options(before: Sequence[ArchivedMessage]) -> tuple[ArchivedMessage, tuple[str, str]] | None:
    return next(
        ((line, (found[1], found[2])) for line in reversed(before) if (found := _EITHER.search(line.text))), None
    )


def _picks(before: Sequence[ArchivedMessage], line: ArchivedMessage) -> bool:
    """Whether it names just one side of an earlier "this or that"."""
    options = _options(before)
    return options is not None and sum(bool(subject(side) & subject(line.text)) for side in options[1]) == 1


def _endorses(line: ArchivedMessage) -> bool:
    said = speech.normal(line.text)
    return bool(speech.ENDORSES.search(said)) and not (speech.JOKES.search(said) or _doubts(line))


def _doubts(line: ArchivedMessage) -> bool:
    said = speech.normal(line.text)
    return bool(speech.OBJECTS.search(said) or speech.DEFERS.search(said))


def _acceptance(
    proposal: ArchivedMessage, after: Sequence[ArchivedMessage], *, needs_two: bool
) -> list[ArchivedMessage]:
    """Other people's agreement. A bare "yes" may answer something else, so it must come at once or twice."""
    accepting: list[ArchivedMessage] = []
    for distance, line in enumerate(after):
        said = speech.normal(line.text)
        if speech.PROPOSES.search(said) and not _endorses(line) and not accepting:
            break
        qualified = _doubts(line) or speech.HEDGES.search(said) or said.endswith("?") or re.search(r"\bbut\b", said)
        if line.author_id != proposal.author_id and not qualified and (_endorses(line) or speech.AGREES.search(said)):
            accepting.append(line)
            if _endorses(line) or len(accepting) > 1 or (distance == 0 and not needs_two):
                return accepting
    return []


def _doubted(lines: list[ArchivedMessage], position: int, end: int) -> bool:
    """Whether the last word on a choice, before `end`, is against it."""
    doubted = False
    for distance, line in enumerate(lines[position + 1 : end]):
        if _doubts(line) and (distance < _RESPONSE or subject(line.text) & subject(lines[position].text)):
            doubted = True
        elif doubted and _endorses(line) and line.author_id != lines[position].author_id:
            doubted = False
    return doubted


def _overturned(
    lines: list[ArchivedMessage], standing: list[tuple[int, Finding]], position: int, finding: Finding, threaded: bool
) -> tuple[int, Finding] | None:
    """The earlier choice on the same matter. Choices on different matters both stand."""
    now, said = subject(finding.text), speech.normal(finding.text)
    reverses = re.search(r"change of plan|scratch that|new plan|second thought", said)
    hints = reverses or re.search(r"instead|actually|after all|forget|then\W*$", said)
    for earlier in reversed(standing):
        then = subject(earlier[1].text)
        shared = len(now & then) / max(min(len(now), len(then)), 1)
        if shared >= 0.4 or (hints and shared):
            return earlier
        # With no word in common, it must say that it reverses, follow an objection, or be too bare to stand alone.
        is_bare = len(now) <= (2 if hints else 1)
        follows_doubt = threaded and _doubted(lines, earlier[0], position)
        if position - earlier[0] <= _REACH and (reverses or follows_doubt or (is_bare and (threaded or hints))):
            return earlier
    return None


def _explained(lines: list[ArchivedMessage], position: int, finding: Finding) -> Finding:
    """Adds what was being settled, why, what lost and who agreed, where the conversation says."""
    before, details = lines[max(position - _REACH, 0) : position], finding.details
    agreeing = [line.author for line in finding.support]
    options = _options(before) if _picks(before, finding.line) else None
    if options is not None:
        finding.support.append(options[0])
        details.setdefault("rejected", next(side for side in options[1] if not subject(side) & subject(finding.text)))
    elif rejected := _INSTEAD_OF.search(finding.text):
        details.setdefault("rejected", rejected[1])
    opening = options[0] if options else next(iter(before), None)
    if opening is not None and len(subject(finding.text)) < 4 and (options or position <= _REACH):
        finding.support.append(opening)
        details["about"] = one_line(opening.text, 200)
    reasons = [
        line
        for line in before
        if line not in finding.evidence
        and "?" not in line.text
        and len(line.text.split()) > 3
        and subject(line.text) & (subject(finding.text) | subject(details.get("rejected", "")))
    ]
    if because := _BECAUSE.search(finding.text):
        details["why"] = because[1]
    elif reasons:
        finding.support.append(reasons[-1])
        details["why"] = one_line(reasons[-1].text, 200)
    details["who"] = ", ".join(dict.fromkeys([finding.line.author, *agreeing]))
    return finding


def _experience(line: ArchivedMessage) -> Finding | None:
    """A lesson that is called one, or a failure told as the team's or with its remedy. Not someone's plea for help."""
    if lesson := speech.LESSON.match(line.text):
        return Finding(kinds.LESSON, clip(line.text[lesson.end() :], _LONGEST), line)
    said = speech.normal(line.text)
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
    return Finding(kinds.FAILURE, clip(line.text.strip(), _LONGEST), line)
