"""`boot`, progress files and conversations as Markdown, for an agent to read."""

from collections.abc import Iterable

from memory.agents.layout import SECTIONS
from memory.agents.shapes import Boot, Brief, Passage, Progress

_HEADINGS = {
    "rules": "Rules",
    "tasks": "Unfinished tasks and open questions",
    "handoff": "Latest handoff",
    "plan": "Latest plan",
    "decisions": "Decisions",
    "failures": "Failures: don't retry these",
    "patterns": "Patterns and lessons",
    "feedback": "Feedback",
}


def _bullet(text: str) -> str:
    """Indented, so that no stored line can pose as a heading."""
    return "- " + "\n  ".join(text.splitlines())


def section(heading: str, items: Iterable[Brief]) -> list[str]:
    lines = []
    for item in items:
        about = [
            f"#{item.id}",
            item.feature_name,
            item.author,
            item.date,
            "inferred" if item.inferred else None,
            item.url,
        ]
        lines.append(_bullet("\n".join([f"{item.text} ({', '.join(filter(None, about))})", *item.caveats])))
    return [f"\n## {heading}", *lines] if lines else []


def of_boot(boot: Boot) -> str:
    lines = [f"# Team memory: {boot.feature_name or 'all topics'}"]
    for name, context_types in SECTIONS.items():
        lines += section(_HEADINGS[name], (item for item in boot.items if item.context_type in context_types))
    if boot.left_out:
        counts = ", ".join(f"{name} ({count})" for name, count in boot.left_out.items())
        lines.append(f"\nLeft out for lack of room: {counts}. Search for them, or raise the budget.")
    elif not boot.items:
        lines.append(
            "\nNo rules, tasks, handoffs, plans, decisions or failures are saved. Facts are found by searching."
        )
    return "\n".join(lines)


def of_passage(passage: Passage) -> str:
    lines = []
    for one in passage.entries:
        about = one.context_data.get("title") or f"{one.author}, {one.said_at:%Y-%m-%d %H:%M} UTC"
        lines.append(
            _bullet("\n".join([f"#{one.id} {' '.join(about.split())}: {one.context_data['content']}", *one.caveats]))
        )
    end = passage.skipped + len(lines)
    if passage.total and not lines:
        return f"It has only {passage.total}. Pass skip=0."
    if len(lines) < passage.total:
        more = f"skip={end} for more, or skip=0" if end < passage.total else "skip=0 for the beginning"
        lines.append(f"\nThose are {passage.skipped + 1} to {end} of {passage.total}. Pass {more}.")
    return "\n".join(lines) or "No conversation is archived around that."


def of_progress(progress: Progress) -> str:
    lines = [f"# Progress: {progress.feature}", ""]
    lines += [
        _bullet(f"Stage: {progress.stage or 'not given'}"),
        _bullet(f"Last success: {progress.last_success or 'not given'}"),
    ]
    if progress.open_questions:
        lines += ["\n## Open questions", *map(_bullet, progress.open_questions)]
    return "\n".join(lines)
