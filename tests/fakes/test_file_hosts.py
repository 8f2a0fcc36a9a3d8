"""The fakes give files as the services document it."""

from tests.fakes.slack import SIGN_IN_PAGE, TOKEN


async def fetched(http, url, token=None):
    async with http.get(url, headers={"Authorization": f"Bearer {token}"} if token else {}) as response:
        return response.status, await response.text()


async def test_slack_gives_a_file_only_to_a_token_with_the_scope_and_only_until_it_is_deleted(fake_slack, http):
    ops = fake_slack.channel("ops", ana := fake_slack.user("Ana"))
    with fake_slack.undelivered():
        sent = await fake_slack.share_file(ana, ops, "the plan.txt", "go north", redirect="?moved")
        url = sent.file.described["url_private_download"]
        assert [await fetched(http, url, token) for token in (TOKEN, None)] == [(200, "go north"), (200, SIGN_IN_PAGE)]
        await fake_slack.delete_file(sent)
    assert (await fetched(http, url, TOKEN))[0] == 404
    fake_slack.fake.scopes.remove("files:read")
    assert await fetched(http, url, TOKEN) == (200, SIGN_IN_PAGE)


async def test_a_teams_download_address_needs_no_token_and_objects_to_one(fake_teams, http):
    ana = fake_teams.user("Ana")
    delivered = []

    async def note(activity):
        delivered.extend(activity["attachments"])

    fake_teams.deliver = note
    for place in (fake_teams.direct(ana), fake_teams.channel("ops", ana)):
        await fake_teams.share_file(ana, place, "plan.txt", "go north", wait=False)
    download, reference = delivered
    assert (reference["contentType"], "content" in reference) == ("reference", False)
    assert await fetched(http, download["content"]["downloadUrl"]) == (200, "go north")
    assert fake_teams.fake.violations == []
    await fetched(http, download["content"]["downloadUrl"], "ours")
    assert "token" in fake_teams.fake.violations.pop()
