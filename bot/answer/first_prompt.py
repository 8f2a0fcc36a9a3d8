"""Fits what was recalled into the first prompt, which should be enough for most questions."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from bot.answer.filling import LEADING_LINES, LONGEST_LINE, add_found, add_hits, add_talk, history, is_anothers_rule
from bot.answer.recall import Recalled
from bot.answer.scope import NO_SUCH_CHANNEL
from bot.llm import prompts
from bot.llm.sheet import Sheet
from bot.turn.evidence import Listing, Past
from bot.turn.turn import Turn
from memory.values import kinds
from memory.values.entries import ArchivedMessage, Entry, Hit, Item
from memory.views import budget

# In tokens: of one line among many.
_SHORT_LINE = 120
_FAINT_ITEMS = 8


@dataclass
class FirstPrompt:
    rules: Sheet
    memory: Sheet
    thread: Sheet
    thread_title: str = "THREAD"
    coverage: list[str] = field(default_factory=list)
    # For the reply, if the model looks no further.
    left_out: list[str] = field(default_factory=list)
    question: str = ""

    @property
    def text(self) -> str:
        parts = [prompts.titled("RULES", self.rules.render())]
        if self.coverage:
            parts.append(prompts.titled("COVERAGE", self.coverage))
        parts.append(prompts.titled("MEMORY", self.memory.render()))
        return "\n\n".join([*parts, prompts.titled(self.thread_title, self.thread.render_as_one()), self.question])


def fit(turn: Turn, question: str, recalled: Recalled, tokens: int) -> FirstPrompt:
    """Rules and what is at hand come first, then the conversation's end, what the question names, and what matches."""
    zone, most = turn.zone, tokens // 4
    asked: dict[str, object] = {"author": turn.person.name, "date": f"{turn.now:%a %Y-%m-%d %H:%M}"}
    if turn.place.name:
        asked["channel"] = f"#{turn.place.name}"
    asked["text"] = text = budget.shorten(question, tokens // 2)
    prompt = FirstPrompt(Sheet(tokens - budget.tokens(text), zone), Sheet(0, zone), Sheet(0, zone))
    prompt.question, memory = prompts.section("QUESTION", [asked]), prompt.memory
    for rule in recalled.rules:
        prompt.rules.add(rule, tokens // 2)
    memory.left, memory.elsewhere = prompt.rules.left, [prompt.rules, prompt.thread]
    memory.skip(turn.place.id, turn.message.id)
    for item in recalled.at_hand:
        memory.add(item, most, notes=history(item, recalled.pasts, zone))
    older = _add_thread(prompt, recalled.setting.thread.lines, memory.left * 2 // 5, most)
    for entry in recalled.setting.cited:
        memory.add(entry, LONGEST_LINE, notes=history(entry, recalled.pasts, zone), spare=memory.left * 2 // 3)
    if recalled.scope.lacks_place:
        prompt.coverage.append(NO_SUCH_CHANNEL)
    if recalled.listed is not None:
        _add_list(prompt, recalled, recalled.listed)
    _add_items(memory, recalled.found.hits, recalled.pasts, most)
    _add_files(memory, recalled, most)
    if recalled.ordered is not None:
        _add_in_order(prompt, recalled, recalled.ordered)
    _add_above(prompt, recalled)
    add_found(memory, recalled.found, recalled.pasts)
    if _add_thread(prompt, older, memory.left, most):
        prompt.thread_title = "THREAD (older messages left out)"
    return prompt


def _add_thread(prompt: FirstPrompt, lines: Sequence[ArchivedMessage], room: int, most: int) -> list[ArchivedMessage]:
    """From its end. Returns the older lines that found no room."""
    prompt.thread.left = room
    count = prompt.thread.add_in_turn(reversed(lines), most)
    prompt.memory.left -= room - prompt.thread.left
    return list(lines[: len(lines) - count])


def _add_above(prompt: FirstPrompt, recalled: Recalled) -> None:
    if above := recalled.setting.above:
        add_hits(prompt.memory, recalled.found, LEADING_LINES)
        prompt.memory.link(above)
        prompt.memory.add_in_turn(reversed(above), _SHORT_LINE, spare=prompt.memory.left * 2 // 3)
        if ids := " ".join(f"#{line.id}" for line in above if line in prompt.memory):
            prompt.coverage.append(f"Said here just before the question, and perhaps unrelated: {ids}.")


def _add_list(prompt: FirstPrompt, recalled: Recalled, listing: Listing[Entry]) -> None:
    memory, scope, shown = prompt.memory, recalled.scope, 0
    spare = memory.left * 2 // 3 if scope.subject else memory.left // 5
    for entry in listing.entries:
        if not memory.add(entry, _SHORT_LINE, notes=history(entry, recalled.pasts, memory.zone), spare=spare):
            break
        shown += 1
    kind = kinds.name(scope.reading.kind or "")
    state = f"{scope.reading.state} " if scope.reading.kind in kinds.TO_DO else ""
    prompt.coverage.append(
        f"Saved {state}{kind}s{_named(recalled)}: {_share(shown, listing.total)}. Others may be in chat, unsaved."
    )
    if shown < listing.total and not scope.subject:
        prompt.left_out.append(f"That covers the latest {shown} of {listing.total} {kind}s. /recall finds the others.")


def _add_in_order(prompt: FirstPrompt, recalled: Recalled, listing: Listing[ArchivedMessage]) -> None:
    """If the question is about something in particular, a part of the talk is worth less than what matches."""
    memory, scope = prompt.memory, recalled.scope
    if not scope.person.name:
        memory.link(listing.entries[::-1])
    if scope.subject or scope.reading.kind:
        add_hits(memory, recalled.found, LEADING_LINES)
    spare = memory.left // 4 if scope.subject or scope.lists_by_owner else memory.left // 10
    trial = memory.copy()
    shown = add_talk(trial, listing.entries, spare)
    if shown < listing.total and (scope.subject or scope.lists_by_owner):
        return
    add_talk(memory, listing.entries, spare)
    lately = " of the last 30 days" if not (scope.place or scope.reading.period) else ""
    prompt.coverage.append(f"Messages{_named(recalled)}{lately}: {_share(shown, listing.total)}.")
    if shown < listing.total:
        prompt.left_out.append(
            f"I read the latest {shown} of {listing.total:,} messages in order, and searched the rest."
        )


def _named(recalled: Recalled) -> str:
    scope, parts = recalled.scope, []
    if scope.person.name:
        parts.append(f" of {prompts.quoted(scope.person.name)}")
    if scope.place:
        parts.append(f" in {prompts.quoted(f'#{scope.place.name}') if scope.place.name else 'this chat'}")
    if period := scope.reading.period:
        parts.append(f" from {period.start:%Y-%m-%d %H:%M} until {period.end:%Y-%m-%d %H:%M}")
    return "".join(parts)


def _share(shown: int, total: int) -> str:
    if not total:
        return "there are none"
    return f"all {total} are in MEMORY" if shown == total else f"only the latest {shown} of {total} are in MEMORY"


def _add_files(memory: Sheet, recalled: Recalled, most: int) -> None:
    """A file at hand is what "this" means, so it gets up to half of what is left: what matches, then its beginning."""
    keys, spare = {part.key for part in recalled.setting.shared}, memory.left // 2
    for part in (*(hit.entry for hit in recalled.found.hits if hit.entry.key in keys), *recalled.setting.shared):
        memory.add(part, most, spare=spare)


def _add_items(sheet: Sheet, hits: Sequence[Hit], pasts: Mapping[int, Past], most: int) -> None:
    """Those that match, and the best few others whatever their score: a preference seldom shares a word with a task."""
    items = [hit for hit in hits if isinstance(hit.entry, Item) and not is_anothers_rule(hit)]
    for chosen, longest, share in (
        ([hit for hit in items if hit.is_a_leading_item], most, 2),
        ([hit for hit in items if not hit.is_a_leading_item][:_FAINT_ITEMS], _SHORT_LINE, 6),
    ):
        spare = sheet.left - max(sheet.left // share, min(sheet.left, longest))
        for hit in chosen:
            sheet.add(hit.entry, longest, notes=history(hit.entry, pasts, sheet.zone), passage=hit.passage, spare=spare)
