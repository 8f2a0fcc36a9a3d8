from pathlib import Path

import pytest

from adapters.settings import Settings
from memory.errors import SetupError


def test_the_prefixed_form_wins_even_from_the_file(monkeypatch):
    Path(".env").write_text('TEAMLORE_OPENAI_MODEL="ours"\r\nexport TEAMLORE_DATABASE_URL=\r\n', encoding="utf-8-sig")
    monkeypatch.setenv("OPENAI_MODEL", "theirs")
    monkeypatch.setenv("DATABASE_URL", "postgresql://theirs")
    monkeypatch.setenv("TEAMLORE_ADMINS", "U1, U2")
    monkeypatch.setenv("ARCHIVE_DAYS", "1")
    settings = Settings.load()
    assert (settings.openai_model, settings.database_url) == ("ours", None)
    assert (settings.admins, settings.archive_days) == ({"U1", "U2"}, None)


def test_a_bad_value_is_named():
    with pytest.raises(SetupError, match=r"TEAMLORE_ARCHIVE_DAYS: .*integer.*Correct it"):
        Settings.load({"TEAMLORE_ARCHIVE_DAYS": "soon"})


def channels(written):
    Path(".env").write_text(f"# Ours\nTEAMLORE_ADMINS=U1 #Ana\n\n{written}\nTEAMLORE_ARCHIVE_DAYS=7 #a week\n")
    settings = Settings.load()
    assert (settings.admins, settings.archive_days) == ({"U1"}, 7)
    return settings.channels


@pytest.mark.parametrize(
    ("written", "names"),
    [
        ("= #eng,#ops", {"#eng", "#ops"}),
        ("=#eng, #ops", {"#eng", "#ops"}),
        (" = #eng #ops,", {"#eng", "#ops"}),
        ("=eng, #ops # only these, for now", {"eng", "#ops"}),
        ("=eng # only these, not #ops", {"eng"}),
        ("=#Release Planning, C# help, #ops\r", {"#Release Planning", "C# help", "#ops"}),
        ('="#eng, Sprint #4" # only these', {"#eng", "Sprint #4"}),
        ("=${TEAMLORE_ADMINS}, #ops", {"U1", "#ops"}),
        ("= #not this one\nexport TEAMLORE_CHANNELS= #eng", {"#eng"}),
        ("=", set()),
        ('=""', set()),
    ],
)
def test_a_hash_before_a_name_is_a_channel_and_before_a_space_a_comment(written, names):
    assert channels(f"TEAMLORE_CHANNELS{written}") == names


@pytest.mark.parametrize(
    ("written", "cause"),
    [
        ("=eng #ops", "either a channel or a comment"),
        ("=eng, #only these", "either a channel or a comment"),
        ('="#eng" #ops', "either a channel or a comment"),
        ("= # eng, ops", "names no channel"),
        ("=,", "names no channel"),
        ("=${NOT_SET_ANYWHERE}", "names no channel"),
        ('="#eng", "#ops"', "quote is out of place"),
        ('="#eng', "quote is out of place"),
        (" #eng", "= is missing"),
        (": eng", "= is missing"),
    ],
)
def test_a_list_of_channels_that_is_unclear_or_comes_to_nothing_is_refused(written, cause):
    with pytest.raises(SetupError, match=f"TEAMLORE_CHANNELS.*{cause}.*Write it like"):
        channels(f"TEAMLORE_CHANNELS{written}")


def test_the_environments_channels_win_over_an_unclear_line(monkeypatch):
    monkeypatch.setenv("TEAMLORE_CHANNELS", "#eng #ops")
    assert channels("TEAMLORE_CHANNELS=eng #ops") == {"#eng", "#ops"}
    monkeypatch.setenv("TEAMLORE_CHANNELS", ",")
    with pytest.raises(SetupError, match="names no channel"):
        Settings.load()


def test_a_folder_named_env_is_no_file_of_settings():
    Path(".env").mkdir()
    assert Settings.load().channels == set()
