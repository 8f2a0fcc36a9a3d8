"""Every table, declared once. A test holds the migrations to this. The triggers that count words are in 0001."""

from typing import Any

from pgvector.sqlalchemy import HALFVEC
from sqlalchemy import (
    BigInteger,
    Boolean,
    CheckConstraint,
    Column,
    Date,
    DateTime,
    ForeignKey,
    Identity,
    Index,
    Integer,
    MetaData,
    PrimaryKeyConstraint,
    SmallInteger,
    Table,
    Text,
    UniqueConstraint,
    Uuid,
    false,
    func,
    literal,
    true,
)
from sqlalchemy.dialects.postgresql import ARRAY, JSONB

METADATA = MetaData()
MOMENT = DateTime(timezone=True)
# Unlike now(), it moves on within a transaction.
CLOCK = func.clock_timestamp(type_=MOMENT)


def _required(name: str, *definition: Any, default: Any = None, **options: Any) -> Column[Any]:
    return Column(name, *definition, nullable=False, server_default=default, **options)


def _id(size: Any, *, always: bool = False) -> Column[Any]:
    """An id that is not `always` generated can be given by a restore."""
    return Column("id", size, Identity(always=always), primary_key=True)


def _part_of(column: str) -> ForeignKey:
    return ForeignKey(column, ondelete="CASCADE")


def _platform_id() -> list[Column[Any]]:
    return [_required(name, Text) for name in ("platform", "tenant", "external_id")]


def _freshness() -> list[Column[Any]]:
    """When the platform was last asked, and when it last announced a change. What was read before then is stale."""
    return [Column("checked_at", MOMENT), _required("changed_at", MOMENT, default="-infinity")]


def _authorship() -> list[Column[Any]]:
    return [
        _required("author_id", Integer, ForeignKey("people.id")),
        _required("said_at", MOMENT),
        _required("stored_at", MOMENT, default=CLOCK),
        Column("source_place_id", Integer, ForeignKey("places.id")),
        Column("message_id", Text),
        # The thread's first message. Null for that message itself.
        Column("thread_id", Text),
        Column("url", Text),
    ]


# Workspaces that a server has connected to. An export can't make their channels public.
TENANTS = Table(
    "tenants",
    METADATA,
    Column("platform", Text, primary_key=True),
    Column("tenant", Text, primary_key=True),
    _required("bot_ids", ARRAY(Text)),
    Column("listed_at", MOMENT),
)

PLACES = Table(
    "places",
    METADATA,
    _id(Integer),
    *_platform_id(),
    _required("kind", Text, default="channel"),
    Column("name", Text),
    Column("topic", Text),
    # The circle that may read it. Null if it is private.
    Column("open_to", Text),
    _required("removed", Boolean, default=false()),
    _required("paused", Boolean, default=false()),
    _required("warnings", Boolean, default=true()),
    _required("introduced", Boolean, default=false()),
    # The bot is known to have been a member, as it never was of a channel that was only imported.
    _required("joined", Boolean, default=false()),
    Column("opened_at", MOMENT),
    # Whether it is shared with another organisation, if the platform has said.
    Column("shared", Boolean),
    _required("details", JSONB, default="{}"),
    # Whether only full members can see it, as of `checked_at`.
    _required("members_only", Boolean, default=false()),
    *_freshness(),
    UniqueConstraint("platform", "tenant", "external_id"),
)

# When a server last knew that it was hearing a platform's events, and since when it has without a break.
LISTENERS = Table(
    "listeners",
    METADATA,
    Column("platform", Text, primary_key=True),
    _required("since", MOMENT),
    _required("heard_at", MOMENT),
    # Of the latest break, start or lost connection.
    Column("missed_since", MOMENT),
    Column("resumed_at", MOMENT),
)

# Places whose history is to be compared with the store, up to `until`.
CATCH_UPS = Table(
    "catch_ups",
    METADATA,
    Column("place_id", Integer, _part_of("places.id"), primary_key=True),
    _required("missed_since", MOMENT),
    _required("until", MOMENT),
    # The bot was invited meanwhile.
    _required("is_new", Boolean),
    # The `until` that is under way.
    Column("started", MOMENT),
)

