"""People: their names, and their membership status as the platform last gave it."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta

from sqlalchemy import BigInteger, Integer, Text, case, func, or_, select, update
from sqlalchemy.dialects.postgresql import ARRAY, insert

from memory.access.listeners import is_kept
from memory.access.places import REF_PARAMS, TRUSTED_FOR, is_among_refs, is_fresh, is_ref, ref_arrays
from memory.database.expressions import (
    Condition,
    Expression,
    any_of,
    columns_for,
    equal,
    given_arrays,
    given_records,
    has_row,
    interval,
    param,
    params,
)
from memory.database.session import Reader, Session
from memory.database.statements import Read, Write
from memory.database.tables import CLOCK, MEMBERSHIPS, MOMENT, PEOPLE, PLACES
from memory.text.masking import mask
from memory.text.strings import storable
from memory.values.records import MembershipStatus, Person, Ref


@dataclass(frozen=True)
class Profile:
    """What a platform says about someone."""

    ref: Ref
    name: str
    status: MembershipStatus
    admin: bool = False
    timezone: str | None = None
    # What else they go by. Empty if the platform didn't say.
    handles: tuple[str, ...] = ()


def as_handles(*given: str | None) -> tuple[str, ...]:
    return tuple(dict.fromkeys(handle for one in given if (handle := (one or "").strip().removeprefix("@"))))


def _stored(handles: Iterable[str]) -> list[str]:
    return [mask(storable(handle)) for handle in handles]


def _person(
    id: int,
    platform: str,
    tenant: str,
    external_id: str,
    name: str,
    status: MembershipStatus,
    admin: bool,
    timezone: str | None,
) -> Person:
    return Person(id, Ref(platform, tenant, external_id), name, status, admin, timezone)


# As `str(ref)` writes it.
FULL_ID = PEOPLE.c.platform + ":" + PEOPLE.c.tenant + ":" + PEOPLE.c.external_id
_COLUMNS = columns_for(_person, PEOPLE)
_SELECT = select(*_COLUMNS)
# An id from a button can be any size.
_GET = Read(_SELECT.where(PEOPLE.c.id == param("person_id", BigInteger)), _person)
_FIND = Read(_SELECT.where(*is_ref(PEOPLE)), _person)
_FIND_ALL = Read(_SELECT.where(is_among_refs(PEOPLE)), _person)
_handles = func.unnest(PEOPLE.c.handles).table_valued("handle").render_derived("known")
_CALLED = Read(
    _SELECT.where(
        or_(
            func.lower(PEOPLE.c.name) == func.lower(param("name")),
            has_row(_handles, func.lower(_handles.c.handle) == func.lower(param("name"))),
            param("name").in_([PEOPLE.c.external_id, FULL_ID]),
        )
    ),
    _person,
)
_AMONG = _SELECT.where(*equal(PEOPLE, "platform", "tenant"), PEOPLE.c.external_id == any_of("ids"))
_TRUSTED = Read(_AMONG.where(is_fresh(PEOPLE.c.checked_at, PEOPLE.c.changed_at, interval("within"))), _person)
_KEPT = Read(_AMONG.where(is_kept(PEOPLE.c.checked_at), PEOPLE.c.checked_at >= PEOPLE.c.changed_at), _person)


async def get(session: Reader, person_id: int) -> Person:
    return await session.one(_GET, person_id=person_id)


async def with_id(session: Reader, person_id: int) -> Person | None:
    return await session.first(_GET, person_id=person_id)


async def called(session: Reader, name: str) -> list[Person]:
    """By name, by handle, by platform id, or by `platform:tenant:id`."""
    return await session.all(_CALLED, name=name.removeprefix("@"))


_goes_by = func.lower(func.concat(" ", PEOPLE.c.name, " ", func.array_to_string(PEOPLE.c.handles, " "), " "))
_ANY_CALLED = Read[bool](select(has_row(PEOPLE, func.strpos(_goes_by, func.concat(" ", param("word", Text), " ")) > 0)))


async def any_called(session: Reader, word: str) -> bool:
    """Whether it is a word of anyone's name, or a handle."""
    return await session.one(_ANY_CALLED, word=word.lower())


