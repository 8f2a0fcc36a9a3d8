"""Audiences when Slack's rate limits allow far fewer look-ups than there are askers."""

import pytest

from benchmarks.large_workspace import Company, Size, leaking_prompts
from tests.fakes.limits import RateLimits
from tests.fakes.slack import TIERS
from tests.operating import a_day_passes, until_caught_up

SECRET = "we are buying Initech in May"
QUESTION = "who are we buying?"
SMALL = Size(
    people=150, guests=4, channels=40, joined=20, private=4, with_guests=2, members=30, questions=10, recalls=25
)


async def warm_up(slack, database_url):
    await a_day_passes(database_url)
    await until_caught_up(slack, database_url)


async def test_a_burst_of_askers_all_get_their_full_audience_and_no_more(serve, fake_slack, model, database_url):
    company = Company(fake_slack, SMALL)
    fake_slack.fake.limits = RateLimits({method: calls // 10 for method, calls in TIERS.items()}, seconds=1)
    fake_slack.fake.page_size = 50
    await serve(fake_slack)
    await company.save_facts()
    await warm_up(fake_slack, database_url)

    outcomes = await company.ask_all(seconds=0)

    assert sum(one.is_full for one in outcomes) == SMALL.questions + SMALL.recalls
    assert [one for one in outcomes if one.leaks or one.seconds is None] == []
    assert leaking_prompts(model) == 0


@pytest.fixture
def exhaust(fake_slack):
    """Spends every allowance, for longer than a look-up is waited for."""

    def spend():
        fake_slack.fake.limits = RateLimits(TIERS, seconds=10)
        fake_slack.fake.limits.exhaust()

    return spend


async def test_with_the_limits_spent_only_the_member_who_left_loses_a_private_channel(
    serve, fake_slack, exhaust, database_url
):
    slack = fake_slack
    ana, bo = slack.user("Ana"), slack.user("Bo")
    dev, board = slack.channel("dev", ana, bo), slack.channel("board", ana, bo, private=True)
    await serve(slack)
    await slack.say(ana, board, f"remember: {SECRET}")
    await warm_up(slack, database_url)
    assert [await slack.recall(user, dev, "buying") for user in (ana, bo)] == [[SECRET]] * 2

    exhaust()
    await slack.leave(bo, board)

    assert [await slack.recall(user, dev, "buying") for user in (bo, ana)] == [[], [SECRET]]


async def test_with_the_limits_spent_only_the_channel_that_a_guest_joined_loses_the_others(
    serve, fake_slack, exhaust, model, database_url
):
    slack = fake_slack
    ana = slack.user("Ana")
    ops, dev, sales, quiet = (slack.channel(name, ana) for name in ("ops", "dev", "sales", "quiet"))
    await serve(slack)
    await slack.say(ana, ops, f"remember: {SECRET}")
    await warm_up(slack, database_url)
    assert [SECRET in (await slack.ask(ana, channel, QUESTION)).text for channel in (dev, sales)] == [True, True]

    exhaust()
    await slack.join(slack.user("Gus", guest=True), dev, wait=False)

    assert "Initech" not in (await slack.ask(ana, dev, QUESTION)).text + model.prompts[-1]
    assert [SECRET in (await slack.ask(ana, channel, QUESTION)).text for channel in (sales, quiet)] == [True, True]
