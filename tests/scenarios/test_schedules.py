import json
import re
from contextlib import AsyncExitStack
from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest

from adapters import server
from adapters.settings import Settings
from memory.queue.schedules import Timing
from tests.fakes.model import entries
from tests.scenarios.clocks import Clock
from tests.scenarios.scripts import prompt_of
from tests.support import slack_only, sql, teamlore

BERLIN = ZoneInfo("Europe/Berlin")


async def test_a_month_across_two_replicas_a_restart_an_outage_and_daylight_saving(serve, fake_slack, database_url):
    """Berlin's clocks went forward on 29 March 2026. Something is decided every night, but for the 17th's."""
    chat, clock, posted = fake_slack, Clock(fake_slack), []
    settings = Settings(database_url=database_url, **chat.settings)
    ana = chat.user("Ana")
    chat.fake.users[ana]["tz"] = BERLIN.key
    ops, clock.now = chat.channel("ops", ana), datetime(2026, 3, 8, 12, tzinfo=UTC)
    outage = datetime(2026, 3, 23, 6, tzinfo=UTC), datetime(2026, 3, 26, 6, tzinfo=UTC)

    async with AsyncExitStack() as stack:

        async def start():
            await stack.aclose()
            replicas = [await stack.enter_async_context(server.run(settings, "127.0.0.1", 0)) for _ in range(2)]
            chat.server = clock.drives(*replicas).servers[0]

        await start()
        await chat.command(ana, ops, "/teamlore schedule digest weekdays 09:00")
        for day in (datetime(2026, 3, 9, tzinfo=UTC) + timedelta(days=number) for number in range(31)):
            for now in (day + timedelta(hours=hour) for hour in (6, 7, 8, 9)):
                if outage[0] < now < outage[1]:
                    continue
                if now in (outage[1], datetime(2026, 3, 12, 9, tzinfo=UTC)):
                    await start()
                posts = (await clock.goes_to(now)).posts
                posted += [(f"{now.astimezone(BERLIN):%a %d %H}", re.findall(r"plan (\d+)", one.text)) for one in posts]
            if day.date() != datetime(2026, 3, 17, tzinfo=UTC).date() and not outage[0] < now < outage[1]:
                with chat.ago(seconds=(datetime.now(UTC) - now).total_seconds() - 3600):
                    await chat.say(ana, ops, f"remember decision: plan {day.day}")

    def ordinary(*days):
        return [(f"{name} {day:02} 09", [str(day - 1)]) for name, day in days]

    assert posted == [
        *ordinary(("Tue", 10), ("Wed", 11), ("Thu", 12), ("Fri", 13)),
        ("Mon 16 09", ["13", "14", "15"]),
        *ordinary(("Tue", 17), ("Thu", 19), ("Fri", 20)),
        ("Thu 26 07", ["20", "21", "22"]),
        *ordinary(("Fri", 27)),
        ("Mon 30 09", ["27", "28", "29"]),
        *ordinary(("Tue", 31)),
        ("Wed 01 09", ["31"]),
        *ordinary(("Thu", 2), ("Fri", 3)),
        ("Mon 06 09", ["3", "4", "5"]),
        *ordinary(("Tue", 7), ("Wed", 8)),
    ]


def test_a_time_that_is_skipped_or_repeated_comes_once():
    timing = Timing("daily", 150, BERLIN.key)
    for start, expected in (
        ("2026-03-28", ["28 01:30", "29 01:30", "30 00:30"]),
        ("2026-10-24", ["24 00:30", "25 00:30", "26 01:30"]),
    ):
        moment = datetime.fromisoformat(f"{start}T00:00Z")
        assert [f"{(moment := timing.after(moment)):%d %H:%M}" for _ in range(3)] == expected


async def test_a_digest_tells_what_happened_and_what_waits(chat, team, clock):
    chat.drop_model()
    scheduled = await chat.command(team.ana, team.ops, "/teamlore schedule digest every day at 9am")
    assert "daily at 09:00 (UTC), by Ana" in scheduled.text
    assert scheduled.post.only_for is None
    with chat.ago(days=9):
        await chat.say(team.ana, team.ops, "remember: standup = 9:30")
        await chat.say(team.ana, team.ops, "remember task: @bo renew the certificate by tomorrow")
    await chat.say(team.bo, team.ops, "decision: we ship on Tuesdays")
    await chat.say(team.bo, team.ops, "remember failure: tried a bigger pool, but the database ran out of memory")
    await chat.say(team.bo, team.ops, "remember: standup = 10:00")
    await chat.say(team.ana, team.ops, "the canary looks healthy so far")
    await chat.ask(team.ana, team.ops, "who holds the quartz licence?")
    await chat.say(team.ana, team.dev, "decision: elsewhere we use tabs")
    digest = (await clock.passes(days=1)).post
    told = {title: section.text for title, section in digest.sections.items()}
    assert (digest.channel, digest.only_for, digest.pings) == (team.ops, None, [])
    assert "we ship on Tuesdays" in told["Decided"]
    assert "a bigger pool" in told["What failed"]
    assert re.search("10:00.*replaces.*9:30", told["What changed"])
    assert re.search("renew the certificate.*Overdue", told["Due or overdue"])
    assert "quartz licence" in told["Questions without an answer"]
    assert "canary looks healthy" in told["Said in #ops"]
    assert "tabs" not in digest.text


