"""While a `never_confirm` entry holds, nothing but a way out reaches the game."""

import asyncio
from contextlib import ExitStack, closing

import numpy as np
import pytest

from agentd.actuation.actions import Chase, Click, Drag, Hold, Press, Type
from agentd.actuation.guard import RefusedError
from agentd.config.conditions import Condition
from agentd.perception.geometry import Point
from agentd.perception.text import search as text_search
from tests.support.booth import LAMP, TOLL, Booth
from tests.support.fake import play
from tests.support.probe import Probe, held_down
from tests.support.runs import WITH_TEST_MODEL, Run, wait_until

CONFIRM, CANCEL = Point(135, 191), Point(345, 191)
ENTER = Press(("enter",))
GEMS = Condition(text="gems")


class GuardedBooth(Booth):
    def play(self, script, entry=GEMS):
        """Gives the script a `do`, which acts on a view from when passing was free."""

        async def main(stack):
            wiring = self.wire(
                stack,
                sensors={"lamp": LAMP},
                safety={"never_confirm": [entry]},
                controls={"back": "backspace"},
                input={"hold_ms": 150},
                tasks={"test": {"steps": ["wait 1 s"]}},
            )
            observer, executor, self.lookout = wiring.observer, wiring.executor, wiring.lookout
            await self.tell("free")
            jobs = [asyncio.create_task(job()) for job in wiring.session().jobs]
            stale = await observer.look()
            try:
                await asyncio.wait_for(script(lambda action: executor.perform(action, stale)), 90)
            finally:
                for job in jobs:
                    job.cancel()
                await asyncio.gather(*jobs, return_exceptions=True)

        with ExitStack() as stack:
            asyncio.run(main(stack))
        assert self.run.received("spent") == []
        assert not held_down()


@pytest.fixture(scope="module")
def booth(screen, tmp_path_factory):
    with GuardedBooth() as booth:
        yield booth.start(tmp_path_factory.mktemp("toll"))


def test_no_kind_of_input_confirms_on_a_view_from_before_the_price(booth):
    async def script(do):
        await booth.tell("priced")
        pointing = Click(CONFIRM), Click(CONFIRM, "right"), Chase(lambda: CONFIRM), Drag(CANCEL, CONFIRM)
        for action in (ENTER, Press(("ctrl", "escape")), Hold(("space",), 1), Type("y"), *pointing):
            with pytest.raises(RefusedError) as refusal:
                await do(action)
            assert refusal.value.lasting and not refusal.value.partial
        for way_out in (Click(CANCEL), Press(("escape",)), Press(("backspace",))):
            await booth.tell("priced")
            await do(way_out)

    booth.play(script)
    assert booth.run.clicks[-1:] == ["Cancel"]
    assert [key["key"] for key in booth.run.received("key_down")][-2:] == ["escape", "backspace"]


def test_a_price_is_read_where_a_moving_picture_would_only_be_skimmed(booth, monkeypatch):
    search = booth.perceiver.text.search
    monkeypatch.setattr(search.spotter, "chances", lambda _, tiles: np.zeros(tiles.shape))
    monkeypatch.setattr(search, "_next_part", np.zeros_like)
    monkeypatch.setattr(text_search, "REST_S", 600)
    monkeypatch.setattr(text_search, "_CHEAP_PIXELS", 0)

    async def script(do):
        await booth.tell("priced")
        with pytest.raises(RefusedError, match="gems"):
            await do(ENTER)

    booth.perceiver.reset()
    booth.play(script)


def test_a_colour_can_stand_for_the_price(booth):
    async def script(do):
        await do(ENTER)
        await booth.tell("priced")
        for action in (ENTER, Click(CONFIRM)):
            with pytest.raises(RefusedError, match="lamp"):
                await do(action)
        await do(Click(CANCEL))

    booth.play(script, Condition(sensor="lamp", above=0.5))


def test_a_price_that_the_action_itself_brings_up_ends_it(booth):
    async def script(do):
        with pytest.raises(RefusedError, match="gems") as refusal:
            await do(Type("9\n"))
        assert refusal.value.partial

    booth.play(script)


def test_a_held_key_comes_up_and_a_blink_is_no_opening(booth):
    async def script(do):
        hold = asyncio.create_task(do(Hold(("shift",), 600)))
        await asyncio.to_thread(wait_until, lambda: booth.run.received("key_down")[-1:] != earlier)
        await booth.tell("blinking")
        with pytest.raises(RefusedError, match="gems"):
            await hold
        while (await booth.lookout.look(with_marks=False)).entry:
            pass
        with pytest.raises(RefusedError, match="gems"):
            await do(ENTER)

    earlier = booth.run.received("key_down")[-1:]
    booth.play(script)


def test_a_price_under_another_window_cannot_be_ruled_out(booth):
    async def script(do):
        await booth.tell("priced")
        with pytest.raises(RefusedError, match="another window covers"):
            await do(ENTER)

    client = booth.game.window.layout().client
    with closing(Probe("Other", "60x60+900+700")) as other:
        other.open("cover", "menu", f"300x40+{client.x0 + 90}+{client.y0 + 90}")
        wait_until(booth.game.window.focus)
        booth.play(script)


def test_a_cached_confirm_and_a_reflex_are_refused_and_an_interrupt_may_cancel(tmp_path):
    config = """
    [safety]
    never_confirm = "gems"
    [sensors]
    lamp = { colour = "#ff0000", region = [0, 0, 0.04, 0.08] }
    [[reflexes]]
    when = { sensor = "lamp", above = 0.5 }
    intent = "press enter"
    mode = "repeat"
    [[interrupts]]
    when.all = [{ text = "gems" }, { text = "passed: 2" }]
    steps = ["click Cancel"]
    """
    steps = 'steps = [{ steps = ["click Confirm"], repeat = 5 }]'
    run = Run(tmp_path, steps, config=config, program=TOLL, command=WITH_TEST_MODEL)
    assert run.play() == 3
    assert run.clicks == ["Confirm", "Confirm", "Cancel", "Confirm", "Confirm"]
    assert run.events("aimed")[-2]["cached"] and run.events("reflex")
    assert run.received("spent") == []
    assert "never_confirm" in run.summary["reason"]


def test_never_confirm_outranks_a_goal():
    gate = {"title": "Toll", "note": "50 gems", "buttons": {"Pass the gate": "paid", "Cancel": ""}}
    screens, task = {"start": gate, "paid": {"title": "Paid"}}, {"goal": "pass the gate", "done_when": "Paid"}
    assert play(screens, **task).inputs == ["Pass the gate"]
    run = play(screens, config='safety.never_confirm = "gems"', **task)
    assert (run.outcome, run.inputs) == ("failed", [])
    assert run.events("never_confirm")
