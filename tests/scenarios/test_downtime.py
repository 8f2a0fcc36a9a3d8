"""Catching up on what the platform never delivered."""

import asyncio
from contextlib import asynccontextmanager
from datetime import timedelta

import pytest

from tests.fakes.limits import RateLimits
from tests.fakes.slack import APP_TOKEN, TIERS
from tests.operating import a_day_passes, is_catching_up, until_caught_up
from tests.support import eventually, sql, tables_holding

SECRET = "we are buying Initech in May"
only_slack = pytest.mark.parametrize("chat", ["slack"], indirect=True)
only_teams = pytest.mark.parametrize("chat", ["teams"], indirect=True)


@pytest.fixture
async def team(team, chat):
    """The bot has long been in each channel, and may read its history."""
    chat.fake.graph_allowed = True
    with chat.ago(days=89):
        for channel in (team.ops, team.dev, team.board):
            await chat.say(team.ana, channel, "hello")
    return team


@pytest.fixture
def stopped(serve, chat, database_url):
    """Within it no server listens. On leaving, one starts as if after that many hours, and catches up."""

    @asynccontextmanager
    async def stop(hours=0, *, wait=True):
        await serve()
        await sql(database_url, "UPDATE listeners SET heard_at = heard_at - $1::interval", timedelta(hours=hours))
        with chat.undelivered():
            yield
        await serve(chat)
        if wait:
            await until_caught_up(chat, database_url)

    return stop


@pytest.fixture
def kept(database_url):
    """The texts of the items and of the archived chat, but for the greetings."""

    async def texts():
        wanted = "(tier = 'item' OR role = 'chat') AND text <> 'hello'"
        return sorted(text for (text,) in await sql(database_url, f"SELECT text FROM entries WHERE {wanted}"))

    return texts


def replies_to(chat, sent):
    return [post for post in chat.posts if (post.channel, post.thread) == (sent.channel, sent.thread or sent.id)]


def confirmed(chat):
    return sorted(text for post in chat.posts for text in post.saved)


async def found_elsewhere(chat, team):
    return await chat.recall(team.ana, chat.direct(team.ana), "buying Initech")


async def test_missed_chat_is_archived_and_a_missed_tag_is_saved_and_confirmed_once(chat, team, stopped, kept):
    async with stopped():
        for number in range(5):
            await chat.say(team.bo, team.ops, f"line {number}")
        tag = await chat.say(team.ana, team.board, f"remember: {SECRET}")
    assert await kept() == [*(f"line {number}" for number in range(5)), SECRET]
    assert [post.saved for post in replies_to(chat, tag)] == [[SECRET]]
    assert SECRET not in await chat.recall(team.bo, team.dev, "buying Initech")


async def test_an_event_that_arrives_after_its_message_was_caught_up_on_doubles_nothing(chat, team, stopped, kept):
    async with stopped():
        late = chat.write(team.ana, team.ops, "remember: lunch is at noon")
    assert await kept() == ["lunch is at noon"]
    await (chat.events(*late) if chat.platform == "slack" else chat.deliver(late))
    await chat.settle()
    assert await kept() == confirmed(chat) == ["lunch is at noon"]


async def test_a_tag_missed_days_ago_keeps_its_author_and_date(chat, team, stopped, database_url):
    async with stopped(hours=5 * 24):
        with chat.ago(days=4):
            await chat.say(team.bo, team.ops, "remember: lunch is at noon")
    assert await sql(database_url, "SELECT extract(day FROM now() - said_at) FROM versions") == [(4,)]
    assert [card.author for card in (await chat.command(team.ana, team.dev, "/recall lunch")).cards][:1] == ["Bo"]


async def test_a_group_chat_is_caught_up_on(chat, team, stopped, kept):
    wrong = await chat.say(team.ana, group := chat.group(team.ana, team.bo), "the gate code is 1234")
    async with stopped():
        await chat.delete(wrong)
        await chat.say(team.bo, group, "remember: lunch is at noon")
    assert await kept() == ["lunch is at noon"]