# A platform's long lists, which are read a page at a time: the pass under way, and the last one that was completed.
LISTINGS = Table(
    "listings",
    METADATA,
    *(Column(name, Text, primary_key=True) for name in ("platform", "tenant", "name")),
    Column("cursor", Text),
    Column("started_at", MOMENT),
    _required("pages", Integer, default=literal(0)),
    _required("seen", ARRAY(Text), default="{}"),
    # When that pass had started, since it says nothing of what changed later.
    Column("completed_at", MOMENT),
    _required("last_pages", Integer, default=literal(0)),
)

# The platform's ids of a place's members, as read at `read_at` and changed by events since. Void without `read_at`.
ROSTERS = Table(
    "rosters",
    METADATA,
    Column("place_id", Integer, _part_of("places.id"), primary_key=True),
    _required("members", ARRAY(Text), default="{}"),
    Column("read_at", MOMENT),
    _required("changed_at", MOMENT, default="-infinity"),
    Column("tried_at", MOMENT),
    # The time of the latest event, by the platform's clock.
    Column("moved_at", MOMENT),
    Index("rosters_members", "members", postgresql_using="gin"),
)

# Times from which a place keeps nothing. A pause that goes on has no end, and an erasure has no start.
GAPS = Table(
    "gaps",
    METADATA,
    _required("place_id", Integer, _part_of("places.id")),
    Column("starts", MOMENT),
    Column("ends", MOMENT),
    Index("gaps_place", "place_id"),
)

# Ids that a place had before its platform renumbered it.
FORMER_IDS = Table(
    "former_ids",
    METADATA,
    *_platform_id(),
    _required("place_id", Integer, _part_of("places.id")),
    PrimaryKeyConstraint("platform", "tenant", "external_id"),
)

PEOPLE = Table(
    "people",
    METADATA,
    _id(Integer),
    *_platform_id(),
    _required("name", Text),
    _required("status", Text, default="guest"),
    _required("admin", Boolean, default=false()),
    Column("timezone", Text),
    # All that they wrote until then was erased.
    Column("erased_at", MOMENT),
    *_freshness(),
    # What else they go by: a user name, a display name, the first part of an e-mail address.
    _required("handles", ARRAY(Text), default="{}"),
    # When the platform gave that name. Nothing older changes it.
    Column("named_at", MOMENT),
    # The index may still have what they wrote under an earlier name.
    _required("renamed", Boolean, default=false()),
    # Whether they want reminders.
    _required("reminded", Boolean, default=true()),
    UniqueConstraint("platform", "tenant", "external_id"),
    Index("people_renamed", "id", postgresql_where="renamed"),
)

# Whether someone is in a team or chat, for a platform that can only be asked about one at a time.
MEMBERSHIPS = Table(
    "memberships",
    METADATA,
    Column("person_id", Integer, _part_of("people.id"), primary_key=True),
    Column("place_id", Integer, _part_of("places.id"), primary_key=True),
    _required("present", Boolean),
    _required("checked_at", MOMENT),
)

# One to a person. `place_id` is where it was asked for, through which their membership is checked.
API_KEYS = Table(
    "api_keys",
    METADATA,
    Column("person_id", Integer, ForeignKey("people.id"), primary_key=True),
    _required("place_id", Integer, ForeignKey("places.id")),
    _required("digest", Text, unique=True),
    _required("made_at", MOMENT, default=CLOCK),
)

# Sign-in links, and the sessions that they start.
WEB_TOKENS = Table(
    "web_tokens",
    METADATA,
    Column("digest", Text, primary_key=True),
    _required("kind", Text),
    _required("person_id", Integer, _part_of("people.id")),
    _required("place_id", Integer, _part_of("places.id")),
    _required("expires_at", MOMENT),
)

MODEL_CALLS = Table(
    "model_calls",
    METADATA,
    _required("person_id", Integer, _part_of("people.id")),
    _required("at", MOMENT),
    Index("model_calls_person", "person_id"),
)

MODEL_TOKENS = Table("model_tokens", METADATA, Column("day", Date, primary_key=True), _required("tokens", BigInteger))

