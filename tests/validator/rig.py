"""The drawn cases with their text read perfectly, and test models that judge them."""

import re
from unittest import mock

from agentd.agent.validator.model.cases import layouts
from agentd.agent.validator.model.cases.themes import CALIBRATION, HELD_OUT
from agentd.inference.model import Answer
from agentd.inference.presets import Files, Preset
from agentd.perception.observation import Frame, Kind, Mark, Observation, Scene


class Drawn:
    def __init__(self):
        written, draw = [], layouts.draw

        def noting(theme, number):
            stage, claims = draw(theme, number)
            written.append(stage.written)
            return stage, claims

        with mock.patch.object(layouts, "draw", noting):
            self.screens = {theme.name: layouts.draw_screens(theme) for theme in (CALIBRATION, HELD_OUT)}
        screens = [screen for some in self.screens.values() for screen in some]
        self._written = {id(s.pixels()): text for s, text in zip(screens, written, strict=True)}
        self._claims = {(id(s.pixels()), claim.goal): claim for s in screens for claim in s.claims}
        self._shown = None

    def read(self, pixels):
        self._shown = pixels
        written = enumerate(self._written.get(id(pixels), ()))
        marks = tuple(Mark(number, box, text, Kind.TEXT) for number, (text, box) in written)
        return Observation(Frame.of(pixels), marks, Scene.MENU)

    def claim(self, question):
        """The label of the case that is being asked; None on any other picture."""
        return self._claims.get((id(self._shown), goal_of(question)))

    def right(self, question):
        return 6 if self.claim(question).complete else -6


class Judge:
    """`opinion` gives its log-odds for yes."""

    def __init__(self, opinion, sees=True, **settings):
        files = Files(model="judge.gguf", projector="eyes.gguf" if sees else None)
        self.preset = Preset(format=1, name="judge", files=files, **settings)
        self.opinion, self.questions, self.closed = opinion, [], False

    @property
    def calls(self):
        return len(self.questions)

    def ask(self, question):
        assert self.preset.vision or question.image is None
        if not question.options:
            return Answer(re.findall(r'"(.+?)"', question.grammar)[1], 1.0)
        odds = self.opinion(question)
        self.questions.append(question)
        return Answer("Yes" if odds > 0 else "No", 1.0, (min(odds, 0), min(-odds, 0)))

    def close(self):
        self.closed = True


def goal_of(question):
    return re.search(r'^Goal: "(.*)"$', question.prompt, re.MULTILINE)[1]


def screen_text(question):
    return " ".join(re.findall(r'"([^"\n]*)" \d', question.prompt))
