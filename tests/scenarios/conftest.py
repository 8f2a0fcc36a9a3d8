from types import SimpleNamespace

import pytest

from tests.scenarios.clocks import Clock
from tests.scenarios.scripts import Script


@pytest.fixture
def script(model):
    return Script(model)


@pytest.fixture
def clock(chat):
    return Clock(chat).drives(chat.server)


@pytest.fixture
def team(chat):
    """Two full members, two channels that are open to both, and a private one of Ana's."""
    ana, bo = chat.user("Ana"), chat.user("Bo")

    async def discuss(channel, *texts):
        """A thread in which Ana and Bo take turns."""
        sent = [await chat.say(ana, channel, texts[0])]
        for number, text in enumerate(texts[1:]):
            sent.append(await chat.say((bo, ana)[number % 2], channel, text, sent[0].id))
        return sent

    return SimpleNamespace(
        discuss=discuss,
        ana=ana,
        bo=bo,
        ops=chat.channel("ops", ana, bo),
        dev=chat.channel("dev", ana, bo),
        board=chat.channel("board", ana, private=True),
    )
