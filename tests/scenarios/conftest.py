from types import SimpleNamespace

import pytest


@pytest.fixture
def team(chat):
    """Two full members, two channels that are open to both, and a private one of Ana's."""
    ana, bo = chat.user("Ana"), chat.user("Bo")
    return SimpleNamespace(
        ana=ana,
        bo=bo,
        ops=chat.channel("ops", ana, bo),
        dev=chat.channel("dev", ana, bo),
        board=chat.channel("board", ana, private=True),
    )
