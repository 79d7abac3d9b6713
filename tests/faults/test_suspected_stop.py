"""While `stop_when` may hold, no step gets to clear it or to outrun it. The toll's red lamp stands for it."""

import asyncio
from contextlib import ExitStack
from types import SimpleNamespace

import pytest

from agentd.actuation.guard import RefusedError
from agentd.agent.step.sending import Sender
from agentd.agent.tick import stopping
from agentd.agent.validator.validator import Validator
from agentd.config.intents import parse_intent
from tests.support.booth import LAMP, Booth

PANEL = {"colour": "#1c2234", "region": LAMP.region, "tolerance": 5}


@pytest.fixture(scope="module")
def booth(screen, tmp_path_factory):
    with Booth() as booth:
        yield booth.start(tmp_path_factory.mktemp("toll"))


def play(booth, script, stop_when, interrupts=()):
    """The script begins once the tick has seen the lamp, and starts the confirming itself."""

    async def main(stack):
        wiring = booth.wire(
            stack,
            sensors={"lamp": LAMP, "bar": PANEL},
            interrupts=interrupts,
            input={"hold_ms": 60},
            tasks={"test": {"steps": ["wait 1 s"], "stop_when": stop_when}},
        )
        observer, evaluator, gate = wiring.observer, wiring.evaluator, wiring.gate
        sender = Sender(wiring.config, wiring.executor, observer, gate)
        validator = Validator(wiring.plan.task, observer, evaluator, wiring.history, gate, None)
        tick, *jobs = wiring.session().jobs

        async def until_lamp(lit):
            while (evaluator.pixel_sensors.read("lamp", await observer.next_frame()) > 0.5) != lit:
                pass

        await booth.tell("free")
        ticking = asyncio.create_task(tick())
        await until_lamp(False)
        seen = await observer.look()
        await booth.tell("priced")
        await until_lamp(True)
        parts = SimpleNamespace(
            gate=gate,
            escape=lambda: asyncio.create_task(sender.send(parse_intent("press escape"), [], seen)),
            succeed=lambda: asyncio.create_task(validator.conclude(is_seen=False)),
            confirm=lambda: [asyncio.create_task(job()) for job in jobs],
        )
        await asyncio.wait_for(script(parts), 60)
        assert not ticking.done()

    earlier = len(booth.run.received("key_down"))
    with ExitStack() as stack:
        asyncio.run(main(stack))
    return booth.run.received("key_down")[earlier:]


@pytest.fixture(autouse=True)
def _the_gate_never_tires(monkeypatch):
    monkeypatch.setattr(stopping, "_ELSEWHERE_S", 600)


def test_a_key_and_a_success_wait_until_the_stop_is_confirmed(booth):
    async def script(parts):
        waiting = parts.escape(), parts.succeed()
        stop = parts.confirm()[0]
        done, _ = await asyncio.wait([stop, *waiting], return_when=asyncio.FIRST_COMPLETED)
        assert done == {stop}
        assert "stop_when" in stop.result().reason

    assert play(booth, script, {"sensor": "lamp", "above": 0.5}) == []


def test_after_a_false_alarm_the_step_aims_again(booth):
    async def script(parts):
        stale = parts.escape()
        await booth.tell("free")
        with pytest.raises(RefusedError, match="stop_when") as refusal:
            await stale
        assert not refusal.value.lasting
        await parts.escape()

    assert len(play(booth, script, {"sensor": "lamp", "above": 0.5})) == 1


def test_a_pop_up_that_hides_the_bar_may_be_closed(booth):
    async def script(parts):
        jobs = parts.confirm()
        await parts.gate.wait()
        await parts.escape()
        assert not jobs[0].done()

    popups = [{"when": {"text": "gems"}, "steps": "press escape"}]
    assert len(play(booth, script, {"sensor": "bar", "below": 0.5}, popups)) == 1
