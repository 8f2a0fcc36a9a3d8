"""Moonpost, where animals deliver parcels to the Moon. Its past is played through the real bot."""

from datetime import UTC, datetime, timedelta
from typing import NamedTuple

from adapters.demo.platform import Demo
from bot.chat import events
from bot.runtime.worker import Worker

QUIET_SECONDS = 1.5


class Step(NamedTuple):
    """What the visitor can say with one click."""

    text: str
    in_thread: bool = False
    # The bot notes a thing and warns of it once in a thread, so this is said afresh the next time.
    again: str = ""


_RETRY = "Let's just raise the database connection limit to 500 to stop the timeouts."
STEPS = {
    "Ask a question": Step("@Teamlore which db do we use for pre-prod?"),
    "Ask a document": Step("@Teamlore what do I do if the lander's hatch is frozen shut?"),
    "Catch up": Step("@Teamlore catch me up on #billing over the last 2 weeks"),
    "Get a brief": Step("@Teamlore brief rockets"),
    "Settle a decision": Step(
        "We decided to use Redis for tracking lookups, because nearly all of them are repeats.",
        in_thread=True,
        again="decision: Tracking lookups are kept in Redis for ten minutes",
    ),
    "Retry what failed": Step(_RETRY, in_thread=True, again=_RETRY),
    "Hand off": Step("@Teamlore handoff to @Heron", in_thread=True),
    "Set a reminder": Step("@Teamlore remind me in 1 minute to check the tracking page"),
}
FILES = {
    "lander-runbook.md": """# Lander runbook

## Before a launch

Weigh every parcel, strap the cheese into the insulated hold, and check that all four legs unfold.

## A frozen hatch

Never force it. Turn the hatch towards the Sun, run the seal heater for 20 minutes, and then open it from outside.

## A lost signal

Wait for one full orbit. If the lander is still silent, call the lunar port authority on channel 7.
"""
}
# Days ago, the channel, and a thread's lines.
_PAST = (
    (230, "platform", ["Badger: remember: launch windows are booked by fax with the lunar port authority"]),
    (64, "billing", ["Marmot: decision: Parcels are priced by Earth weight, because Moon weight confused customers"]),
    (41, "platform", ["Otter: remember: staging-db = stg_crater1, the staging database in Frankfurt"]),
    (29, "rockets", ["Heron: remember: the parcel rocket launches every Tuesday at 09:00"]),
    (27, "rockets", [
        "Badger: Cheese keeps arriving melted. How should we pack it?",
        "Heron: I propose we ship all cheese in the insulated hold, because the outer racks reach 120 degrees.",
        "Badger: Agreed. We decided to ship all cheese in the insulated hold.",
    ]),
    (24, "billing", ["Marmot: remember rule: give every delivery time in UTC", "Otter: Fair enough."]),
    (21, "platform", [
        "Otter: remember failure: raised the database connection limit to 500 to stop timeouts. It failed because "
        "the server ran out of memory and crashed. Instead, put PgBouncer in front of it.",
        "Badger: That was a long evening.",
        "Heron: The graphs were spectacular, though.",
    ]),
    (19, "rockets", ["Heron: Fuel delivery is a day late.", "Badger: We have enough for Tuesday.", "Heron: Phew."]),
    (16, "rockets", [
        "Badger: remember failure: tried dropping parcels by parachute. It failed because the Moon has no air. "
        "Instead, use the lander.",
        "Marmot: Refunds are out.",
    ]),
    (15, "rockets", ["Heron: I wrote up how we run the lander. Attached: lander-runbook.md", "Badger: At last!"]),
    (13, "platform", ["Otter: remember: staging-db = stg_crater2, the staging database in Dublin", "Heron: Thanks!"]),
    (12, "billing", [
        "Marmot: Invoices go out by hand and it takes me all Friday. Should we automate it?",
        "Otter: I suggest we send invoices from the nightly job, since it already has the totals.",
        "Marmot: Sounds good. We agreed to send invoices from the nightly job.",
        "Badger: +1",
    ]),
    (9, "billing", ["Marmot: remember task: @Otter move invoices to the nightly job", "Otter: On it."]),
    (8, "rockets", ["Badger: remember: the parcel rocket now launches every Thursday at 09:00"]),
    (6, "platform", ["Badger: decision: We freeze deploys on launch days, because tracking must stay up"]),
    (5, "rockets", [
        "Heron: The lander's left leg sticks when it is cold, and we need it fixed before the next launch.",
        "Badger: New grease worked on the bench test.",
        "Heron: Does the grease hold at minus 170?",
        "Badger: remember task: run the freezer test on the new grease",
        "Badger: @Teamlore handoff to @Visitor",
    ]),
    (2, "platform", ["Heron: remember task: @Visitor renew the certificate for the tracking page", "Otter: Ta."]),
    (1, "billing", ["Marmot: A customer asks if we deliver to the far side.", "Heron: Only on Thursdays."]),
)  # fmt: skip
_PANE = (
    "Otter: The tracking page times out whenever a rocket lands, and we need it fixed before Thursday.",
    "Heron: A bigger server worked in the load test, but it costs too much.",
    "Heron: Do we put the lookups in Redis or on a replica?",
)


async def play(demo: Demo, worker: Worker) -> None:
    now = datetime.now(UTC)
    for days, channel, lines in _PAST:
        thread = None
        for minutes, line in enumerate(lines):
            author, _, text = line.partition(": ")
            message = demo.written(channel, author, text, thread, now - timedelta(days=days, minutes=30 - minutes))
            thread = message.thread
            await demo.bot.receive(events.Said(message=message))
        await worker.until_idle()
        await demo.bot.receive(events.Reread(place=message.place, after=message.id))
        await worker.until_idle()
    for minutes, line in enumerate(_PANE):
        author, _, text = line.partition(": ")
        await demo.say_in_pane(author, text, now - timedelta(minutes=5 - minutes))
    await worker.until_idle()
    await demo.store.embed_waiting()