async def test_a_personal_digest_starts_with_what_needs_them(chat, team, clock):
    chat.drop_model()
    await chat.say(team.ana, team.dev, "decision: we use tabs")
    await chat.say(team.ana, team.ops, "remember task: @bo rotate the keys")
    await chat.say(team.ana, team.board, "decision: we sell the company")
    await chat.say(team.bo, direct := chat.direct(team.bo), "schedule digest daily 08:00")
    digest = (await clock.passes(days=1)).post
    assert (digest.channel, [*digest.sections]) == (direct, ["Needs you", "Decided"])
    assert "rotate the keys" in digest.sections["Needs you"].text
    assert "#dev: we use tabs" in digest.text
    assert "sell" not in digest.text
    assert (await clock.passes(days=1)).posts == []


@slack_only
async def test_the_model_tells_the_talk_and_an_invented_number_is_dropped(chat, team, clock, model):
    def summarise(request):
        said = next(one["id"] for one in entries(prompt_of(request)) if "canary" in one.get("text", ""))
        points = [{"text": text, "ids": [said]} for text in ("The canary is at 5 percent.", "It has 70 hosts.")]
        return json.dumps({"happened": points, "decided": [], "open": [], "for_reader": []})

    model.reading = summarise
    await chat.command(team.ana, team.ops, "/teamlore schedule digest daily 09:00")
    await chat.say(team.ana, team.ops, "canary is up to 5 percent")
    (line,) = (await clock.passes(days=1)).post.sections["What happened"].lines
    assert line.startswith("The canary is at 5 percent.")


async def test_a_shift_is_handed_off_only_if_something_happened(chat, team, clock):
    chat.drop_model()
    await chat.command(team.ana, team.ops, "/teamlore schedule handoff daily 17:00 to @bo")
    assert (await clock.passes(days=1)).posts == []
    await team.discuss(team.ops, "the queue is backing up", "I paused the importer")
    (handoff,) = [post for post in (await clock.passes(days=1)).posts if post.channel == team.ops]
    assert "I paused the importer" in handoff.text
    assert "Bo" in handoff.text
    await chat.click(team.bo, handoff, "Accept")
    assert (await clock.passes(days=1)).posts == []


@pytest.mark.parametrize("end", ["unschedule", "channel", "bot removed", "account"])
async def test_a_schedule_ends(chat, team, clock, database_url, end):
    await chat.command(team.ana, team.ops, "/teamlore schedule digest daily 09:00")
    await chat.say(team.bo, team.ops, "decision: we ship on Tuesdays")
    if end == "unschedule":
        assert "Its ID is 1" in (await chat.command(team.bo, team.ops, "/teamlore schedule")).text
        assert "no such schedule" in (await chat.command(team.bo, team.dev, "/teamlore unschedule 1")).notice
        assert "Bo ended schedule 1" in (await chat.command(team.bo, team.ops, "/teamlore unschedule 1")).text
    elif end == "channel":
        await chat.delete_channel(team.ops, team.dev)
    elif end == "bot removed":
        await chat.remove_bot(team.ops)
    elif chat.platform == "slack":
        await chat.change_user(team.ana, deleted=True)
    else:
        await chat.leave(team.ana, team.ops)
    await chat.settle()
    assert (await clock.passes(days=1)).posts == []
    assert await sql(database_url, "SELECT FROM schedules") == []


@slack_only
async def test_what_can_not_be_scheduled_says_how(chat, team):
    gus = chat.user("Gus", guest=True)
    for user, channel, said, reason in (
        (team.ana, team.ops, "digest weekdays", "At what time?"),
        (team.ana, team.ops, "digest daily 25:00", "no such time"),
        (team.ana, team.ops, "digest monthly 09:00", "I can't read that"),
        (team.ana, team.ops, "digest daily 09:00 to @bo", "posted where it is scheduled"),
        (team.ana, chat.channel("far", team.ana, bot=False), "digest daily 09:00", "Invite me"),
        (gus, chat.channel("mixed", gus, team.ana), "digest daily 09:00", "Guests can't"),
        (team.ana, team.ops, "", "Nothing is scheduled here"),
    ):
        assert reason in (await chat.command(user, channel, f"/teamlore schedule {said}")).notice


async def test_the_terminal_shows_what_fell_due_while_it_was_closed(database_url, monkeypatch):
    monkeypatch.setenv("DATABASE_URL", database_url)
    await teamlore(
        "chat", stdin="/schedule digest daily 09:00\ndecision: we use tabs\nremind me in 2 hours to water the fern\n"
    )
    await sql(database_url, "UPDATE schedules SET due_at = now()")
    await sql(database_url, "UPDATE reminders SET due_at = now()")
    shown = (await teamlore("chat")).out
    assert re.search(r"Digest since.*we use tabs", shown, re.DOTALL)
    assert re.search(r"A reminder:.*water the fern", shown, re.DOTALL)
    assert (await teamlore("chat")).out.strip() == ""