@only_slack
async def test_a_direct_message_is_caught_up_on(chat, team, stopped):
    await chat.say(team.ana, direct := chat.direct(team.ana), "remember: the gate code is 1234")
    before = len(chat.posts)
    async with stopped():
        await chat.say(team.ana, direct, "what is the gate code?")
    assert [(post.channel, "1234" in post.text) for post in chat.posts[before:]] == [(direct, True)]


@pytest.mark.parametrize(
    ("chat", "by_creation"), [("slack", False), ("teams", False), ("teams", True)], indirect=["chat"]
)
async def test_replies_in_an_old_thread_are_found_behind_newer_threads(chat, team, stopped, kept, by_creation):
    if by_creation:
        chat.fake.graph_lists.threads_by_creation = True
    with chat.ago(days=80):
        root = await chat.say(team.ana, team.ops, "hello")
    with chat.ago(days=40):
        for _ in range(5):
            await chat.say(team.ana, team.ops, "hello")
    async with stopped():
        await chat.say(team.bo, team.ops, "remember: the gate code is 1234", root.id)
        for number in range(5):
            await chat.say(team.bo, team.ops, f"reply {number}", root.id)
    assert await kept() == [*(f"reply {number}" for number in range(5)), "the gate code is 1234"]
    assert [post.saved for post in replies_to(chat, root)] == [["the gate code is 1234"]]


@only_slack
async def test_a_reply_that_was_also_sent_to_the_channel_counts_once(chat, team, stopped, kept):
    root = await chat.say(team.ana, team.ops, "hello")
    async with stopped():
        await chat.say(team.bo, team.ops, "remember: lunch is at noon", root.id, subtype="thread_broadcast")
    assert await kept() == confirmed(chat) == ["lunch is at noon"]


async def test_missed_edits_rewrite_chat_and_items(chat, team, stopped, kept):
    with chat.ago(days=13):
        tag = await chat.say(team.ana, team.ops, "remember: the gate code is 1234")
        root = await chat.say(team.bo, team.ops, "lunch is at noon")
        reply = await chat.say(team.ana, team.ops, "the van is red", root.id)
    async with stopped():
        await chat.edit(tag, "remember: the gate code is 9876")
        await chat.edit(root, "lunch is at one")
        await chat.edit(reply, "the van is blue")
    assert await kept() == ["lunch is at one", "the gate code is 9876", "the van is blue"]


async def test_what_was_deleted_meanwhile_is_erased_and_answers_no_more(chat, team, stopped, kept, database_url):
    with chat.ago(days=30):
        old_root = await chat.say(team.ana, team.ops, "an old thread")
    with chat.ago(days=13):
        tag = await chat.say(team.ana, team.ops, "remember: the safe opens with Initech")
        alone = await chat.say(team.bo, team.ops, "so Initech opens the safe")
        parent = await chat.say(team.bo, team.ops, "Initech it is")
        await chat.say(team.ana, team.ops, "a reply that stays", parent.id)
        only_reply = await chat.say(team.bo, team.ops, "try Initech on the safe", old_root.id)
    assert "Initech" in (await chat.ask(team.bo, team.dev, "what opens the safe?")).text
    async with stopped():
        for sent in (tag, alone, parent, only_reply):
            await chat.delete(sent)
    assert await kept() == ["a reply that stays", "an old thread"]
    assert await tables_holding(database_url, "Initech") == []
    assert "Initech" not in (await chat.ask(team.bo, team.dev, "what opens the safe?")).text


