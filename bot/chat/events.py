"""What the inbox holds: things that happened on a platform, and work that follows from them."""

from datetime import datetime
from typing import Annotated, Literal
from uuid import UUID

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, PlainSerializer, TypeAdapter

from memory.text.masking import mask
from memory.text.strings import storable
from memory.values.entries import Role
from memory.values.records import PlaceKind, Ref

# How an adapter writes a mention of the bot, whatever the app has been named.
BOT_MENTION = "@Teamlore"
# The reaction that saves a message.
SAVING_EMOJI = "🧠"
# Masked as an event is made, so that no prompt holds a secret, and as it is stored, since a copy is not validated.
Text = Annotated[str, AfterValidator(storable), AfterValidator(mask), PlainSerializer(mask)]


class Frozen(BaseModel):
    model_config = ConfigDict(frozen=True, defer_build=True)


class Mention(Frozen):
    kind: Literal["person", "place"]
    id: str
    # How it reads in the text.
    label: Text


class Attachment(Frozen):
    """Something that a message shows besides its own text. It holds no tags."""

    # `forward`, `quote` and `linked` repeat another message: one that was passed on, one that is replied to, and
    # one whose link was pasted. A `preview` is of a web page.
    kind: Literal["subject", "table", "snippet", "poll", "card", "email", "preview", "forward", "quote", "linked"]
    text: Text = ""
    title: Text | None = None
    url: Text | None = None
    # Whose words they are, if not the message's author's.
    author_name: Text | None = None
    author: Ref | None = None
    from_bot: bool = False
    # Where and when a repeated message was said, as far as the platform tells.
    place: Ref | None = None
    message_id: str | None = None
    said_at: datetime | None = None

    @property
    def has_words(self) -> bool:
        return bool(self.text.strip() or self.title)

    @property
    def repeats_a_message(self) -> bool:
        return self.kind in ("forward", "quote", "linked")


class File(Frozen):
    # The same wherever and however the file is reported.
    id: str
    name: Text
    media_type: str | None = None
    size: int | None = None
    # Where a person opens it.
    url: Text | None = None
    # Where its bytes are, if the platform says. It is not to be trusted, and may hold a credential.
    download_url: str | None = None
    # A `canvas` has no bytes. A `stub` must be asked about first. An `external` file is another service's.
    form: Literal["upload", "canvas", "stub", "external"] = "upload"


class Reaction(Frozen):
    # The emoji itself, or `:name:` for a team's own.
    emoji: Text
    person: Ref


class Message(Frozen):
    place: Ref
    place_kind: PlaceKind = "channel"
    # For when the platform can't be asked.
    place_name: Text | None = None
    id: str
    # The thread's first message. None for that message itself.
    thread_id: str | None = None
    author: Ref
    author_name: Text | None = None
    text: Text
    mentions: tuple[Mention, ...] = ()
    attachments: tuple[Attachment, ...] = ()
    files: tuple[File, ...] = ()
    # As history and exports give them. Live, each is an event of its own.
    reactions: tuple[Reaction, ...] = ()
    said_at: datetime
    edited_at: datetime | None = None
    # The author's, if the platform sends it along.
    timezone: str | None = None
    url: str | None = None
    to_bot: bool = False
    from_bot: bool = False
    # A slash command or a click: nobody else saw it, and it has no thread of its own.
    unseen: bool = False
    # Whether a reply can be shown to the author alone.
    private_route: bool = False
    # Whatever else the adapter needs in order to reply.
    route: dict[str, str] = Field(default_factory=dict)

    @property
    def size(self) -> int:
        return len(self.text) + sum(len(one.text) for one in self.attachments)

    @property
    def thread(self) -> str:
        return self.thread_id or self.id

    def reduced_to(self, text: str) -> "Message":
        """Who, where and when, with only these words."""
        return self.model_copy(update={"text": text, "mentions": (), "attachments": (), "files": (), "reactions": ()})

    @property
    def role(self) -> Role:
        if self.from_bot:
            return "bot"
        # A question is not searched, but what someone hands the bot along with one must be.
        hands_over = any(one.kind not in ("quote", "linked", "preview", "subject") for one in self.attachments)
        return "question" if self.to_bot and not hands_over else "chat"


class Said(Frozen):
    type: Literal["said"] = "said"
    message: Message
    # It was found by catching up, too long after it was said for an answer to be of use.
    late: bool = False
    # It is stored already, and an edit has since addressed it to the bot.
    by_edit: bool = False


class Edited(Frozen):
    type: Literal["edited"] = "edited"
    message: Message
    undeleted: bool = False


class Redrawn(Frozen):
    """A message's attachments or files have changed and its text hasn't, as when a link's preview arrives."""

    type: Literal["redrawn"] = "redrawn"
    message: Message
    at: datetime
    # It no longer shows something that it did.
    shrank: bool = False


class Reacted(Frozen):
    type: Literal["reacted"] = "reacted"
    place: Ref
    message_id: str
    reaction: Reaction
    at: datetime
    removed: bool = False


class ReadFile(Frozen):
    """A file that was shared in a message is due to be fetched and read."""

    type: Literal["read_file"] = "read_file"
    place: Ref
    message_id: str
    file: File
    shared_by: Ref
    at: datetime
    # It is from history, so nobody is waiting for it.
    late: bool = False


class FileDeleted(Frozen):
    type: Literal["file_deleted"] = "file_deleted"
    place: Ref
    message_id: str
    file_id: str


