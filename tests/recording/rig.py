"""A person at a scripted game. Only the screen, its reading and the clock are fake."""

import math
import tomllib
from dataclasses import replace
from unittest import mock

from agentd.actuation.keys import parse_chord
from agentd.config.game import GameConfig
from agentd.perception.geometry import Point
from agentd.recording.film import Film
from agentd.recording.gestures import Gestures
from agentd.recording.hearing import InputDevice, UserInput
from agentd.recording.recorder import new_writer
from tests.support.fake.screens import draw


class Person:
    """Each action may name the screen that the game shows `then`."""

    def __init__(self, embedder, screen, config=""):
        self.config = GameConfig.model_validate({"window": {"title": "Tidewatch"}, **tomllib.loads(config)})
        self.film, self.now, self.pointer, self.in_front = Film(), 1.0, Point(5, 5), True
        self._embedder, self._readings = embedder, {}
        self.show(screen)

    def show(self, screen, seconds=1.0):
        if screen is not None:
            self.picture = draw(screen)
            self._readings[id(self.picture.seen.frame.pixels)] = self.picture.seen
        for _ in range(round(seconds * 10)):
            self.now += 0.1
            with mock.patch("time.perf_counter", return_value=self.now):
                frame = replace(self.picture.seen.frame, time=self.now)
                self.film.see(frame, self.pointer, self.in_front, self.now)

    def add_mark(self, mark):
        seen = self.picture.seen
        self._readings[id(seen.frame.pixels)] = replace(seen, marks=(*seen.marks, mark))

    def send(self, device, name, down, text=""):
        self.now += 0.001
        self.film.hear(
            UserInput(device, name, down, self.now, None if device is InputDevice.KEY else self.pointer, text)
        )

    def move(self, place):
        self.pointer = self.picture.controls[place].centre if isinstance(place, str) else Point(*place)
        self.show(None, 0.2)

    def click(self, place, then=None, button="left", to=None, held=0.1, rest=1.0):
        if place:
            self.move(place)
        self.send(InputDevice.BUTTON, button, True)
        self.show(then if to else None, held)
        if to:
            self.move(to)
        self.send(InputDevice.BUTTON, button, False)
        self.show(then, rest)

    def press(self, chord, then=None, held=0.1, rest=1.0, text=""):
        keys = parse_chord(chord)
        for name in keys:
            self.send(InputDevice.KEY, name, True, text if name == keys[-1] else "")
        self.show(None, held)
        for name in reversed(keys):
            self.send(InputDevice.KEY, name, False)
        self.show(then, rest)

    def type(self, text, then=None, pace=0.1):
        for character in text:
            chord = f"shift+{character}" if character.isupper() else character.replace("\b", "backspace")
            self.press(chord, rest=pace, text=character.strip("\b"))
        self.show(then)

    def task(self, closed=False):
        """All is read only now, as when the reading lags behind."""
        gestures = Gestures(self.config.input.reserved)
        writer, self.pictures = new_writer(self.config, "it", self, self._embedder)
        while not self.film.heard.empty():
            gestures.hear(self.film.heard.get())
        for gesture in gestures.finished(math.inf):
            writer.add(gesture)
        writer.finish(self.film.ending(), closed)
        return writer.task()

    def intents(self):
        return [step if isinstance(step, str) else step.get("intent", step) for step in self.task()["steps"]]

    def observe(self, frame, _areas):
        return replace(self._readings[id(frame.pixels)], frame=frame)

    def read_line(self, _image):
        return ""