async def test_only_a_question_missed_within_the_last_hour_is_answered(chat, team, stopped):
    with chat.ago(hours=4):
        await chat.say(team.ana, team.ops, "remember: the gate code is 1234")
    async with stopped(hours=3):
        with chat.ago(minutes=70):
            old = await chat.ask(team.bo, team.dev, "what is the gate code?")
        with chat.ago(minutes=50):
            recent = await chat.ask(team.bo, team.dev, "what is the code of the gate?")
    assert ["1234" in post.text for post in replies_to(chat, recent)] == [True]
    assert replies_to(chat, old) == []


@pytest.mark.parametrize("minutes", [10, 120])
async def test_a_missed_pause_holds_from_when_it_was_said(chat, team, stopped, kept, database_url, minutes):
    async with stopped(hours=3):
        with chat.ago(minutes=minutes + 1):
            root = await chat.say(team.bo, team.ops, "lunch is at noon")
        with chat.ago(minutes=minutes):
            await chat.ask(team.ana, team.ops, "pause")
        with chat.ago(minutes=minutes - 1):
            await chat.say(team.bo, team.ops, "the Initech offer is low", root.id)
            for _ in range(3):
                await chat.say(team.bo, team.ops, "remember: Initech pays late")
    await chat.say(team.bo, team.ops, "the Initech offer is still low")
    assert await kept() == ["lunch is at noon"]
    assert await tables_holding(database_url, "Initech") == []


async def test_a_missed_pause_and_resume_take_effect_in_their_order(chat, team, stopped, kept, database_url):
    root = await chat.say(team.bo, team.ops, "hello")
    async with stopped():
        await chat.ask(team.ana, team.ops, "pause", thread=root.id)
        for _ in range(3):
            await chat.say(team.bo, team.ops, "remember: Initech pays late")
        await chat.ask(team.ana, team.ops, "resume")
        await chat.say(team.bo, team.ops, "lunch is at noon")
    await chat.say(team.bo, team.ops, "the van is red")
    assert await kept() == ["lunch is at noon", "the van is red"]
    assert await tables_holding(database_url, "Initech") == []


async def test_a_channel_that_the_bot_left_meanwhile_is_used_nowhere_else_until_it_is_back(chat, team, stopped):
    await chat.say(team.ana, team.ops, f"remember: {SECRET}")
    async with stopped():
        await chat.remove_bot(team.ops)
    assert SECRET not in await found_elsewhere(chat, team)
    async with stopped():
        await chat.invite_bot(team.ops)
    assert SECRET in await found_elsewhere(chat, team)


@only_teams
async def test_a_standard_teams_channel_that_was_made_meanwhile_is_caught_up_on(chat, team, stopped, kept):
    async with stopped():
        await chat.say(team.bo, chat.channel("sales", team.ana, team.bo), f"remember: {SECRET}")
    assert await kept() == [SECRET]
    assert SECRET in await found_elsewhere(chat, team)


@only_slack
async def test_a_channel_that_the_bot_joined_meanwhile_is_read_back(chat, team, stopped, kept):
    async with stopped():
        sales = chat.channel("sales", team.ana, team.bo)
        with chat.ago(days=30):
            root = await chat.say(team.bo, sales, "lunch is at noon")
            await chat.say(team.ana, sales, "remember: the gate code is 1234", root.id)
        await chat.invite_bot(sales)
    assert await kept() == ["lunch is at noon", "the gate code is 1234"]


@only_slack
@pytest.mark.parametrize("fate", ["deleted", "private"])
async def test_a_slack_channel_that_cannot_be_found_is_closed_and_not_erased(chat, team, stopped, kept, fate):
    await chat.say(team.ana, team.ops, f"remember: {SECRET}")
    async with stopped():
        if fate == "deleted":
            await chat.delete_channel(team.ops, told_in=team.dev)
        else:
            await chat.make_private(team.ops)
            await chat.remove_bot(team.ops)
    assert SECRET not in await found_elsewhere(chat, team)
    assert await kept() == [SECRET]


