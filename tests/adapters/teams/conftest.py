import pytest


@pytest.fixture
def ana(fake_teams):
    return fake_teams.user("Ana")


@pytest.fixture
def dev(fake_teams, ana):
    return fake_teams.channel("dev", ana)