# All that can be recalled. An item's row repeats its current version, so that a search needs one table.
ENTRIES = Table(
    "entries",
    METADATA,
    _id(BigInteger),
    _required("tier", Text),
    _required("place_id", Integer, ForeignKey("places.id")),
    _required("feature_name", Text),
    _required("context_type", Text),
    _required("context_key", Text),
    Column("version_id", BigInteger),
    _required("text", Text),
    _required("importance", SmallInteger, default=literal(1)),
    *_authorship(),
    Column("role", Text),
    Column("forgotten_at", MOMENT),
    # When a person closed a task or question, or accepted a handoff.
    Column("closed_at", MOMENT),
    # When some of its text was last erased or rewritten.
    Column("purged_at", MOMENT),
    # A document has a row for each of its parts, under one `context_key`. This says which part, and of what.
    Column("document", JSONB),
    # A message that was archived when only its own text was read. Reading it again fills in the rest.
    _required("is_partial", Boolean, default=false()),
    CheckConstraint("tier IN ('item', 'document', 'message')"),
    Index("entries_time", "place_id", "said_at"),
)
IS_ITEM, IS_DOCUMENT, IS_MESSAGE = (ENTRIES.c.tier == tier for tier in ("item", "document", "message"))
PART_POSITION = ENTRIES.c.document["position"].as_integer()
_entry = ENTRIES.c
ADDRESS = _entry.place_id, _entry.feature_name, _entry.context_type, _entry.context_key
Index(
    "entries_address",
    *_entry["place_id", "context_type", "feature_name", "context_key"],
    unique=True,
    postgresql_where=IS_ITEM,
)
Index("entries_key", func.lower(_entry.context_key), postgresql_where=IS_ITEM)
Index("entries_kind", _entry.context_type, _entry.said_at, postgresql_where=IS_ITEM)
Index("entries_document", _entry.context_key, postgresql_where=IS_DOCUMENT)
Index("entries_shared", _entry.place_id, _entry.message_id, postgresql_where=IS_DOCUMENT)
Index("entries_message", _entry.place_id, _entry.message_id, unique=True, postgresql_where=IS_MESSAGE)
Index(
    "entries_thread",
    *(_entry.place_id, func.coalesce(_entry.thread_id, ""), _entry.said_at, _entry.id),
    postgresql_where=IS_MESSAGE,
)

VERSIONS = Table(
    "versions",
    METADATA,
    _id(BigInteger),
    _required("item_id", BigInteger, _part_of("entries.id")),
    # JSON kept as text, because jsonb would reorder it.
    _required("context_data", Text),
    _required("importance", SmallInteger),
    *_authorship(),
    _required("method", Text),
    # The version that this one publishes organisation-wide.
    Column("copy_of", BigInteger, ForeignKey("versions.id")),
    _required("undone", Boolean, default=false()),
    # When someone last said that it is still true.
    Column("confirmed_at", MOMENT),
    # A correction repeats the date, author and source of the statement that it corrects, and goes when that goes.
    Column("corrects", BigInteger, ForeignKey("versions.id")),
    Column("corrected_by", Integer, ForeignKey("people.id")),
    # When a task is due or anything else runs out, and the time zone in which that was said.
    Column("deadline", MOMENT),
    Column("deadline_zone", Text),
    CheckConstraint("importance BETWEEN 1 AND 5"),
    Index("versions_item", "item_id"),
    Index("versions_message", "source_place_id", "message_id"),
)
Index(
    "versions_thread", *VERSIONS.c["source_place_id", "thread_id"], postgresql_where=VERSIONS.c.thread_id.is_not(None)
)
Index("versions_corrections", VERSIONS.c.corrects, postgresql_where=VERSIONS.c.corrects.is_not(None))
Index("versions_copy", VERSIONS.c.copy_of, postgresql_where=VERSIONS.c.copy_of.is_not(None))

# How items at two addresses bear on each other. Bound to versions, so that saying the old one anew frees it.
# The new one `replaces`, `publishes` or `absorbs` (a repeated failure) the old, which hides it. Or it
# `contradicts` it, until someone says that it replaces it or that it `coexists`.
LINKS = Table(
    "links",
    METADATA,
    _required("new_id", BigInteger, _part_of("entries.id")),
    _required("new_version_id", BigInteger, _part_of("versions.id")),
    _required("old_version_id", BigInteger, _part_of("versions.id")),
    _required("relation", Text),
    PrimaryKeyConstraint("old_version_id", "new_id"),
    Index("links_new", "new_id"),
    Index("links_new_version", "new_version_id"),
)