class Deleted(Frozen):
    type: Literal["deleted"] = "deleted"
    place: Ref
    message_id: str
    thread_id: str | None = None
    # Given by a platform on which a deletion can be taken back.
    at: datetime | None = None


class Clicked(Frozen):
    """`message` is the click itself: who, where, how to reply, and what they typed in its form."""

    type: Literal["clicked"] = "clicked"
    message: Message
    action: str
    arguments: tuple[int, ...] = ()
    # The button was on a status page, which is then drawn again.
    on_status_page: bool = False


class Kept(Frozen):
    """Someone chose "Remember this" on `target`, or pinned it."""

    type: Literal["kept"] = "kept"
    message: Message
    target: Message
    # A pin is not addressed to the bot, so one that can't be saved is passed over in silence.
    pinned: bool = False


class Pointed(Frozen):
    """Someone gave a message the reaction that saves it. That doesn't bring the message's text."""

    type: Literal["pointed"] = "pointed"
    message: Message
    target_id: str


class Invited(Frozen):
    type: Literal["invited"] = "invited"
    place: Ref
    place_kind: PlaceKind = "channel"
    at: datetime
    route: dict[str, str] = Field(default_factory=dict)


class PlaceDeleted(Frozen):
    type: Literal["place_deleted"] = "place_deleted"
    place: Ref
    at: datetime


class ReadBack(Frozen):
    """One page of a place's history, or of a thread in it, is due to be archived."""

    type: Literal["read_back"] = "read_back"
    place: Ref
    since: datetime
    until: datetime
    thread_id: str | None = None
    cursor: str | None = None


class CatchUp(Frozen):
    """One page of a place's top level, or of a thread in it, is due to be compared with the store."""

    type: Literal["catch_up"] = "catch_up"
    place: Ref
    # A thread that began after `earliest` is looked at, and so is every message from `since` to `until`.
    earliest: datetime
    since: datetime
    until: datetime
    # From then on, what is not in the store is handled as if it had just arrived.
    missed_since: datetime
    # The bot was invited meanwhile.
    is_new: bool = False
    step: int = 0
    thread_id: str | None = None
    cursor: str | None = None
    # The ids on this listing's earlier pages, and the threads that come next.
    seen: tuple[str, ...] = ()
    threads: tuple[str, ...] = ()
    # Threads that are read before those. Until they have been, what was missed is held.
    lively: tuple[str, ...] = ()
    holds: bool = True
    # Missed messages that may pause or resume the place.
    switches: tuple[Said, ...] = ()
    is_read: bool = False


class Reread(Frozen):
    """What is new in a place is due to be read for decisions and the like."""

    type: Literal["reread"] = "reread"
    place: Ref
    # A thread to read as well, even if none of its messages is marked as due.
    thread_id: str | None = None
    # What made it due.
    after: str = ""


class Proposed(Frozen):
    """A message is due to be compared with what has failed before."""

    type: Literal["proposed"] = "proposed"
    # Without its tags and attachments.
    message: Message


class Compare(Frozen):
    """Items that were just saved are due to be compared with the others."""

    type: Literal["compare"] = "compare"
    place: Ref
    item_ids: tuple[int, ...]
    # Tells it from the same items' other saves.
    after: str
    # What saved them, without its words. A conflict is asked about in reply to it.
    saved_by: Message | None = None


class Learn(Frozen):
    """The next stretch of a place's archive is due to be read."""

    type: Literal["learn"] = "learn"
    place: Ref
    # Of the click that started it.
    run: str
    thread_id: str | None = None
    # It has got as far as this time and entry.
    since: datetime
    after_id: int = 0
    # People's messages: in all, read so far, and passed over since the model's answer was of no use.
    total: int
    read: int = 0
    skipped: int = 0
    found: tuple[int, ...] = ()
    # Why it is waiting, in words that complete "The language model …".
    held_up: str = ""


class Scheduled(Frozen):
    """A schedule's time has come."""

    type: Literal["scheduled"] = "scheduled"
    place: Ref
    schedule_id: int
    at: datetime


class Remind(Frozen):
    """Someone is due to be reminded of a task or a handoff. `place` is where they are known."""

    type: Literal["remind"] = "remind"
    place: Ref
    person: Ref
    item_id: int
    due_at: datetime


class Looked(Frozen):
    """Someone opened a page that shows their status, such as Slack's Home tab."""

    type: Literal["looked"] = "looked"
    message: Message


class Post(Frozen):
    type: Literal["post"] = "post"
    place: Ref
    reply_id: UUID
    thread_id: str | None = None


FromPerson = Said | Edited | Redrawn | Clicked | Kept | Pointed | Looked | Proposed
Event = (
    FromPerson
    | Deleted
    | Reacted
    | ReadFile
    | FileDeleted
    | Invited
    | PlaceDeleted
    | ReadBack
    | CatchUp
    | Reread
    | Compare
    | Learn
    | Scheduled
    | Remind
    | Post
)
EVENTS: TypeAdapter[Event] = TypeAdapter(
    Annotated[Event, Field(discriminator="type")], config=ConfigDict(defer_build=True)
)


def place_of(event: Event) -> Ref:
    return event.message.place if isinstance(event, FromPerson) else event.place


def author_of(event: Event) -> Ref | None:
    """Whose words it holds."""
    message = spoken(event)
    return message.author if message else event.shared_by if isinstance(event, ReadFile) else None


def spoken(event: Event) -> Message | None:
    """The message whose words it holds."""
    return event.target if isinstance(event, Kept) else event.message if isinstance(event, FromPerson) else None
