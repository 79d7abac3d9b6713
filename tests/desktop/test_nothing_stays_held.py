import asyncio
from contextlib import closing, suppress

import psutil
import pytest
from hypothesis import HealthCheck, example, given, settings
from hypothesis import strategies as st

from agentd.actuation.actions import Click, Drag, Hold, Look, Move, Press, Scroll, Type
from agentd.actuation.backends import open_backend
from agentd.actuation.executor import Executor
from agentd.actuation.guard import Guard, RefusedError
from agentd.actuation.releaser import Releaser
from agentd.perception.geometry import Point
from tests.support.probe import held_down, is_alive, until
from tests.support.probe_rig import screens

pytestmark = pytest.mark.parametrize("screen", screens()[:1], indirect=True)

POINTS = st.builds(Point, st.integers(-20, 320), st.integers(-20, 220))
CHORDS = st.lists(st.sampled_from(["shift", "ctrl", "w", "a", "up"]), min_size=1, max_size=3).map(tuple)
ACTIONS = st.one_of(
    st.builds(Hold, CHORDS, st.just(30)),
    st.builds(Press, CHORDS),
    st.builds(Click, POINTS, st.sampled_from(["left", "right"]), st.integers(1, 2)),
    st.builds(Drag, POINTS, POINTS),
    st.builds(Move, POINTS),
    st.builds(Scroll, st.integers(-2, 2), POINTS),
    st.builds(Type, st.text("aA!", max_size=4)),
    st.builds(Look, st.integers(-20, 20), st.integers(-20, 20)),
)
FAULTS = st.sampled_from(["suspend", "resume", "release_all", "cancel", "break", "defocus", "refocus"])


class Breakable:
    """The real back end, which can be made to fail just after a press has gone out."""

    def __init__(self):
        self.real, self.broken = open_backend(), False

    def __getattr__(self, name):
        return getattr(self.real, name)

    def send(self, switch, down):
        self.real.send(switch, down)
        if down and self.broken:
            self.broken = False
            raise OSError("broken on purpose")


def test_after_any_actions_and_faults_stopping_leaves_nothing_held(rig):
    other = rig.focus(rig.probe("Other", "200x100+600+100"))
    backend, seen, was_holding = Breakable(), rig.observe(), []
    executor = rig.enter_context(closing(Executor(backend, Guard(rig.window, [], []), 5)))

    async def play(script):
        tasks = []
        faults = {
            "cancel": lambda: tasks and tasks[-1].cancel(),
            "break": lambda: setattr(backend, "broken", True),
            "defocus": other.focus,
            "refocus": rig.window.focus,
        }
        for step, pause in script:
            if isinstance(step, str):
                (faults.get(step) or getattr(executor, step))()
            else:
                tasks.append(asyncio.create_task(executor.perform(step, seen)))
            await asyncio.sleep(pause)
        was_holding.append(executor.holding)
        executor.suspend()
        assert not held_down()
        for outcome in await asyncio.gather(*tasks, return_exceptions=True):
            assert outcome is None or isinstance(outcome, RefusedError | OSError | asyncio.CancelledError)
        assert not held_down()
        assert not executor.holding

    @settings(max_examples=30, suppress_health_check=list(HealthCheck))
    @given(st.lists(st.tuples(ACTIONS | FAULTS, st.sampled_from([0, 0.003, 0.012])), min_size=1, max_size=8))
    @example([(Hold(("shift", "w"), 30), 0), ("break", 0), (Press(("a",)), 0)])
    def check(script):
        until(rig.window.focus)
        executor.resume()
        runner.run(play(script))

    with asyncio.Runner() as runner:
        check()
    assert any(was_holding)


def test_a_release_guard_that_dies_is_replaced_and_told_everything(rig):
    with closing(open_backend()) as backend, closing(Releaser()) as releaser:
        first, second = backend.key("shift"), backend.key("ctrl")
        releaser.pressing(first)
        backend.send(first, True)
        guard = psutil.Process(releaser.pid)
        processes = [guard, *guard.children()]
        for process in processes:
            with suppress(psutil.NoSuchProcess):  # on Windows its console ends with it
                process.kill()
        until(lambda: not any(map(is_alive, processes)))
        releaser.pressing(second)
        backend.send(second, True)
        until(lambda: len(held_down()) >= 2)
    until(lambda: not held_down())
