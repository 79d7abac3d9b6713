"""A model call is cancelled once its screen has gone, and not because scenery moves."""

import asyncio
import threading
import time
from functools import partial
from types import SimpleNamespace

import cv2
import numpy as np
import pytest

from agentd.agent.models.thread import MOST_CANCELLATIONS, ModelThread, StaleError, is_replaced
from agentd.agent.observer import Deadline, Observer
from agentd.agent.step.aiming import Aimer, LocateOptions
from agentd.agent.validator.by_model import ByModel
from agentd.grounding.localizer import Localizer
from agentd.inference.model import CallCancelledError, Question
from agentd.perception.geometry import Box
from agentd.perception.observation import Frame, Kind, Mark, Observation, Scene
from agentd.run.outcome import Verdict
from tests.grounding.models import Abstainer
from tests.support.fake import play
from tests.support.fake.clock import HangError

MAIN, OTHER = ("New Game", "Options", "Credits", "Quit"), ("Sound", "Video", "Keyboard", "Options")


def menu(labels, scenery=0):
    noise = np.random.default_rng(scenery).integers(0, 256, (9, 12, 3), np.uint8)
    pixels, marks = cv2.resize(noise, (640, 360)) // 2, []
    for row, label in enumerate(labels, 1):
        cv2.putText(pixels, label, (200, 70 * row), cv2.FONT_HERSHEY_SIMPLEX, 1, (255, 255, 255), 2)
        width = cv2.getTextSize(label, cv2.FONT_HERSHEY_SIMPLEX, 1, 2)[0][0]
        marks.append(Mark(row, Box(198, 70 * row - 26, 202 + width, 70 * row + 8), label, Kind.TEXT))
    return Observation(Frame.of(pixels), tuple(marks), Scene.MENU)


@pytest.mark.parametrize(
    ("now", "replaced"),
    [
        (menu(OTHER).frame, True),
        (Frame.of(menu(MAIN).frame.pixels * 0), True),
        (Frame.of(menu(MAIN).frame.pixels[:300]), True),
        (menu(MAIN, scenery=1).frame, False),
        (Frame.of(menu(MAIN).frame.pixels // 3), False),
        (menu((*MAIN[:3], "12:01")).frame, False),
    ],
    ids=["another menu", "black", "resized", "moving scenery", "dimmed", "one label"],
)
def test_what_counts_as_another_screen(now, replaced):
    assert is_replaced(menu(MAIN), now) == replaced


def test_the_real_model_is_cut_short_and_answers_the_next_question(model):
    def endless():
        while True:
            model.ask(
                Question("Describe it.", "root ::= [a-z ]{900}", menu(MAIN).frame.pixels, max_tokens=900)
            )

    async def main():
        model_thread = ModelThread(SimpleNamespace(frame=menu(OTHER).frame), None, model.cancel)
        with pytest.raises(StaleError):
            await model_thread.about(menu(MAIN), endless)
        return await model_thread.about(menu(OTHER), lambda: model.ask(Question("Well?", 'root ::= "yes"')))

    assert asyncio.run(main()).text == "yes"


class Slow(Abstainer):
    """Answers only if it is left alone for its patience."""

    def __init__(self, *patience):
        super().__init__()
        self.patience, self.cancelled, self.asked = list(patience), threading.Event(), threading.Event()

    def ask(self, question):
        self.wait()
        return super().ask(question)

    def wait(self):
        self.cancelled.clear()
        self.asked.set()
        if self.cancelled.wait(self.patience.pop(0)):
            raise CallCancelledError

    def cancel(self):
        self.cancelled.set()


def find(model, embedder, screens):
    """Each look gives the next screen, and by then the game shows the one after it."""

    async def look():
        seen = screens.pop(0)
        observer.frame = (screens[0] if screens else seen).frame
        return seen

    async def check_interrupts(_seen):
        pass

    observer, places = (
        SimpleNamespace(
            look=look, glance=look, just_read=None, frame=None, check_interrupts=check_interrupts
        ),
        SimpleNamespace(names=lambda _: False, spelled_out=str),
    )
    observer.looks = partial(Observer.looks, observer)
    aimer = Aimer(
        observer, Localizer(model, embedder), None, None, places, ModelThread(observer, None, model.cancel)
    )
    retry = LocateOptions(avoid=[Box(0, 0, 9, 9)])  # a first try at a plain label does not wait for the model
    return aimer.find("Options", Deadline(time.perf_counter, 600), retry, may_park=False)


def test_a_target_is_looked_for_again_on_the_new_screen(embedder):
    new = menu(OTHER)
    seen, found = asyncio.run(find(Slow(60, 0), embedder, [menu(MAIN), new]))
    assert (seen, found.mark) == (new, new.marks[3])


def test_screens_that_keep_changing_cannot_starve_a_step(embedder):
    model, screens = Slow(*[60] * MOST_CANCELLATIONS, 0.6), [menu(MAIN), menu(OTHER)] * 5
    assert asyncio.run(find(model, embedder, screens))[1].mark.text == "Options"
    assert len(screens) == 10 - MOST_CANCELLATIONS - 1


def test_a_stop_cancels_the_call(embedder):
    async def main():
        step = asyncio.create_task(find(model, embedder, [menu(MAIN)]))
        await asyncio.to_thread(model.asked.wait)
        step.cancel()
        await asyncio.wait([step])

    model = Slow(60)
    asyncio.run(main())
    assert model.cancelled.is_set()


@pytest.mark.parametrize("task", [{"goal": "open the video"}, {}], ids=["goal", "free play"])
def test_the_policy_is_asked_again_about_the_new_screen(task):
    class Outrun(Abstainer):
        def answer(self, question):
            if self.calls == 1:
                self.game.go("other")
                raise HangError
            return "click Video"

    model = Outrun(shortlist=None)
    screens = {
        "start": {"buttons": dict.fromkeys(MAIN, ""), "shown": partial(setattr, model, "game")},
        "other": {"buttons": dict.fromkeys(OTHER, "")},
    }
    run = play(screens, config='notes = "Open Video or Credits."', policy_model=model, max_actions=1, **task)
    assert len(run.events("stale")) == 1
    assert ["Video" in question.grammar for question in model.questions[:2]] == [False, True]
    assert run.inputs == ["Video"]


def test_a_goal_that_shows_while_the_validator_thinks_is_not_passed_over():
    old, new, model = menu(MAIN), menu(OTHER), Slow(60, 0, 0)

    def assess(_goal, seen):
        model.wait()
        answer = Verdict.CONFIRMED if seen is new else Verdict.REFUTED
        return SimpleNamespace(verdict=answer, reason=seen.marks[0].text, confidence=1)

    looks = iter([old, new, new])
    observer = SimpleNamespace(frame=new.frame, closed=None, look=lambda: asyncio.sleep(0, next(looks)))
    judge, thread = SimpleNamespace(earned=True, assess=assess), ModelThread(observer, None, model.cancel)
    assert asyncio.run(ByModel("open the options", judge, observer, thread).judge()).reason == "Sound"
