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
