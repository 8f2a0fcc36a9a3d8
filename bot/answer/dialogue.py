"""The exchange with the model: the first prompt, and then its tools, within bounds of rounds, tokens and time."""

import asyncio
import logging
from dataclasses import dataclass, field

from bot.answer import first_prompt, proposals, tools
from bot.answer.acting import Acting
from bot.answer.first_prompt import FirstPrompt
from bot.answer.lookups import Lookups
from bot.answer.recall import Recalled
from bot.llm import prompts
from bot.llm.client import Json, LanguageModel, PromptTooLongError, opening
from bot.llm.completions import Call, Completion, ToolsError
from bot.turn.evidence import Evidence
from bot.turn.turn import Turn
from memory.errors import InputError, NotFoundError
from memory.text import offloading
from memory.values.entries import Entry
from memory.views import budget

_ROUNDS, _CALLS_A_ROUND = 4, 6
# Tools return up to the first prompt's budget in a round, and this many times that in all.
_TOKENS_IN_ALL = 2
_LEAST_ROOM = 200
# Once this share of the time has gone, the rest is kept for the answer.
_TIME_FOR_TOOLS = 0.6
_LAST_CALL = "\nThere can be no more calls. Answer now from what you have."
logger = logging.getLogger(__name__)


@dataclass
class Dialogue:
    turn: Turn
    evidence: Evidence
    model: LanguageModel
    question: str
    recalled: Recalled
    acting: Acting
    # What the asker should know of how the answer was made.
    notes: list[str] = field(default_factory=list)
    _lookups: Lookups = field(init=False)
    _deadline: float = field(init=False)
    _shows_progress: bool = False

    def __post_init__(self) -> None:
        self._lookups = Lookups(self.turn, self.evidence, [], self.recalled.pasts)
        self._deadline = self.model.deadline()

    @property
    def shown(self) -> list[Entry]:
        """All that the model was given."""
        return [entry for sheet in self._lookups.sheets for entry in sheet.entries]

    async def run(self) -> Completion | tools.CatchUp | None:
        """None if what was asked for has been done, and there is nothing to add."""
        try:
            return await self.model.within_window(self.turn.bot.settings.context_tokens, self._with_budget)
        finally:
            if self._shows_progress:
                await self.turn.platform.progress(self.turn.message, "")

    async def _with_budget(self, tokens: int) -> Completion | tools.CatchUp | None:
        prompt = await offloading.by_size(
            sum(len(line.text) for line in self.recalled.setting.lines),
            lambda: first_prompt.fit(self.turn, self.question, self.recalled, tokens),
        )
        self._lookups.sheets, self.notes = [prompt.rules, prompt.memory, prompt.thread], prompt.left_out
        if self.model.has_tools:
            try:
                return await self._with_tools(prompt, tokens)
            except ToolsError as error:
                logger.warning("The language model %s, so it gets no tools for this answer.", error)
        self._lookups.sheets, self.notes = self._lookups.sheets[:3], prompt.left_out
        return await self.model.complete(self._system("no_tools"), prompt.text, self._deadline)

    def _system(self, tool_advice: str) -> str:
        parts = ["answer", *(() if self.turn.message.to_bot else ("unaddressed",)), tool_advice]
        return "".join(map(prompts.load, parts))

    async def _with_tools(self, prompt: FirstPrompt, tokens: int) -> Completion | tools.CatchUp | None:
        messages, left, may_call = opening(self._system("tools"), prompt.text), _TOKENS_IN_ALL * tokens, True
        for round_number in range(1, _ROUNDS + 2):
            try:
                completion = await self.model.converse(messages, tools.OFFERED, self._deadline, may_call=may_call)
            except PromptTooLongError:
                if round_number == 1:
                    raise
                raise ToolsError("has no room for the tools' results") from None
            if not completion.calls:
                return completion
            if not may_call:
                break
            results = await self._serve(completion.calls, min(left, tokens))
            if not isinstance(results, list):
                return results
            left -= sum(budget.tokens(result["content"]) for result in results)
            may_call = round_number < _ROUNDS and left >= _LEAST_ROOM and self._has_time()
            if not may_call:
                results[-1]["content"] += _LAST_CALL
            messages += [completion.message, *results]
        raise ToolsError("went on calling tools")

    def _has_time(self) -> bool:
        left = self._deadline - asyncio.get_running_loop().time()
        return left > (1 - _TIME_FOR_TOOLS) * self.turn.bot.settings.model_seconds

    async def _serve(self, calls: tuple[Call, ...], tokens: int) -> list[Json] | tools.CatchUp | None:
        """The results, or what ends the exchange."""
        results = ["Too many calls at once."] * len(calls)
        wanted: dict[int, tools.Tool] = {}
        for number, call in enumerate(calls[:_CALLS_A_ROUND]):
            try:
                wanted[number] = tools.read(call)
            except InputError as error:
                results[number] = str(error)
        if actions := {number: tool for number, tool in wanted.items() if isinstance(tool, tools.Action)}:
            verdict = await proposals.judge(self.acting, self.model, list(actions.values()), self.shown)
            if verdict.is_all:
                return None
            for number, result in zip(actions, verdict.results, strict=True):
                results[number] = result
        if catch_up := next((tool for tool in wanted.values() if isinstance(tool, tools.CatchUp)), None):
            return catch_up
        lookups = {number: tool for number, tool in wanted.items() if isinstance(tool, tools.Lookup)}
        for number, tool in lookups.items():
            results[number] = await self._look_up(
                tool, max(tokens // len(lookups), _LEAST_ROOM), first=number == min(lookups)
            )
        return [
            {"role": "tool", "tool_call_id": call.id, "content": text}
            for call, text in zip(calls, results, strict=True)
        ]

    async def _look_up(self, tool: tools.Lookup, tokens: int, *, first: bool) -> str:
        if first:
            # It says nothing of what is looked for, since it is shown before any check.
            self._shows_progress, self.notes = True, []
            step = "searching memory" if isinstance(tool, tools.Search) else "reading"
            await self.turn.platform.progress(self.turn.message, step)
        try:
            return await self._lookups.serve(tool, tokens)
        except (InputError, NotFoundError) as error:
            return str(error)
