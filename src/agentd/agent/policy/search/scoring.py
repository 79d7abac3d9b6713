"""How likely a control is to lead to a subgoal."""

from agentd.agent.policy.menus import ways
from agentd.agent.policy.menus.coverage import Coverage
from agentd.agent.policy.menus.graph import Control, Place
from agentd.agent.policy.menus.labels import is_for_reading
from agentd.agent.policy.menus.relevance import (
    Relevance,
    leads_to_settings,
    starts_play,
    terms,
    topics_behind,
)
from agentd.agent.policy.menus.subgoals import GoalKind
from agentd.agent.policy.search import weights
from agentd.agent.policy.search.caution import Caution
from agentd.perception.observation import Kind
from agentd.perception.rows.layout import shows_a_name_and_value
from agentd.perception.words import words

_MAKING = ("editor", "create", "rename", "import")
_PROSE_WORDS = 6
_PAGE_WORDS = 3
_FEWEST_BUTTONS = 3
_NOTICE_CONTROLS = 8
_MORE = ("...", "…", ">")
_FEWEST_PAGES = 2


class Scorer:
    def __init__(self, coverage: Coverage, caution: Caution, relevance: Relevance) -> None:
        self._coverage, self._caution, self._relevance = coverage, caution, relevance
        self.subgoal, self._phrase, self.wanted = coverage.subgoal, coverage.phrase, coverage.wanted
        self._plays = coverage.plays
        may_be_one = self.subgoal.may_be_a_switch and not caution.places.has(self.subgoal.subject)
        self.seeks_a_setting = self.subgoal.changes_setting or may_be_one
        self._is_vague = self._plays and {*self.wanted} <= {"new", "start", "play", "begin", "playing"}
        """Starting a new game has no word that would tell New Game from New Profile."""

    def of(self, control: Control) -> float:
        """0 for what must be left alone."""
        label, relevance = control.label, self._relevance
        if sum(map(str.isalpha, label)) < 2 and not relevance.shared(self.wanted, label):
            return 0.0
        is_elsewhere = is_for_reading(label) and relevance.behind(self._phrase, label) < 1
        if (
            (self.seeks_a_setting or self._plays)
            and is_elsewhere
            and not relevance.shared(self.wanted, label)
        ):
            return weights.LEAST_PROMISE if self.subgoal.may_be_a_switch else 0.0
        missing = self._coverage.missing(control.place) or self.wanted
        found = len(relevance.shared(missing, label)) / len(missing)
        found *= not (self._is_vague and self._adds_words(label))
        if control.place.is_document and control.mark.is_plain and not (found and self.completes(control)):
            return 0.0
        meaning = max(relevance.similarity(self._phrase, label), 0.0)
        if self._may_change_something(control, meaning) and not self._is_asked_for(control, found):
            return 0.0
        precision = len(relevance.shared(terms(label), self.subgoal.text)) / max(1, len(terms(label)))
        score = weights.WORDS * found * (0.5 + 0.5 * precision) + weights.MEANING * meaning
        score += weights.BEHIND * max(0.0, relevance.behind(self._phrase, label)) ** 2
        score += self.inherited(control.place) + self._prior(control, found > 0)
        via = control.place.via
        is_page = via and leads_to_settings(via.label) and len(label.split()) <= _PAGE_WORDS
        if is_page and self.seeks_a_setting:
            return max(score, weights.PAGE + score / 4)
        return max(score, weights.ANY_BUTTON if not control.mark.is_plain or topics_behind(label) else 0.0)

    def inherited(self, place: Place) -> float:
        return weights.INHERITED * min(1.0, place.via.score) if place.via else 0.0

    def is_on_track(self, place: Place) -> bool:
        return len(self._coverage.missing(place)) < len(self.wanted)

    def completes(self, control: Control) -> bool:
        """Whether a click on it is what the subgoal asks for."""
        coverage, place, names = self._coverage, control.place, self._caution.context(control)
        if self._is_vague:
            return starts_play(control.label) and not self._adds_words(control.label)
        missing, left = {*coverage.missing(place)}, {*coverage.missing(place, *names)}
        if (missing - left - coverage.sorts and left <= coverage.sorts) or (missing and not left):
            return True
        if coverage.dropped(place, *names):
            return False
        is_bare = not topics_behind(control.label) or len(self.wanted) == 1
        is_like = (
            is_bare
            and not coverage.is_deed
            and self._relevance.similarity(self._phrase, control.label, False) > weights.ALIKE
        )
        return is_like or self._caution.is_paraphrase(control)

    def advances(self, control: Control) -> bool:
        """Whether it has a word of the subgoal that no click has had yet."""
        coverage = self._coverage
        return bool(self._relevance.shared(coverage.needed(control.place), control.label))

    def selects(self, control: Control) -> bool:
        """Whether it has some of the subgoal's words, as one choice among several on a screen may."""
        return not self.subgoal.changes_setting and bool(self._relevance.shared(self.wanted, control.label))

    def _adds_words(self, label: str) -> bool:
        return any(not starts_play(word) for word in terms(label))

    def _is_asked_for(self, control: Control, found: float) -> bool:
        """A setting is changed by its own moves, and not by the search."""
        is_right = control.mark.state == "on" or (
            shows_a_name_and_value(control.mark) and self._coverage.has_all_of(control.label)
        )
        is_a_caption = control.label.endswith((":", ";"))
        return found > 0 and not (is_right or is_a_caption) and self._caution.is_asked_for(control)

    def _may_change_something(self, control: Control, meaning: float) -> bool:
        if ways.is_way_on(control.label) and control.place.via and self.subgoal.aim is not GoalKind.DO:
            return True  # it would start or accept something
        label, shared = control.label, self._relevance.shared
        if control.is_switch or shared(_MAKING, label) - shared(_MAKING, self.subgoal.text):
            return True
        if words(label) and all(map(leads_to_settings, terms(label))):
            return False  # whatever the scenery beside it was taken for
        if (
            topics_behind(label)
            and not {*":;"} & {*label}
            and control.mark.state is None
            and not control.place.choices
        ):
            return control.setting and control.mark.kind not in (Kind.TEXT, Kind.BUTTON, Kind.TAB)
        if control.setting:
            return True
        if not control.place.is_among_settings or label.endswith(_MORE):
            return False
        # A page's name stands in a row or column with others that are known to be pages.
        pages = [other.mark.box for other in control.place.controls if topics_behind(other.label)]
        in_line = sum(box.same_row(control.mark.box) or box.same_column(control.mark.box) for box in pages)
        has_settings = any(other.setting for other in control.place.controls)
        return ways.is_way_on(label) or (
            in_line < _FEWEST_PAGES and (has_settings or meaning < weights.IN_SETTINGS)
        )

    def _prior(self, control: Control, shares_words: bool) -> float:
        label, prior = control.label, 0.0
        if leads_to_settings(label):
            is_general = all(map(leads_to_settings, terms(label)))  # unlike "AI Settings"
            is_a_hub = is_general and not control.place.is_among_settings  # there, Game Options is one page
            prior += weights.SETTINGS_HUB if self.seeks_a_setting and is_a_hub else weights.SIGNPOST
        elif words(label)[:1] == ["new"] and self._caution.is_about_a_world():
            prior += weights.NEW_WORLD
        elif starts_play(label) and not shares_words:
            prior += weights.PLAYING if self._plays else -weights.STARTS_PLAY_COST
        elif topics_behind(label):
            prior += weights.SIGNPOST
        elif (
            ways.is_way_on(label)
            and not control.place.via
            and len(control.place.controls) <= _NOTICE_CONTROLS
        ):
            prior += weights.WAY_ON
        buttons = sum(not other.mark.is_plain for other in control.place.controls)
        prior -= weights.PLAIN_TEXT_COST * (control.mark.is_plain and buttons >= _FEWEST_BUTTONS)
        return prior - weights.PROSE_COST * (len(label.split()) > _PROSE_WORDS)
