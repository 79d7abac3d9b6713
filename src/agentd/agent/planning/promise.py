"""How likely a control is to lead to a subgoal."""

from agentd.agent.planning import ways
from agentd.agent.planning.atlas import Control, Place
from agentd.agent.planning.relevance import Relevance, leads_to_settings, starts_play, terms, topics_behind
from agentd.agent.planning.subgoals import Aim, Subgoal
from agentd.perception.observation import Kind
from agentd.perception.words import words

NAMED = 0.7
"""The least match at which a label names what was asked for."""
SAME_MEANING = 0.62
_WORDS, _MEANING, _BEHIND, _INHERITED = 0.6, 0.5, 0.4, 0.15
_SETTINGS_HUB, _SIGNPOST, _WAY_ON, _PLAYING = 0.4, 0.12, 0.15, 0.2
_STARTS_PLAY_COST, _PLAIN_TEXT_COST, _PROSE_COST = 0.2, 0.12, 0.4
_ANY_BUTTON = 0.1
_PAGE = 0.25
"""Any page of the settings may hold a setting."""
_PROSE_WORDS, _PAGE_WORDS, _FEWEST_BUTTONS, _NOTICE_CONTROLS = 6, 3, 3, 8
_IN_SETTINGS = 0.42
"""Among settings, a label that is not known to be a page has to be this near in meaning."""


class Promise:
    def __init__(self, subgoal: Subgoal, relevance: Relevance) -> None:
        self.subgoal, self._relevance = subgoal, relevance
        self._phrase = subgoal.subject or subgoal.value
        self.wanted = terms(self._phrase)
        self._plays = subgoal.aim is Aim.DO and starts_play(subgoal.text)

    def of(self, control: Control) -> float:
        """0 for what must be left alone."""
        label, relevance = control.label, self._relevance
        if sum(map(str.isalpha, label)) < 2 and not relevance.shared(self.wanted, label):
            return 0.0
        missing = self.missing(control.place) or self.wanted
        found = len(relevance.shared(missing, label)) / len(missing)
        meaning = max(relevance.similarity(self._phrase, label), 0.0)
        if self._may_change_something(control, meaning) and not self._is_asked_for(control, found):
            return 0.0
        precision = len(relevance.shared(terms(label), self.subgoal.text)) / max(1, len(terms(label)))
        score = _WORDS * found * (0.5 + 0.5 * precision) + _MEANING * meaning
        score += _BEHIND * max(0.0, relevance.behind(self._phrase, label)) ** 2
        score += self.inherited(control.place) + self._prior(control, found > 0)
        via = control.place.via
        is_page = via and leads_to_settings(via.label) and len(label.split()) <= _PAGE_WORDS
        if is_page and self.subgoal.changes_setting:
            return max(score, _PAGE + score / 4)
        return max(score, _ANY_BUTTON if control.mark.kind is not Kind.TEXT or topics_behind(label) else 0.0)

    def inherited(self, place: Place) -> float:
        return _INHERITED * min(1.0, place.via.score) if place.via else 0.0

    def missing(self, place: Place | None) -> tuple[str, ...]:
        """The subgoal's words that no click on the way to that place has had."""
        labels = [step.via.label for step in place.lineage() if step.via] if place else []
        found = {word for label in labels for word in self._relevance.shared(self.wanted, label)}
        return tuple(word for word in self.wanted if word not in found)

    def is_on_track(self, place: Place) -> bool:
        return len(self.missing(place)) < len(self.wanted)

    def completes(self, control: Control) -> bool:
        """Whether a click on it is what the subgoal asks for."""
        missing = self.missing(control.place)
        if missing and len(self._relevance.shared(missing, control.label)) == len(missing):
            return True
        is_bare = not topics_behind(control.label) or len(self.wanted) == 1
        return is_bare and self._relevance.similarity(self._phrase, control.label, False) > SAME_MEANING + 0.1

    def selects(self, control: Control) -> bool:
        """Whether it has some of the subgoal's words, as one choice among several on a screen may."""
        return not self.subgoal.changes_setting and bool(self._relevance.shared(self.wanted, control.label))

    def _is_asked_for(self, control: Control, found: float) -> bool:
        """A setting is changed by its own moves, and not by the search."""
        return not self.subgoal.changes_setting and found >= NAMED

    def _may_change_something(self, control: Control, meaning: float) -> bool:
        if ways.is_way_on(control.label) and control.place.via and self.subgoal.aim is not Aim.DO:
            return True  # it would start or accept something
        if topics_behind(control.label) and control.mark.state is None and not control.place.choices:
            return control.setting and control.mark.kind not in (Kind.TEXT, Kind.BUTTON)
        if control.setting:
            return True
        lineage = [place for place in control.place.lineage() if place.via]
        among_settings = any(place.via and leads_to_settings(place.via.label) for place in lineage)
        if not among_settings or control.mark.kind.value == "tab":
            return False
        settings = sum(other.setting for other in control.place.controls)
        is_page = control.mark.kind is Kind.BUTTON or control.label.endswith(("...", "…", ">"))
        return ways.is_way_on(control.label) or (settings > 0 and not is_page and meaning < _IN_SETTINGS)

    def _prior(self, control: Control, shares_words: bool) -> float:
        label, prior = control.label, 0.0
        if leads_to_settings(label):
            is_general = all(map(leads_to_settings, terms(label)))  # unlike "AI Settings"
            prior += _SETTINGS_HUB if self.subgoal.changes_setting and is_general else _SIGNPOST
        elif starts_play(label) and not shares_words:
            prior += _PLAYING if self._plays else -_STARTS_PLAY_COST
        elif "editor" in words(label) and not shares_words:  # as long a way back as from a game
            prior -= _STARTS_PLAY_COST
        elif topics_behind(label):
            prior += _SIGNPOST
        elif (
            ways.is_way_on(label)
            and not control.place.via
            and len(control.place.controls) <= _NOTICE_CONTROLS
        ):
            prior += _WAY_ON
        buttons = sum(other.mark.kind is not Kind.TEXT for other in control.place.controls)
        prior -= _PLAIN_TEXT_COST * (control.mark.kind is Kind.TEXT and buttons >= _FEWEST_BUTTONS)
        return prior - _PROSE_COST * (len(label.split()) > _PROSE_WORDS)
