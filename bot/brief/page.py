"""A brief as chat, the web page and agents all get it."""

from pydantic import BaseModel, Field

from memory.values.entries import Entry


class Citation(BaseModel):
    id: int = Field(description="`GET /context/{id}` has it whole.")
    kind: str
    author: str
    date: str
    url: str | None

    @classmethod
    def of(cls, entry: Entry) -> "Citation":
        return cls(id=entry.id, kind=entry.kind, author=entry.author, date=f"{entry.said_at:%Y-%m-%d}", url=entry.url)


class BriefLine(BaseModel):
    text: str
    sources: list[Citation]

    @property
    def cited(self) -> str:
        first = self.sources[0]
        return f"{', '.join(f'#{one.id}' for one in self.sources)}; {first.author}, {first.date}"


class BriefPart(BaseModel):
    title: str
    lines: list[BriefLine]


class TopicBrief(BaseModel):
    topic: str
    parts: list[BriefPart] = Field(description="Empty if nothing is known of the topic.")
    notes: list[str] = Field(description="What it left out, and why.")