# What an answer or a version was made from, flattened: it includes what those were made from.
ORIGINS = Table(
    "origins",
    METADATA,
    _required("entry_id", BigInteger, _part_of("entries.id")),
    Column("version_id", BigInteger, _part_of("versions.id")),
    _required("place_id", Integer, ForeignKey("places.id")),
    Column("item_id", BigInteger, ForeignKey("entries.id", deferrable=True, initially="DEFERRED")),
    Column("message_id", Text),
    # The message's, so that their words can be erased even where the message is not archived.
    Column("author_id", Integer),
    Index("origins_entry", "entry_id"),
)
Index("origins_version", ORIGINS.c.version_id, postgresql_where=ORIGINS.c.version_id.is_not(None))
Index("origins_item", ORIGINS.c.item_id, postgresql_where=ORIGINS.c.item_id.is_not(None))
Index("origins_message", ORIGINS.c.place_id, ORIGINS.c.message_id, postgresql_where=ORIGINS.c.message_id.is_not(None))

# Another message's words that an archived message or a version repeats, so that they go when that message does.
QUOTATIONS = Table(
    "quotations",
    METADATA,
    _required("entry_id", BigInteger, _part_of("entries.id")),
    Column("version_id", BigInteger, _part_of("versions.id")),
    # Of the paragraph that holds them.
    _required("digest", Text),
    # The repeated message's, as far as they are known.
    Column("place_id", Integer, ForeignKey("places.id")),
    Column("message_id", Text),
    Column("author_id", Integer, ForeignKey("people.id")),
    Index("quotations_entry", "entry_id"),
    Index("quotations_version", "version_id"),
    Index("quotations_message", "place_id", "message_id"),
)

# By the message's id, since a reaction can be handled before its message is.
REACTIONS = Table(
    "reactions",
    METADATA,
    Column("place_id", Integer, _part_of("places.id"), primary_key=True),
    Column("message_id", Text, primary_key=True),
    Column("emoji", Text, primary_key=True),
    Column("person_id", Integer, ForeignKey("people.id"), primary_key=True),
    _required("at", MOMENT),
)

# How a question to the bot fared, in one person's eyes.
FEEDBACK = Table(
    "feedback",
    METADATA,
    Column("entry_id", BigInteger, _part_of("entries.id"), primary_key=True),
    Column("person_id", Integer, ForeignKey("people.id"), primary_key=True),
    _required("verdict", Text),
)

# What was erased or edited, without its text. `subject` is a message's id, or a digest of an address.
TOMBSTONES = Table(
    "tombstones",
    METADATA,
    _required("place_id", Integer, ForeignKey("places.id")),
    _required("kind", Text),
    _required("subject", Text),
    _required("at", MOMENT),
    _required("stored_at", MOMENT, default=CLOCK),
    PrimaryKeyConstraint("place_id", "subject", "kind"),
)

# Who changed what. It holds no text, and outlives the item.
CHANGES = Table(
    "changes",
    METADATA,
    _id(BigInteger),
    _required("at", MOMENT, default=CLOCK),
    Column("person_id", Integer, ForeignKey("people.id")),
    _required("action", Text),
    _required("place_id", Integer, ForeignKey("places.id")),
    Column("item_id", BigInteger),
    Index("changes_item", "item_id"),
)

# A searchable span of an entry's text. Words are hashed, so the index holds no vocabulary.
PASSAGES = Table(
    "passages",
    METADATA,
    _id(BigInteger, always=True),
    _required("entry_id", BigInteger, _part_of("entries.id")),
    _required("place_id", Integer),
    _required("is_item", Boolean),
    _required("start", Integer),
    _required("stop", Integer),
    _required("words", ARRAY(Integer)),
    _required("traits", SmallInteger, default=literal(0)),
    _required("is_document", Boolean, default=false()),
    Index("passages_entry", "entry_id"),
    Index("passages_place", "place_id", "is_item"),
    Index("passages_words", "words", postgresql_using="gin", postgresql_with={"gin_pending_list_limit": 128}),
)