async def find(session: Reader, ref: Ref) -> Person | None:
    return await session.first(_FIND, **vars(ref))


async def find_all(session: Reader, refs: Iterable[Ref]) -> dict[Ref, Person]:
    return {person.ref: person for person in await session.all(_FIND_ALL, **ref_arrays(refs))}


_NAMES = Read[tuple[str, str]](
    _AMONG.with_only_columns(PEOPLE.c.external_id, case((PEOPLE.c.erased_at >= param("at"), ""), else_=PEOPLE.c.name))
)


async def names(session: Reader, beside: Ref, external_ids: list[str], at: datetime) -> dict[str, str]:
    """By id. Someone who has erased all that they did until `at` has an empty one."""
    return dict(await session.all(_NAMES, platform=beside.platform, tenant=beside.tenant, ids=external_ids, at=at))


async def trusted(
    session: Reader, platform: str, tenant: str, external_ids: list[str], within: timedelta = TRUSTED_FOR
) -> dict[str, Person]:
    """Those of these people whose status is recent enough to act on."""
    found = await session.all(_TRUSTED, platform=platform, tenant=tenant, ids=external_ids, within=within)
    return {person.ref.id: person for person in found}


async def kept(session: Reader, platform: str, tenant: str, external_ids: list[str]) -> dict[str, Person]:
    """Those whose status may be acted on when the platform can't be asked."""
    found = await session.all(_KEPT, platform=platform, tenant=tenant, ids=external_ids)
    return {person.ref.id: person for person in found}


_ADD = Write(
    insert(PEOPLE)
    .values(REF_PARAMS | params("name"))
    .on_conflict_do_update(index_elements=list(REF_PARAMS), set_={"name": PEOPLE.c.name})
    .returning(*_COLUMNS),
    _person,
)


async def ensure(session: Session, ref: Ref, name: str) -> Person:
    """Someone known by name only. They count as a guest until their platform says otherwise."""
    return await find(session, ref) or (await session.returning(_ADD, **vars(ref), name=mask(storable(name))))[0]


def _is_news(at: Expression) -> Condition:
    return func.coalesce(at >= func.greatest(PEOPLE.c.named_at, PEOPLE.c.checked_at), at.is_not(None))


def _naming(name: Expression, handles: Expression, at: Expression) -> dict[str, Expression]:
    """The columns to set for names that the platform gave at that time. An id stands in for a name that it withheld."""
    renames = _is_news(at) & (name != PEOPLE.c.name) & (name != PEOPLE.c.external_id)
    return {
        "name": case((renames, name), else_=PEOPLE.c.name),
        "renamed": PEOPLE.c.renamed | renames,
        "handles": case((_is_news(at) & (func.cardinality(handles) > 0), handles), else_=PEOPLE.c.handles),
        "named_at": func.greatest(PEOPLE.c.named_at, at),
    }


_profiles = given_records("profiles", *_COLUMNS[1:], PEOPLE.c.handles)
_recording = insert(PEOPLE).from_select(
    [*_profiles.c.keys(), "checked_at", "named_at"],
    # In one order, so that two replicas can't deadlock.
    select(_profiles, param("read_at", MOMENT), param("read_at", MOMENT).label("named_at")).order_by(
        _profiles.c.external_id
    ),
)
_new = _recording.excluded
_RECORD = Write(
    _recording.on_conflict_do_update(
        index_elements=list(REF_PARAMS),
        set_={name: _new[name] for name in ("status", "admin", "checked_at")}
        | {"timezone": func.coalesce(_new.timezone, PEOPLE.c.timezone)}
        | _naming(_new.name, _new.handles, _new.named_at),
    ).returning(*_COLUMNS),
    _person,
)


async def record(session: Session, profiles: Sequence[Profile], read_at: datetime | None = None) -> list[Person]:
    """`read_at` is when the platform was asked. Without it, the status is not trusted later, and nobody is renamed."""
    distinct = {profile.ref: profile for profile in profiles}.values()
    return await session.returning(_RECORD, profiles=list(map(_as_record, distinct)), read_at=read_at)


