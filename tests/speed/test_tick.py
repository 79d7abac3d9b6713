"""What the tick leaves out while nothing changes, and when it may not."""

import asyncio
import itertools
import queue
from dataclasses import replace
from time import perf_counter
from unittest.mock import Mock

import numpy as np
import pytest

from agentd.agent.observer import STILL_S, Observer
from agentd.agent.tick.tick import Tick
from agentd.perception.capture import FrameSource
from agentd.perception.change import changed_tiles
from agentd.perception.geometry import Point
from agentd.perception.motion import BOLD, Activity, Envelope
from agentd.perception.observation import Frame
from agentd.run.state import Pause, RunState
from tests.support.probe import until
from tests.support.probe_rig import Rig

GREY = np.full((90, 160, 3), 90, np.uint8)


@pytest.fixture
def rig(display):
    with Rig() as rig:
        yield rig.start()


def test_frames_share_their_pixels_until_the_picture_changes(rig):
    def twins():
        first, second = until(rig.camera.grab), until(rig.camera.grab)
        return first.pixels is second.pixels and (first, second)

    first, second = until(twins)
    assert second.time > first.time
    kept, (x, y) = first.pixels.copy(), first.origin
    rig.game.open("menu", "menu", f"60x60+{x + 20}+{y + 20}", "#ff00ff")
    assert rig.shows(Point(x + 50, y + 70), (255, 0, 255)).pixels is not first.pixels
    assert np.array_equal(first.pixels, kept)


def test_a_resting_source_skips_frames_and_still_gives_some(rig):
    heard = queue.SimpleQueue()
    source = FrameSource(rig.window, heard.put, heard.put, may_rest=lambda: heard.put("asked") or True)
    rig.callback(source.stop)
    source.start()
    items = [heard.get(timeout=15) for _ in range(24)]
    assert any(isinstance(item, Frame) for item in items)
    assert ("asked", "asked") in itertools.pairwise(items)


def bare_tick():
    """With nothing that has to react."""
    state = RunState()
    observer, executor = Observer(None, state, None), Mock(holding=False)
    return Tick(
        state,
        observer,
        Mock(),
        executor,
        Mock(),
        Mock(any=False),
        Mock(),
        Mock(is_steering=False),
        None,
        None,
        Mock(),
    )


def test_the_tick_rests_only_while_nothing_needs_it():
    async def main():
        tick = bare_tick()
        observer, state = tick.observer, tick.state
        tick.tick(replace(Frame.of(GREY), time=perf_counter() - STILL_S))
        assert not tick.may_rest()
        state.set_pause(Pause.USER)
        assert tick.may_rest()
        state.resume()
        dozing = asyncio.create_task(observer.doze(600))
        await asyncio.sleep(0)
        assert tick.may_rest()
        with observer.watch(observer.frame):
            assert not tick.may_rest()
        for reason in ({"reflexes": Mock(any=True)}, {"stop": Mock()}, {"executor": Mock(holding=True)}):
            assert not replace(tick, **reason).may_rest()
        tick.tick(replace(Frame.of(GREY + 1), time=perf_counter() + 600))
        assert not tick.may_rest()
        dozing.cancel()

    asyncio.run(main())


def test_a_change_ends_a_doze(rig):
    async def main():
        tick = bare_tick()
        observer = tick.observer
        ticking = asyncio.create_task(
            tick.run_forever(lambda deliver, rest: FrameSource(rig.window, deliver, deliver, may_rest=rest))
        )
        while not tick.may_rest():
            frame = await observer.next_frame()
            dozing = asyncio.create_task(observer.doze(600, frame))
            await asyncio.wait([dozing], timeout=0.1)
        assert not dozing.done()
        rig.game.open("menu", "menu", f"60x60+{frame.origin.x + 20}+{frame.origin.y + 20}", "#ff00ff")
        await dozing
        assert observer.frame.pixels is not frame.pixels
        ticking.cancel()

    asyncio.run(asyncio.wait_for(main(), 60))


def test_working_on_the_changed_rows_alone_loses_nothing():
    luck = np.random.default_rng(1)
    before, activity = Frame.of(luck.integers(0, 256, (203, 131, 3), np.uint8)), Activity()
    envelope, all_pixels = Envelope(before.pixels), [before.pixels]
    assert activity.add(None, before).tiles.all()
    assert activity.add(before, Frame.of(before.pixels.copy())) is None
    for rows in ([0], [63], [64], [202], [5, 190], [70, 130]):
        now = Frame.of(before.pixels.copy())
        now.pixels[rows, luck.integers(131), luck.integers(3)] ^= 1 if rows == [63] else 128
        stir = activity.add(before, now)
        assert np.array_equal(stir.tiles, changed_tiles(before.pixels, now.pixels, BOLD))
        envelope.add(now.pixels, stir)
        before, all_pixels = now, [*all_pixels, now.pixels]
    assert np.array_equal(envelope.low, np.min(all_pixels, axis=0))
    assert np.array_equal(envelope.high, np.max(all_pixels, axis=0))