# Entries whose passages' words are to be worked out again. With no foreign key, filling it waits for no erasure.
STALE_WORDS = Table(
    "stale_words",
    METADATA,
    Column("place_id", Integer, primary_key=True),
    Column("entry_id", BigInteger, primary_key=True),
)

# For each place, so that a score owes nothing to places that its audience can't see.
# Word 1 counts the place's item passages, and word 0 its others.
WORD_COUNTS = Table(
    "word_counts",
    METADATA,
    Column("word", Integer, primary_key=True),
    Column("place_id", Integer, primary_key=True),
    _required("passages", Integer),
)

EMBEDDING_MODELS = Table(
    "embedding_models",
    METADATA,
    _id(SmallInteger, always=True),
    _required("name", Text, unique=True),
    _required("dimensions", Integer),
    _required("active", Boolean),
)
Index("embedding_models_active", EMBEDDING_MODELS.c.active, unique=True, postgresql_where=EMBEDDING_MODELS.c.active)

# The column has no size, so models can be swapped. Each model gets partial HNSW indexes when it is recorded.
VECTORS = Table(
    "vectors",
    METADATA,
    Column("passage_id", BigInteger, _part_of("passages.id"), primary_key=True),
    Column("model_id", SmallInteger, primary_key=True),
    _required("place_id", Integer),
    _required("is_item", Boolean),
    _required("embedding", HALFVEC()),
    _required("is_document", Boolean, default=false()),
    Index("vectors_place", "place_id", "is_item"),
)
Index("vectors_documents", VECTORS.c.place_id, postgresql_where=VECTORS.c.is_document)

UNEMBEDDED = Table(
    "unembedded",
    METADATA,
    Column("passage_id", BigInteger, _part_of("passages.id"), primary_key=True),
    # When the embedder last refused this very text.
    Column("refused_at", MOMENT),
)

# Events and other jobs. A finished row keeps only its identity, to recognise a retry.
INBOX = Table(
    "inbox",
    METADATA,
    _id(BigInteger, always=True),
    _required("identity", Text, unique=True),
    _required("kind", Text, default="unknown"),
    _required("priority", SmallInteger, default=literal(1)),
    _required("queue", Text),
    _required("ordering_key", Text),
    Column("place_id", Integer, ForeignKey("places.id")),
    Column("message_id", Text),
    # Whose words the payload holds, and whether they were a command or a form that nobody else saw.
    Column("author", Text),
    _required("unseen", Boolean, default=false()),
    Column("payload", Text),
    _required("state", Text, default="pending"),
    _required("attempts", Integer, default=literal(0)),
    # How many times running its lease ran out, as it does when a process dies.
    _required("lapses", Integer, default=literal(0)),
    # While a worker holds the lease, `due_at` is when that runs out.
    Column("lease", Uuid),
    _required("due_at", MOMENT, default=CLOCK),
    _required("received_at", MOMENT, default=CLOCK),
    Column("error", Text),
)
IS_PENDING = INBOX.c.state == "pending"
# Only the claim says `priority >= 0`, so no other statement can be planned to walk this index from end to end.
Index("inbox_due", *INBOX.c["priority", "due_at", "id"], postgresql_where=IS_PENDING & (INBOX.c.priority >= 0))
Index("inbox_leased", INBOX.c.ordering_key, postgresql_where=INBOX.c.lease.is_not(None))
Index("inbox_barriers", INBOX.c.place_id, INBOX.c.id, postgresql_where=IS_PENDING & (INBOX.c.kind == "pause"))
Index("inbox_order", INBOX.c.ordering_key, INBOX.c.id, postgresql_where=IS_PENDING)
Index("inbox_suspect", INBOX.c.queue, INBOX.c.id, postgresql_where=IS_PENDING & (INBOX.c.lapses > 1))
Index("inbox_text", INBOX.c.place_id, INBOX.c.message_id, postgresql_where=INBOX.c.payload.is_not(None))

# Messages that are due to be read for decisions and the like, or that the model has read. It holds no text.
READINGS = Table(
    "readings",
    METADATA,
    Column("place_id", Integer, _part_of("places.id"), primary_key=True),
    Column("message_id", Text, primary_key=True),
    Column("thread_id", Text),
    _required("said_at", MOMENT),
    # When it last fell due.
    _required("marked_at", MOMENT, default=CLOCK),
    _required("state", Text),
    # How often the model has been shown it.
    _required("times", SmallInteger, default=literal(0)),
)
Index("readings_due", *READINGS.c["place_id", "said_at"], postgresql_where=READINGS.c.state == "due")