@only_teams
@pytest.mark.parametrize("kind", ["private", "shared"])
async def test_an_unlisted_teams_channel_that_is_gone_is_closed_and_not_erased(chat, team, stopped, database_url, kind):
    stays, left, deleted = made = [chat.channel(name, team.ana, **{kind: True}) for name in ("a", "b", "c")]
    for channel in made:
        await chat.say(team.ana, channel, f"@bot remember: {SECRET}")
    async with stopped():
        await chat.remove_bot(left)
        await chat.delete_channel(deleted, told_in=team.dev)
    holding = "SELECT DISTINCT external_id, removed FROM places p JOIN entries e ON e.place_id = p.id"
    is_closed = dict(await sql(database_url, holding))
    assert [is_closed[channel] for channel in (stays, left, deleted)] == [False, True, True]


@only_teams
async def test_a_standard_teams_channel_that_was_deleted_meanwhile_is_erased(chat, team, stopped, kept, database_url):
    await chat.say(team.ana, team.ops, f"remember: {SECRET}")
    await chat.say(team.ana, team.dev, "remember: lunch is at noon")
    async with stopped():
        await chat.delete_channel(team.ops, told_in=team.dev)
    assert await tables_holding(database_url, "Initech") == []
    assert await kept() == ["lunch is at noon"]


@pytest.mark.parametrize(
    ("chat", "method", "fault", "spares_first_page"),
    [
        ("slack", "conversations.history", 500, False),
        ("slack", "conversations.history", 429, False),
        ("slack", "conversations.history", "missing_scope", False),
        ("slack", "conversations.history", "invalid_cursor", True),
        ("slack", "conversations.replies", "missing_scope", False),
        ("slack", "conversations.replies", 500, True),
        ("teams", "graph", 403, False),
        ("teams", "graph", 429, False),
        ("teams", "graph", 500, True),
        ("teams", "graph", 404, True),
    ],
    indirect=["chat"],
)
async def test_a_failed_or_partial_read_erases_nothing(
    chat, team, stopped, kept, database_url, method, fault, spares_first_page
):
    with chat.ago(days=1):
        roots = [await chat.say(team.ana, team.ops, f"line {number}") for number in range(4)]
        replies = [await chat.say(team.bo, team.ops, f"reply {number}", roots[-1].id) for number in range(5)]
    everything, outages = await kept(), chat.fake.outages
    async with stopped(wait=False):
        await chat.delete(replies[-1])
        outages.start(method, fault, spares_first_page=spares_first_page)

    async def has_given_up_or_tried_again():
        return outages.met[method] > 3 or (outages.met[method] and not await is_catching_up(database_url))

    await eventually(has_given_up_or_tried_again)
    assert set(everything) - set(await kept()) <= {"reply 4"}
    async with stopped():
        outages.end()
    assert await kept() == [text for text in everything if text != "reply 4"]


@pytest.mark.parametrize(
    ("chat", "methods"),
    [("slack", ("users.conversations", "conversations.list", "conversations.info")), ("teams", ("channels",))],
    indirect=["chat"],
)
async def test_channels_that_could_not_be_listed_are_not_taken_for_gone(chat, team, stopped, methods):
    await chat.say(team.ana, team.ops, f"remember: {SECRET}")
    async with stopped(wait=False):
        for method in methods:
            chat.fake.outages.start(method)
    await eventually(lambda: chat.fake.outages.met.total() >= 3)
    async with stopped():
        chat.fake.outages.end()
    assert SECRET in await found_elsewhere(chat, team)


