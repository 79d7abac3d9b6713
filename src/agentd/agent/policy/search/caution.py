"""What the search may click: a control that is known to lead somewhere, or that the goal asks for."""

import re
from collections.abc import Sequence

from agentd.actuation.hazards import is_hazard
from agentd.agent.policy.menus import ways
from agentd.agent.policy.menus.coverage import Coverage
from agentd.agent.policy.menus.graph import Control, ScreenGraph
from agentd.agent.policy.menus.labels import Places, is_deed, leads_into_play
from agentd.agent.policy.menus.prompts import Prompt
from agentd.agent.policy.menus.relevance import Relevance, starts_play, terms, topics_behind
from agentd.agent.policy.menus.subgoals import GoalKind
from agentd.perception.observation import Scene
from agentd.perception.rows.wording import split
from agentd.perception.words import words

_SUBTITLE = re.compile(r"\s*(?::|\s[-–—]\s|\((?!.*\d))(.*)")
_ASKS_FOR_NEW = re.compile(
    r"(\w+ )?(up |me )?((an?|the|another|my) )?new\b|\w+ (a|another) (\w+ ){0,2}game\b"
)
_PAGES = frozenset(
    ("shop", "store", "market", "multiplayer", "online", "network", "lobby", "friends", "account")
)
"""They are hazards, but they are screens too, so a goal may ask to see them."""
_UNDER_WAY = frozenset(("continue", "resume", "pause", "paused", "undo", "score", "restart"))
"""A screen with one of these has a game to lose."""
_CHOOSERS = frozenset(("load", "save"))
"""Their buttons ask which, where Delete or Sell may take whatever is selected."""
_MORE = ("...", "…")
_OUTSIDE = frozenset(("help", "manual", "documentation", "handbook", "contents", "faq", "news"))
"""They often start a browser, so they are opened only for a goal that lies there."""
_OF_A_WORLD = ("map size", "terrain", "landscape", "water", "climate", "opponents")
_WORLDLY = 0.5
_PARAPHRASE = 0.8
_BEHIND = 0.99
_FEWEST_SETTINGS = 2


