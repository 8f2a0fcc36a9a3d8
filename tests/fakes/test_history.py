"""The fakes give history as the services document it."""

from tests.fakes.limits import RateLimits
from tests.fakes.slack import TOKEN


async def slack_call(slack, method, **query):
    async with slack.http.get(f"{slack.fake.url}/api/{method}", params={"token": TOKEN, **query}) as response:
        return response.status, response.headers.get("Retry-After"), await response.json()


async def graph_pages(teams, url):
    pages = []
    while url:
        headers = {"Authorization": "Bearer for https://graph.microsoft.com/.default"}
        async with teams.http.get(url, headers=headers, raise_for_status=True) as response:
            pages.append(await response.json())
        url = pages[-1].get("@odata.nextLink")
    return [message for page in pages for message in page["value"]]


async def test_a_slack_cursor_skips_nothing_when_a_message_is_deleted_between_pages(fake_slack):
    ops = fake_slack.channel("ops", ana := fake_slack.user("Ana"))
    with fake_slack.undelivered():
        sent = [await fake_slack.say(ana, ops, str(number)) for number in range(4)]
        reply = await fake_slack.say(ana, ops, "a reply", sent[0].id)
        *_, first = await slack_call(fake_slack, "conversations.history", channel=ops)
        await fake_slack.delete(sent[-1])
    cursor = first["response_metadata"]["next_cursor"]
    *_, second = await slack_call(fake_slack, "conversations.history", channel=ops, cursor=cursor)
    assert [one["text"] for one in first["messages"] + second["messages"]] == ["3", "2", "1", "0"]
    assert (first["has_more"], second["has_more"], second["messages"][-1]["latest_reply"]) == (True, False, reply.id)


async def test_slack_refuses_only_the_method_whose_allowance_is_spent(fake_slack):
    fake_slack.fake.limits = RateLimits({"users.list": 2, "conversations.list": 2})
    answers = [await slack_call(fake_slack, method) for method in (*["users.list"] * 3, "conversations.list")]
    assert [(status, bool(wait)) for status, wait, _ in answers] == [(200, False)] * 2 + [(429, True), (200, False)]
    assert fake_slack.fake.limits.refused == {"users.list": 1}


async def test_graph_lists_a_thread_by_its_last_change_and_keeps_a_deleted_reply_with_no_body(fake_teams):
    teams, fake_teams.fake.graph_allowed = fake_teams, True
    ops = teams.channel("ops", ana := teams.user("Ana"))
    with teams.undelivered():
        with teams.ago(days=9):
            old = await teams.say(ana, ops, "old")
            replies = [await teams.say(ana, ops, f"reply {number}", old.id) for number in range(6)]
        newer = [await teams.say(ana, ops, f"newer {number}") for number in range(3)]
        await teams.delete(replies[0])
    roots = await graph_pages(teams, f"{teams.fake.url}/graph/teams/group-1/channels/{ops}/messages?$expand=replies")
    assert [root["id"] for root in roots] == [one.id for one in (old, *newer[::-1])]
    listed = roots[0]["replies"] + await graph_pages(teams, roots[0]["replies@odata.nextLink"])
    assert [reply["id"] for reply in listed] == [reply.id for reply in replies[::-1]]
    assert (bool(listed[-1]["deletedDateTime"]), listed[-1]["body"]["content"]) == (True, "")


async def test_slack_gives_a_reply_by_its_own_ts_with_its_reactions(fake_slack):
    ops = fake_slack.channel("ops", ana := fake_slack.user("Ana"))
    with fake_slack.undelivered():
        root = await fake_slack.say(ana, ops, "a question")
        reply = await fake_slack.say(ana, ops, "a reply", root.id)
        await fake_slack.react(ana, reply, "👍")
    *_, found = await slack_call(fake_slack, "conversations.replies", channel=ops, ts=reply.id)
    assert [(one["text"], one["thread_ts"], one["reactions"]) for one in found["messages"]] == [
        ("a reply", root.id, [{"name": "+1", "users": [ana], "count": 1}])
    ]
