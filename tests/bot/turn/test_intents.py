from datetime import UTC, datetime

import pytest

from bot import commands
from bot.chat import tags
from bot.chat.commands import ARGUMENTS, Command, UnknownCommand
from bot.chat.events import Message
from bot.turn.intents import (
    BareMention,
    Courtesy,
    FollowUp,
    Proposal,
    Question,
    SaveWhilePaused,
    StatusQuestion,
    Tags,
    Talk,
    read_intents,
)
from memory.values.records import Ref

NOW, HERE = datetime(2026, 3, 5, tzinfo=UTC), Ref("slack", "T1", "C1")


def intents(text, paused=False, **fields):
    message = Message(place=HERE, id="1", author=HERE, text=text, said_at=NOW, to_bot="@Teamlore" in text, **fields)
    return [type(intent) for intent in read_intents(message, tags.of(message), paused=paused)]


@pytest.mark.parametrize(
    ("text", "listening", "paused"),
    [
        ("the build is green", [Talk, Proposal], []),
        ("remember: the gate code is 1234", [Tags], [SaveWhilePaused]),
        ("decision: Stripe for payments", [Tags], [SaveWhilePaused]),
        ("@Teamlore forget 12", [Command], [Command]),
        ("@Teamlore forget it, what is the gate code?", [Talk, Proposal, Question], [Question]),
        ("@Teamlore /teamlore recal staging", [UnknownCommand], [UnknownCommand]),
        ("@Teamlore remember: lunch is at noon. When is standup?", [Tags, Proposal, Question], [SaveWhilePaused]),
        ("@Teamlore where were we?", [Talk, Proposal, StatusQuestion], [StatusQuestion]),
        ("@Teamlore", [BareMention], [BareMention]),
        ("@Teamlore thanks a lot! 🙏", [Talk, Proposal, Courtesy], [Courtesy]),
        ("@Teamlore thanks, and prod?", [Talk, Proposal, Question], [Question]),
        ("@Teamlore what happened to the build yesterday?", [Talk, Proposal, Question], [Question]),
    ],
)
def test_a_message_is_read_into_its_intents_with_saving_first(text, listening, paused):
    assert (intents(text), intents(text, paused=True)) == (listening, paused)


@pytest.mark.parametrize(
    ("text", "may_be"),
    [("and for prod?", True), ("what about friday", True), ("forget that", True), ("ok, on it", False), ("ty!", False)],
)
def test_only_a_question_or_a_request_in_a_thread_may_be_a_follow_up(text, may_be):
    assert (FollowUp in intents(text, thread_id="0"), FollowUp in intents(text)) == (may_be, False)


def test_another_bots_words_are_only_talk():
    assert intents("remember: let's use Redis\ndecision: use Redis", from_bot=True) == [Talk]


def test_every_command_in_the_grammar_has_a_handler():
    assert ARGUMENTS.keys() == commands.HANDLERS.keys()
