"""`teamlore retry`, `erase` and `audit`. They work on the store itself, as its operator."""

import json
import sys
from datetime import UTC, datetime

from adapters.settings import Settings
from memory.access import audit, people, places
from memory.admin import purges
from memory.errors import InputError
from memory.queue import inbox
from memory.settings import login_name
from memory.store import Store
from memory.text import periods
from memory.text.strings import printable
from memory.values.audience import TERMINAL
from memory.values.records import Person, Place, Ref


async def retry(settings: Settings, *, discard: bool) -> None:
    settings.check_local("Retrying")
    async with Store.open(settings, embed=False) as store, store.transaction() as session:
        jobs = await inbox.retry_parked(session, discard=discard)
    for job_id, received_at, error in jobs:
        print(f"Job {job_id}, of {received_at:%Y-%m-%d %H:%M} UTC: {error}")
    outcome = "Dropped {}." if discard else "Queued {} again, for `teamlore serve` to run."
    print(outcome.format(len(jobs)) if jobs else "No job is parked.")


async def erase(settings: Settings, person: str | None, channel: str | None, *, sure: bool) -> None:
    settings.check_local("Erasing")
    if (person is None) == (channel is None):
        raise InputError("Name one thing to erase, with --person or with --channel.")
    async with Store.open(settings, embed=False) as store:
        async with store.writing() as session:
            found: list[Person] | list[Place]
            found = await people.called(session, person) if person else await places.called(session, channel or "")
            operator = await people.ensure(session, Ref(TERMINAL, "", login_name()), login_name())
        if len(found) != 1:
            choices = ", ".join(str(one.ref) if person else one.ref.id for one in found)
            cause = f"That could be any of {choices}" if found else "The store knows nobody and no channel by that name"
            raise InputError(printable(f"{cause}. Give the id instead."))
        target = found[0]
        what = printable(f"all {'that was written by' if person else 'of'} {target.name} ({target.ref})")
        if not sure:
            raise InputError(f"This would erase {what}, for good. Add --yes to do it.")
        if isinstance(target, Person):
            await purges.erase_person(store, target, operator)
        else:
            await purges.erase_place(store, target.id, operator)
    print(f"Erased {what}.")


async def show_audit(settings: Settings, since: str | None) -> None:
    settings.check_local("The audit trail")
    start = periods.parse(since, datetime.now(UTC)).start if since else None
    async with Store.open(settings, embed=False) as store, store.database.snapshot() as session:
        async for change in audit.trail(session, start):
            sys.stdout.write(json.dumps(vars(change), default=datetime.isoformat) + "\n")