class Caution:
    def __init__(
        self,
        coverage: Coverage,
        graph: ScreenGraph,
        relevance: Relevance,
        places: Places,
        game: Sequence[str],
    ) -> None:
        """`game` holds the words of the game's name."""
        self._coverage, self._graph, self._relevance, self.places = coverage, graph, relevance, places
        self._subgoal, self._game = coverage.subgoal, game

    def allows(self, control: Control) -> bool:
        return self.leads_somewhere(control) or self.is_asked_for(control)

    def leads_somewhere(self, control: Control) -> bool:
        """Such a control may be clicked again, on the way to another."""
        label, coverage = control.label, self._coverage
        topics = () if coverage.is_deed else coverage.wanted
        # Among switches, a plural such as Animations is one more of them.
        guess = sum(other.setting for other in control.place.controls) < _FEWEST_SETTINGS
        if self.places.has(label, frozenset((*topics, *self._game)), guess):
            is_wanted = self._relevance.behind(coverage.phrase, label) >= _BEHIND or coverage.has_all_of(
                label
            )
            return is_wanted or _OUTSIDE.isdisjoint(words(label))
        if self._is_the_way_in(control):
            return True
        if len(words(label)) == 1 and coverage.is_deed and coverage.verb in topics_behind(label):
            # The Shop for a goal that buys, and Play for one that loads.
            return not starts_play(label) or (leads_into_play(label) and self._may_enter_play(control))
        if words(label)[:1] == ["new"]:
            return self._may_begin_anew(label)
        return leads_into_play(label) and self._may_enter_play(control)

    def is_asked_for(self, control: Control) -> bool:
        """All of its words are the goal's. If it does the deed, all of the goal's are accounted for, too."""
        coverage, label = self._coverage, self._without_name(control.label)
        if self._subgoal.changes_setting or self._is_of_another_row(control):
            return False
        is_a_choice = coverage.plays or (coverage.is_deed and not self._has_verb(label))
        if is_a_choice and (found := _SUBTITLE.search(label)) and found.start() and not is_hazard(label):
            is_numbered = label[: found.start()][-1].isdigit()  # Chapter 2: The Reef, unlike Players: 10
            if (is_numbered or not control.setting) and not any(map(is_deed, words(found[1]))):
                label = label[: found.start()]
        if not coverage.has_all_of(label):
            return self.is_paraphrase(control)
        needed = coverage.needed(control.place, *self.context(control))
        if self._subgoal.aim is GoalKind.SEE:
            is_a_deed = is_deed(first := words(label)[0]) and first not in _PAGES | _CHOOSERS
            return label.endswith(_MORE) or not (needed or is_a_deed)
        if coverage.plays:
            return self._may_start(control, needed)
        if not self._has_verb(label):
            return self._may_select(label, control.place.title)
        return (self._names_its_object(control) and not needed) or self._opens_a_choice(control)

    def names(self, control: Control) -> list[str]:
        """Its label, and its row's caption if that is the goal's: "Slot 2" beside one Delete of several."""
        is_ours = control.caption and self._coverage.has_all_of(control.caption)
        return [control.label, control.caption] if is_ours else [control.label]

    def context(self, control: Control) -> list[str]:
        """Under the heading Replays, a deed's label need not say "replay" again."""
        title = control.place.title
        return self.names(control) + [title] * (self._coverage.is_deed and self.places.has(title))

    def may_repeat(self, control: Control) -> bool:
        """On the way to another control. A second Buy would be a second purchase."""
        is_deed = self._coverage.is_deed and self._has_verb(control.label)
        return self.leads_somewhere(control) or (self.is_asked_for(control) and not is_deed)

    def without_the_goal(self, label: str) -> str:
        """The goal's own words are harmless in the name of a setting, such as "Confirm on exit"."""
        return " ".join(word for word in words(label) if word not in words(self._subgoal.text))

    def agrees(self, prompt: Prompt, raised_by: Control | None) -> bool:
        """A question may repeat the words of a button that the goal asked for."""
        asked = words(raised_by.label) if raised_by and self.is_asked_for(raised_by) else []
        return prompt.says_only(self._coverage, [*self._game, *asked])

    def asks_for_new(self) -> bool:
        return self._coverage.plays and bool(_ASKS_FOR_NEW.match(" ".join(words(self._subgoal.text))))

    def is_about_a_world(self) -> bool:
        """Whether the subgoal sets something of a world that is yet to be made."""
        near = (self._relevance.similarity(self._coverage.phrase, topic, False) for topic in _OF_A_WORLD)
        return self._subgoal.aim is GoalKind.CHOOSE and max(near) >= _WORLDLY

    def _is_the_way_in(self, control: Control) -> bool:
        """Enter, on a first screen that only stands before the main menu."""
        root = self._graph.root
        is_a_gate = control.place is root and not any(self.places.has(c.label) for c in root.controls)
        return is_a_gate and words(control.label) == ["enter"]

    def _may_start(self, control: Control, needed: list[str]) -> bool:
        found = words(control.label)
        if found[:1] == ["new"]:
            return self._may_begin_anew(control.label)
        if {*found} & _UNDER_WAY and not self._relevance.shared({*found} & _UNDER_WAY, self._subgoal.text):
            return False
        return not (needed and ways.is_way_on(control.label))

    def _may_begin_anew(self, label: str) -> bool:
        """New Game can discard the game that is under way, without a question."""
        coverage, text = self._coverage, " ".join(words(self._subgoal.text))
        if self.asks_for_new():
            return not coverage.extra(label, ["new"])
        shown = {word for mark in self._graph.root.marks for word in words(split(mark.text)[0])}
        is_title_screen = not shown & _UNDER_WAY and self._graph.first_scene is Scene.MENU
        if "new" in words(text):  # as in "set the terrain for a new game to Hilly"
            return self._subgoal.aim is not GoalKind.DO and is_title_screen and not coverage.extra(label)
        if self._subgoal.aim is GoalKind.CHOOSE:
            is_offered = words(label) in (["new", "game"], ["new", "world"], ["new", "map"])
            return is_title_screen and is_offered and self.is_about_a_world()
        is_a_mode = all(map(starts_play, coverage.wanted)) and not {*coverage.wanted} <= {"start", "play"}
        return coverage.plays and is_title_screen and not is_a_mode and self._is_play(label)

    def _is_play(self, label: str) -> bool:
        """New Voyage, unlike New Profile."""
        rest = " ".join(words(label)[1:])
        return leads_into_play(rest) or not (self.places.has(rest) or len(words(rest)) != 1 or is_deed(rest))

    def _may_enter_play(self, control: Control) -> bool:
        """Play on the title screen opens a choice. Further in, it starts whatever has been chosen."""
        coverage, place = self._coverage, control.place
        if not coverage.plays and self._relevance.behind(coverage.phrase, control.label) < _BEHIND:
            return False
        if coverage.is_deed and any(self._has_verb(other.label) for other in place.controls):
            return False  # Load is at hand
        if not ways.is_way_on(control.label):
            return True
        needed = coverage.dropped(place)
        unset = any(other.setting and self._relevance.shared(needed, other.label) for other in place.controls)
        return not unset and not any(step.via and starts_play(step.via.label) for step in place.lineage())

    def _may_select(self, label: str, title: str) -> bool:
        """The thing that the deed is done to. Under an unknown verb, such as "refrain", nothing is."""
        verb, first = self._coverage.verb, words(label)[0]
        is_known = is_deed(verb) or any(self._has_verb(other.label) for other in self._graph.controls)
        does_something = is_deed(first) or starts_play(first) or ways.is_way_on(label)
        if any(is_deed(word) and not self._has_verb(title) for word in words(title)[:1] if word[-1] != "s"):
            return False  # under Save Game, a click on a slot saves
        is_numbered = label[-1].isdigit() and first in self._coverage.sorts  # Save 2
        return (is_known or verb in _CHOOSERS) and (is_numbered or not does_something)

    def _has_verb(self, label: str) -> bool:
        return bool(self._relevance.shared([self._coverage.verb], label))

    def _names_its_object(self, control: Control) -> bool:
        """A bare Delete does not delete "the save" unless the way to it has been about saves."""
        coverage = self._coverage
        objects = [word for word in coverage.wanted if word != coverage.verb and not coverage.restarts]
        return not objects or not {*objects} <= {*coverage.missing(control.place, *self.names(control))}

    def _opens_a_choice(self, control: Control) -> bool:
        """The first Load asks which. A second one, on the list itself, takes whatever is selected."""
        coverage = self._coverage
        is_first = coverage.verb in coverage.missing(control.place, control.place.title)
        return control.label.endswith(_MORE) or (coverage.verb in _CHOOSERS and is_first)

    def _is_of_another_row(self, control: Control) -> bool:
        twins = sum(other.label == control.label for other in control.place.controls)
        is_a_deed = self._coverage.is_deed and self._has_verb(control.label)
        is_alike = twins > 1 or (
            is_a_deed and bool(self._relevance.shared(self._coverage.wanted, control.caption))
        )
        return is_alike and bool(control.caption) and len(self.names(control)) == 1

    def is_paraphrase(self, control: Control) -> bool:
        """Quit to Desktop for "leave the game". A label that shares words must have no others."""
        coverage, relevance, label = self._coverage, self._relevance, control.label
        if coverage.dropped(None) or coverage.plays:
            return False
        if relevance.means_the_same(" ".join(coverage.wanted), label):
            return True
        is_other_words = not relevance.shared(terms(label), coverage.phrase)
        return is_other_words and relevance.similarity(coverage.phrase, label) >= _PARAPHRASE

    def _without_name(self, label: str) -> str:
        """Exit Tidewatch is Exit."""
        first, *rest = label.split() or [""]
        return first if rest and {*words(" ".join(rest))} <= {*self._game} else label