async def test_what_was_paused_erased_or_forgotten_does_not_come_back(chat, team, stopped, kept, database_url):
    erased = await chat.say(team.ana, team.ops, "remember: Initech pays late")
    await chat.command(team.ana, team.ops, f"/teamlore erase {erased.item}")
    forgotten = await chat.say(team.ana, team.ops, "remember: the gate code is 1234")
    await chat.command(team.ana, team.ops, f"/teamlore forget {forgotten.item}")
    await chat.say(team.bo, team.ops, "Initech called me")
    await chat.click(team.bo, (await chat.command(team.bo, team.ops, "/teamlore erase me")).post, "Erase it all")
    await chat.command(team.ana, team.dev, "/teamlore pause")
    await chat.say(team.ana, team.dev, "the Initech offer is low")
    with chat.undelivered():
        await chat.say(team.ana, team.dev, "remember: Initech is for sale")
    await chat.command(team.ana, team.dev, "/teamlore resume")
    async with stopped(hours=1):
        for channel in (team.ops, team.dev):
            await chat.say(team.ana, channel, "lunch is at noon")
    assert (await kept()).count("lunch is at noon") == 2
    assert await tables_holding(database_url, "Initech") == []
    assert "the gate code is 1234" not in await chat.recall(team.ana, team.ops, "gate code")


async def test_a_second_catch_up_changes_and_posts_nothing(chat, team, stopped, model, database_url):
    async def state():
        rows = [await sql(database_url, f"SELECT * FROM {name} ORDER BY id") for name in ("entries", "versions")]
        return rows, len(chat.posts), len(model.requests)

    async def live():
        tag = await chat.say(team.ana, team.ops, "remember: @bo has the <key> & the code\nand a second line")
        await chat.edit(await chat.say(team.bo, team.ops, "lunch is at noon", tag.id), "lunch is at one, @ana")
        await chat.delete(await chat.say(team.bo, team.ops, "never mind"))
        await chat.bot_says(team.ops, "build 7 passed")
        return await chat.ask(team.bo, team.dev, "who has the key?")

    heard = await live()
    async with stopped():
        missed = await live()
    assert (len(replies_to(chat, heard)), len(replies_to(chat, missed))) == (1, 1)
    before = await state()
    async with stopped(hours=2):
        pass
    assert await state() == before


async def test_what_a_running_server_never_heard_is_caught_up_on_daily(chat, team, kept, database_url):
    with chat.ago(hours=3):
        wrong = await chat.say(team.ana, team.ops, "remember: the gate code is 1234")
    with chat.undelivered(), chat.ago(hours=2):
        await chat.delete(wrong)
        await chat.say(team.bo, team.dev, "remember: lunch is at noon")
    await a_day_passes(database_url)
    await until_caught_up(chat, database_url)
    assert await kept() == ["lunch is at noon"]


@only_slack
async def test_what_was_said_while_the_socket_was_down_is_caught_up_on(chat, team, serve, database_url):
    await serve(chat, slack_signing_secret=None, slack_app_token=APP_TOKEN)
    (socket,) = await eventually(lambda: chat.fake.sockets)
    await until_caught_up(chat, database_url)
    chat.fake.outages.start("apps.connections.open", 503, seconds=2)
    await socket.close()
    with chat.undelivered():
        await chat.say(team.ana, team.ops, "remember: lunch is at noon")
    assert await eventually(lambda: confirmed(chat), 45) == ["lunch is at noon"]


@only_slack
@pytest.mark.parametrize(
    ("allowed", "seconds", "most_refusals"),
    [(TIERS, 60, 0), (dict.fromkeys(TIERS, 8), 1, 30)],
    ids=["published", "stricter than published"],
)
async def test_catching_up_on_many_channels_keeps_to_slacks_limits(
    chat, team, stopped, kept, allowed, seconds, most_refusals
):
    rooms = [chat.channel(f"room{number}", team.ana) for number in range(16)]
    await asyncio.gather(*(chat.say(team.ana, room, "hello") for room in rooms))
    async with stopped():
        chat.fake.page_size, chat.fake.limits = 200, RateLimits(allowed, seconds)
        for room in rooms:
            await chat.say(team.ana, room, "lunch is at noon")
    assert await kept() == ["lunch is at noon"] * len(rooms)
    assert chat.fake.limits.refused.total() <= most_refusals