# Items with new words, which the model has yet to compare with the others.
UNJUDGED = Table(
    "unjudged",
    METADATA,
    Column("item_id", BigInteger, _part_of("entries.id"), primary_key=True),
    _required("due_at", MOMENT, default=CLOCK),
    # Its save was confirmed in chat, so a conflict is asked about there.
    _required("asks", Boolean, default=false()),
)

# Text that is saved only if someone clicks, such as a handoff's draft. It goes with what it was made from.
OFFERS = Table(
    "offers",
    METADATA,
    Column("id", BigInteger, primary_key=True, autoincrement=False),
    _required("place_id", Integer, _part_of("places.id")),
    # Whose it is, unless it is for anyone in the place.
    Column("person_id", Integer, _part_of("people.id")),
    _required("payload", Text),
    _required("origins", JSONB),
    # When what it was made from was read.
    _required("made_at", MOMENT),
)

# One for each task that has a deadline, and each handoff that is for someone.
REMINDERS = Table(
    "reminders",
    METADATA,
    Column("item_id", BigInteger, _part_of("entries.id"), primary_key=True),
    # What the item calls for. When that changes, it is due anew.
    _required("planned_at", MOMENT),
    # Null once it has been sent.
    Column("due_at", MOMENT),
)
Index("reminders_due", REMINDERS.c.due_at, postgresql_where=REMINDERS.c.due_at.is_not(None))

SCHEDULES = Table(
    "schedules",
    METADATA,
    _id(Integer),
    _required("place_id", Integer, _part_of("places.id")),
    _required("person_id", Integer, _part_of("people.id")),
    _required("kind", Text),
    # `daily`, `weekdays` or a weekday, and the minute of that day in `zone`.
    _required("days", Text),
    _required("minute", SmallInteger),
    Column("zone", Text),
    Column("recipient_id", Integer, ForeignKey("people.id")),
    _required("due_at", MOMENT),
    # Where the next digest begins.
    _required("covered_until", MOMENT),
)

# What the model wrote for a brief, by a digest of all that it was shown. It goes with what it was made from.
BRIEFS = Table(
    "briefs",
    METADATA,
    Column("digest", Text, primary_key=True),
    _required("answer", Text),
    _required("origins", JSONB),
    _required("used_at", MOMENT, default=CLOCK),
)

# Work that comes round again. As in the inbox, `due_at` is when a lease runs out while one is held.
RECURRING_JOBS = Table(
    "recurring_jobs",
    METADATA,
    Column("name", Text, primary_key=True),
    _required("due_at", MOMENT, default=CLOCK),
    Column("lease", Uuid),
)

# Replies. A finished row keeps only its identity, so that nothing is said twice.
OUTBOX = Table(
    "outbox",
    METADATA,
    Column("id", Uuid, primary_key=True, server_default=func.gen_random_uuid()),
    _required("place_id", Integer, ForeignKey("places.id")),
    _required("message_id", Text),
    _required("purpose", Text),
    # Where it goes. Erasure takes `payload` and leaves this, so that the asker can be told.
    Column("routing", Text),
    Column("payload", Text),
    Column("origins", JSONB),
    # When what it was made from was read.
    _required("made_at", MOMENT),
    _required("state", Text, default="pending"),
    _required("parts_sent", Integer, default=literal(0)),
    # Set while a part is on its way. Found set, it means that the send was unclear.
    Column("sending_since", MOMENT),
    Column("first_post_id", Text),
    # For a reply that all can see: its thread, and the entries that it showed. They are what "that" can mean next.
    Column("thread_id", Text),
    Column("cited", ARRAY(BigInteger)),
    UniqueConstraint("place_id", "message_id", "purpose"),
)
Index("outbox_unclear", OUTBOX.c.place_id, postgresql_where=OUTBOX.c.state == "unclear")
Index("outbox_citing", *OUTBOX.c["place_id", "made_at"], postgresql_where=OUTBOX.c.cited.is_not(None))
Index("outbox_text", OUTBOX.c.place_id, postgresql_where=OUTBOX.c.payload.is_not(None))