def _as_record(profile: Profile) -> dict[str, object]:
    ref = {"platform": profile.ref.platform, "tenant": profile.ref.tenant, "external_id": profile.ref.id}
    names = {"name": mask(storable(profile.name)), "handles": _stored(profile.handles)}
    return vars(profile) | ref | names | {"ref": None}


# A platform's clock may run ahead of ours, and no time means now.
_at, _name, _given = func.least(param("at", MOMENT), CLOCK), param("new_name", Text), param("given", ARRAY(Text))
_differs = (PEOPLE.c.name != _name) | ((func.cardinality(_given) > 0) & (PEOPLE.c.handles != _given))
_RENAME = Write[None](
    update(PEOPLE)
    .where(*is_ref(PEOPLE), _is_news(_at), _differs | PEOPLE.c.named_at.is_(None))
    .values(_naming(_name, _given, _at))
)
_FILL_HANDLES = Write[None](
    update(PEOPLE).where(*is_ref(PEOPLE), func.cardinality(PEOPLE.c.handles) == 0).values(handles=_given)
)


async def rename(session: Session, ref: Ref, name: str, at: datetime | None, handles: Sequence[str] = ()) -> bool:
    """What someone was called at that time, unless a later name is known. Returns whether that was news."""
    return bool(await session.run(_RENAME, **vars(ref), new_name=mask(storable(name)), given=_stored(handles), at=at))


async def fill_handles(session: Session, ref: Ref, handles: Sequence[str]) -> None:
    """From a source of unknown age, so only for someone who has none."""
    await session.run(_FILL_HANDLES, **vars(ref), given=_stored(handles))


_UPDATE = update(PEOPLE).where(PEOPLE.c.id == param("person_id"))
_SET_TIMEZONE = Write[None](_UPDATE.values(params("timezone")))
_SET_ERASED = Write[None](_UPDATE.values(erased_at=CLOCK))
_ANNOUNCE = Write[None](update(PEOPLE).where(*is_ref(PEOPLE)).values(changed_at=CLOCK))


async def set_timezone(session: Session, person_id: int, timezone: str) -> None:
    await session.run(_SET_TIMEZONE, person_id=person_id, timezone=storable(timezone)[:60])


async def set_erased(session: Session, person_id: int) -> None:
    """Bars all that they have written until now from being stored."""
    await session.run(_SET_ERASED, person_id=person_id)


async def announce_change(session: Session, ref: Ref) -> None:
    await session.run(_ANNOUNCE, **vars(ref))


_MEMBERSHIPS = Read[tuple[int, bool]](
    select(MEMBERSHIPS.c.place_id, MEMBERSHIPS.c.present)
    .join(PLACES)
    .where(*equal(MEMBERSHIPS, "person_id"), is_fresh(MEMBERSHIPS.c.checked_at, PLACES.c.changed_at))
)
_presence = given_arrays(MEMBERSHIPS.c.place_id, MEMBERSHIPS.c.present)
_joining = insert(MEMBERSHIPS).from_select(
    ["person_id", "place_id", "present", "checked_at"],
    select(param("person_id", Integer), _presence, param("read_at", MOMENT)).order_by(_presence.c.place_id),
)
_RECORD_MEMBERSHIPS = Write[None](
    _joining.on_conflict_do_update(
        index_elements=["person_id", "place_id"],
        set_={name: _joining.excluded[name] for name in ("present", "checked_at")},
    )
)


async def memberships(session: Reader, person_id: int) -> dict[int, bool]:
    """Whether they are in each place, where that is recent enough to act on."""
    return dict(await session.all(_MEMBERSHIPS, person_id=person_id))


async def record_memberships(session: Session, person_id: int, present: dict[int, bool], read_at: datetime) -> None:
    given = {"place_id": list(present), "present": list(present.values())}
    await session.run(_RECORD_MEMBERSHIPS, person_id=person_id, read_at=read_at, **given)
