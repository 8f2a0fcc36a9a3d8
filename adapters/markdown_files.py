"""Markdown that leaves Teamlore as a file, in which stored text stays text."""

import re

from bot.brief.page import TopicBrief


def literal(text: str) -> str:
    return re.sub(r"[\\`*_\[\]<>#|~&@]|^[-+=]|(?<=^\d)[.)]|:(?=//)", r"\\\g<0>", " ".join(text.split()))


def source_link(url: str | None) -> list[str]:
    return [f"[source](<{url}>)"] if re.fullmatch(r"https?://[^\s<>]+", url or "") else []


def of_brief(brief: TopicBrief) -> str:
    lines = [f"# Brief: {literal(brief.topic)}"]
    for part in brief.parts:
        lines += ["", f"## {part.title}", ""]
        for line in part.lines:
            first = line.sources[0]
            about = [
                *(f"#{one.id}" for one in line.sources),
                literal(first.author),
                first.date,
                *source_link(first.url),
            ]
            lines.append(f"- {literal(line.text)} ({', '.join(about)})")
    notes = brief.notes if brief.parts else ["Nothing is known of this topic, among what you may see.", *brief.notes]
    return "\n".join([*lines, *(f"\n{literal(note)}" for note in notes)]) + "\n"
