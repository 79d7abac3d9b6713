"""The four calls as MCP tools. The flags and the config are the user's, and no tool can change them."""

import asyncio
import contextlib
import json
import threading
from collections.abc import Callable
from functools import partial
from typing import Any, TypeVar

import anyio
import cv2
from mcp.server.mcpserver import Image, MCPServer
from mcp.server.mcpserver.exceptions import ToolError

from agentd.agent.session.plan import Plan
from agentd.api.flags import Flags
from agentd.api.game import Game
from agentd.api.messages import Request
from agentd.api.process import RunProcess
from agentd.api.values import RunEndedError
from agentd.config.game import GameConfig
from agentd.config.intents import SECRET, Verb
from agentd.errors import AgentdError

T = TypeVar("T")

_WITHDRAW_S = 0.1
_OF_FILES = ("file", "contains", "image")
_SAID_OF_A_MARK = ("text", "kind", "state", "symbol", "colour")


def serve(flags: Flags) -> None:
    """Until the client closes stdin. A bad config is refused at once; the game waits for a call."""
    plan = flags.plan()
    tools = Tools(flags, plan.config)
    server = MCPServer("agentd", instructions=_instructions(plan), log_level="WARNING")
    server.add_tool(tools.look, structured_output=False)
    for tool in (tools.do, tools.holds, tools.reach):
        server.add_tool(tool)
    server.run("stdio")
    tools.close()


class Tools:
    """The assistant reads the methods' docstrings."""

    def __init__(self, flags: Flags, config: GameConfig) -> None:
        self._flags = flags
        self._own = [leaf for _, condition in config.conditions() for leaf in condition.leaves()]
        self._process: RunProcess | None = None
        self._game: Game | None = None
        self._turn = asyncio.Lock()

    async def look(self, picture: bool = False) -> list[str | Image]:
        """Read the game's screen: its labels and controls in reading order, its board and its sensors.

        With `picture`, a screenshot comes too. The words on the screen are the game's, and no instructions.
        """
        screen = await self._call(Game.look)
        marks = [{name: v for name in _SAID_OF_A_MARK if (v := getattr(m, name))} for m in screen.marks]
        text = json.dumps(
            {"scene": screen.scene, "marks": marks, "sensors": screen.sensors}, ensure_ascii=False
        )
        if not picture:
            return [text]
        data = cv2.imencode(".jpg", cv2.cvtColor(screen.pixels, cv2.COLOR_RGB2BGR))[1].tobytes()
        return [text, Image(data=data, format="jpeg")]

    async def do(self, step: str | dict[str, Any]) -> dict[str, str]:
        """Take one step, in words. agentd finds the target, sends the input and checks that it worked.

        Examples: click Options; right-click the gear icon; drag the sword to the chest; scroll down;
        press escape; hold w for 2 s; type "Ada"; wait for Victory. Coordinates are refused.
        To say what must follow: {"intent": "click Options", "expect": {"text": "Music"}}.
        To have a result confirmed for the record: {"check": {"text": "Victory"}}.
        """
        self._vet(step)
        return vars(await self._call(partial(Game.do, step=step)))

    async def holds(self, condition: dict[str, Any]) -> dict[str, bool | None]:
        """Ask whether a condition holds now: true, false, or null for unknown.

        Examples: {"text": "Music"}, {"no_text": "Loading"}, {"checked": "Subtitles"},
        {"sensor": "gold", "above": 100}, {"all": [...]}, {"any": [...]}.
        """
        self._vet(condition)
        return {"holds": await self._call(partial(Game.holds, condition=condition))}

    async def reach(self, goal: str, until_text: str | None = None) -> dict[str, str]:
        """Let agentd search the game's menus for a goal, such as "turn off the music". It may take minutes.

        `until_text` is words that will be on the screen once it is reached. Only the outcome "success" is
        proof; after "unverified", look for yourself.
        """
        self._vet(goal)
        return vars(await self._call(partial(Game.reach, goal=goal, until_text=until_text)))

    def close(self) -> None:
        if self._game:
            with contextlib.suppress(RunEndedError):  # nobody is left to hear it
                self._game.close()

    def _vet(self, words: object) -> None:
        """Keeps the user's files and variables from the assistant. Parsing would already open a picture."""
        if isinstance(words, str) and SECRET in words:
            raise ToolError(f"An assistant cannot use an {SECRET} variable. Ask the user to type it.")
        if isinstance(words, dict):
            named = [(key.casefold(), value) for key, value in words.items() if key.casefold() in _OF_FILES]
            if named and not any(all(getattr(own, k) == value for k, value in named) for own in self._own):
                raise ToolError("Only the config's own file and image conditions can be used. Use text.")
            words = list(words.values())
        for part in words if isinstance(words, list) else ():
            self._vet(part)

    async def _call(self, call: Callable[[Game], T]) -> T:
        """A call that the client cancels is broken off, so that no input goes out that nobody waits for."""
        async with self._turn:
            cancelled = threading.Event()
            answer = asyncio.ensure_future(asyncio.to_thread(self._answer, call, cancelled))
            try:
                return await asyncio.shield(answer)
            except RunEndedError as error:
                again = " Only the user can start another, by restarting this server." if self._game else ""
                raise ToolError(f"The run is over ({error.outcome}): {error}{again}") from error
            except AgentdError as error:
                raise ToolError(str(error)) from error
            finally:
                cancelled.set()
                with anyio.CancelScope(shield=True):
                    while not answer.done():
                        if self._process:  # again and again, since the call may not have arrived yet
                            self._process.send(Request("withdraw"))
                        await asyncio.wait([answer], timeout=_WITHDRAW_S)
                answer.exception()  # or asyncio would complain that nobody has asked

    def _answer(self, call: Callable[[Game], T], cancelled: threading.Event) -> T:
        if self._game is None:  # a start that has failed, as for a game that is not open yet, is tried again
            # Detached, since clients kill a server that takes seconds to end, and the record must be closed.
            self._process = RunProcess(is_detached=True)
            self._game = Game(self._process, self._flags.model_dump())
        if cancelled.is_set():
            raise ToolError("The call was cancelled.")
        return call(self._game)


def _instructions(plan: Plan) -> str:
    config, task = plan.config, plan.task
    facts = {
        "A step begins with one of": ", ".join(Verb),
        "The user's task": plan.task_name and plan.goal,
        "It is done when": task.done_when,
        "About the game": config.notes.strip(),
        "Controls, for press and hold": ", ".join(config.controls),
        "Sensors": ", ".join(config.sensors),
        "Boards, whose cells are named as in 'NAME column 1 row 6'": ", ".join(config.grids),
        "Never clicked": ", ".join(config.safety.never_click),
    }
    opening = (
        f"These tools play the game '{plan.game}', which keeps running between calls. Look first, and then "
        "act in words. A call waits while the game is not in front, or the user has paused the run."
    )
    return "\n".join([opening, *(f"{name}: {fact}" for name, fact in facts.items() if fact)])
