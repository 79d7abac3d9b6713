"""Best-first search over the map: which control to try next, and how to get to it."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace

from agentd.actuation.hazards import is_hazard
from agentd.agent.policy.menus import ways
from agentd.agent.policy.menus.graph import Control, Place, ScreenGraph
from agentd.agent.policy.menus.prompts import Prompt, prompt_of
from agentd.agent.policy.menus.relevance import leads_to_settings
from agentd.agent.policy.menus.rows import is_a_value, shows_a_value
from agentd.agent.policy.menus.subgoals import GoalKind
from agentd.agent.policy.moves import Describer, Move, Purpose
from agentd.agent.policy.search import weights
from agentd.agent.policy.search.caution import Caution
from agentd.agent.policy.search.scoring import Scorer
from agentd.agent.step.revealing.lists import find_lists
from agentd.agent.step.revealing.tooltips import likely_controls
from agentd.config.intents import Intent, Verb
from agentd.grounding.ranking import layout
from agentd.grounding.ranking.vocabulary import FUNCTION_WORDS
from agentd.perception.observation import Kind, Mark, Scene
from agentd.perception.rows.layout import in_front
from agentd.perception.rows.lookup import headings_of, rows_named
from agentd.perception.rows.row import Row
from agentd.perception.rows.wording import number_of
from agentd.perception.screens import is_among, same_place
from agentd.perception.words import same_text, words

Forbids = Callable[[Mark], bool]

_MAX_TRAVEL = 6
"""Moves that one control may cost before it is given up."""
_ENGLISH = FUNCTION_WORDS - {"a", "an", "in", "on", "me", "i", "as", "is", "of"} | {
    "you",
    "welcome",
    "was",
    "has",
    "not",
}
_STILL = 0.8
_MOST_EXITS = 3
_LABEL_WORDS = 4
_LONG_LIST_SHARE = 0.45
_FEWEST_ICONS = 3
_ROW_WIDTHS = 5


class Search:
    def __init__(
        self, graph: ScreenGraph, describer: Describer, caution: Caution, forbids: Forbids, back: str
    ) -> None:
        """One search serves one subgoal. The same controls may lead to the next, so all are untried again."""
        self._graph, self._describer, self.caution, self._back = graph, describer, caution, back
        self._forbids, self.places = forbids, caution.places
        self.refused: str | None = None
        """The last question that it would not agree to."""
        for control in graph.controls:
            control.tried = False
        for place in graph.places:
            place.done.clear()
        self._travelled: Counter[Control] = Counter()
        self._last_click: Mark | None = None
        self._at_hand: tuple[object, list[Mark]] | None = None

    def moves(self, scorer: Scorer, count: int) -> list[Move]:
        """The best few, best first. A control is tried once, so the search cannot circle."""
        graph, moves = self._graph, list(self._uncoverings(scorer))
        untried = [control for control in graph.controls if not control.tried]
        open_ = [c for c in untried if self._travelled[c] < _MAX_TRAVEL or graph.mark_of(c)]
        likely = [
            (score, control) for control in open_ if (score := scorer.of(control)) >= weights.LEAST_PROMISE
        ]
        scored = [
            (score - weights.TRAVEL_COST * graph.distance(control), control) for score, control in likely
        ]
        for score, control in sorted(scored, key=lambda pair: -pair[0]):
            if len(moves) >= count + 2:
                break
            move = self.towards(control) if self.caution.allows(control) else None
            if move and all(move.intent != other.intent for other in moves):
                moves.append(replace(move, score=score))
        return sorted(moves, key=lambda move: -move.score)[:count]

    def towards(self, control: Control) -> Move | None:
        """The click on it, or else the next move on the way there."""
        graph, why = self._graph, f"'{control.label}' is the most promising control"
        if mark := graph.mark_of(control):
            move = self.click(mark, Purpose.EXPLORE, why)
            control.tried = control.tried or move is None
            return move and replace(move, control=control)
        why = f"on the way to '{control.label}'"
        gate = graph.gateway(control)
        mark = graph.mark_of(gate.via) if gate and gate.via else None
        if mark and self._last_click and is_among(mark, [self._last_click]):
            move, self._travelled[control] = None, _MAX_TRAVEL  # it would fold up what it has just opened
        elif gate and gate.via and mark:
            move = self.click(mark, Purpose.TRAVEL, why) if self.caution.may_repeat(gate.via) else None
        elif control.place is graph.here and len(in_front(graph.seen)) == len(graph.seen.marks):
            move, self._travelled[control] = None, _MAX_TRAVEL  # it was scenery, or a tooltip
        else:
            move = self.leave(why)
        return move and replace(move, control=control)

    def continue_to(self, earlier: Move) -> Move | None:
        control = earlier.control
        move = self.towards(control) if control and self._travelled[control] < _MAX_TRAVEL else None
        return move and replace(move, score=earlier.score)

    def reopen(self, places: Iterable[Place]) -> None:
        """Makes the way to those places worth taking again."""
        for step in (step for place in places for step in place.lineage() if step.via):
            assert step.via
            step.via.tried, self._travelled[step.via] = False, 0

    def revive(self) -> None:
        """A notice has gone, and what seemed dead may only have been behind it."""
        for control in self._graph.controls:
            control.tried = control.tried and control.leads_to is not None

    def note(self, move: Move) -> None:
        openers = [place.via.mark for place in self._graph.here.lineage() if place.via]
        closes = move.mark is not None and is_among(move.mark, openers)  # a menu, from one of its submenus
        self._last_click = move.mark if move.purpose is Purpose.TRAVEL and not closes else None
        if move.control and move.purpose in (Purpose.TRAVEL, Purpose.LEAVE):
            self._travelled[move.control] += 1

    def click(self, mark: Mark, purpose: Purpose, why: str, caption: Mark | None = None) -> Move | None:
        """None where a rule forbids it, or where it would agree to something that the goal does not say."""
        if self._forbids(mark) or self._is_risky(mark, purpose):
            return None
        answers = purpose is not Purpose.LEAVE or not ways.is_way_out(mark)
        if answers and (prompt := self.prompt()) and self._refuses(prompt, mark, purpose):
            return None
        intent = self._describer.click(mark, self._graph.seen, caption)
        return Move(intent, purpose, why, mark=mark) if intent else None

    def set(self, row: Row, value: str, purpose: Purpose, why: str) -> Move | None:
        """None where a click would be refused, or where no words name that row alone."""
        caption, seen = row.caption, self._graph.seen
        if self._forbids(caption) or self._is_risky(caption, purpose) or '"' in row.name + value:
            return None
        for name in (row.name, *(f"{heading} {row.name}" for heading in headings_of(caption, seen))):
            if [other.caption.box for other in rows_named(name, seen)] == [caption.box]:
                return Move(Intent(Verb.SET, (name,), value), purpose, why, mark=caption)
        return None

    def row(self, caption: Mark) -> Row:
        return Row.of(caption, self.at_hand(), self._graph.seen.frame.pixels)

    def prompt(self) -> Prompt | None:
        return prompt_of(self.at_hand())

    def shows_forbidden(self) -> bool:
        """A key acts on whichever control has the focus, and that cannot be seen."""
        return any(map(self._forbids, self._graph.seen.labels))

    def has_icons_behind(self) -> bool:
        """Whether a screen on the way here has icons that have not been hovered."""
        earlier = (place for place in self._graph.here.lineage() if place is not self._graph.here)
        unhovered = (place.marks for place in earlier if Purpose.REVEAL not in place.done)
        return any(
            sum(m.kind is Kind.ICON and not m.text for m in marks) >= _FEWEST_ICONS for marks in unhovered
        )

    def doubtful(self) -> list[str]:
        """The labels that were left alone for want of evidence."""
        untried = (c for c in self._graph.controls if not c.tried and not c.setting and _is_a_name(c.label))
        has_buttons = {
            c.place
            for c in self._graph.controls
            if sum(m.is_outlined for m in c.place.marks) > len(c.place.controls) / 2
        }
        controls = (c for c in untried if not (c.mark.is_plain and c.place in has_buttons))
        unknown = (c for c in controls if not self.caution.allows(c))
        in_reach = [c for c in unknown if not ways.agrees(c.label) and not self._forbids(c.mark)]
        return list(dict.fromkeys(c.label for c in in_reach))

    def leave(self, why: str, keep: bool = False) -> Move | None:
        """A way out that has not failed here. With `keep`, none that discards changes."""
        here, seen = self._graph.here, self._graph.seen.marks
        marks = [m for m in self.at_hand() if not (keep and ways.discards(m)) and not is_a_value(m, seen)]
        marks = [mark for mark in marks if not self._closes_game(mark) and not self._goes_too_far(mark)]
        marks = [
            mark for mark in marks if not self._is_doubtful_at_start(mark) and not self._is_of_a_row(mark)
        ]
        ranked = sorted(
            ((rank, m) for m in marks if (rank := ways.way_out(m)) is not None), key=lambda p: p[0]
        )
        clicks = (self.click(mark, Purpose.LEAVE, why) for _, mark in ranked)
        keys = [Move(Intent(Verb.PRESS, text=self._back), Purpose.LEAVE, why)] if self._may_go_back() else []
        # A notice has no other button.
        oks = (self.click(m, Purpose.LEAVE, why) for m in marks if self._only_closes(m))
        arrows = (self.click(m, Purpose.LEAVE, why) for m in ways.back_arrows(marks) if here.via)
        for group in (clicks, keys, arrows, oks):
            for move in group:
                if move and str(move.intent) not in here.done:
                    return move
        return None

    def at_hand(self) -> list[Mark]:
        """The marks of the topmost dialog or screen, without those that show behind it."""
        view = self._graph.seen, self._graph.here
        if self._at_hand is None or self._at_hand[0] != view:
            self._at_hand = view, self._in_front()
        return [*self._at_hand[1]]

    def _in_front(self) -> list[Mark]:
        graph, layer, front = self._graph, list[Place](), in_front(self._graph.seen)
        for place in graph.here.lineage():
            layer.append(place)
            if place.covers:
                break
        else:
            return front
        behind = [mark for place in graph.here.lineage() if place not in layer for mark in place.marks]
        own = [mark for place in layer for mark in place.marks]
        replaced = not any(is_among(m, behind) for m in graph.seen.labels if not ways.is_way_out(m))
        return [m for m in front if replaced or is_among(m, own) or not is_among(m, behind)]

    def _is_risky(self, mark: Mark, purpose: Purpose) -> bool:
        """An exploring click has been weighed. Any other may have a hazard's word only from the goal."""
        if purpose in (Purpose.EXPLORE, Purpose.TRAVEL, Purpose.UNDO) or not is_hazard(mark.text):
            return False
        if purpose is Purpose.CONFIRM and ways.keeps(mark.text):
            return not (self._graph.here.is_among_settings or leads_to_settings(self._graph.title))
        return is_hazard(self.caution.without_the_goal(mark.text))

    def _refuses(self, prompt: Prompt, mark: Mark, purpose: Purpose) -> bool:
        bars = prompt.bars(mark.text) or (purpose is Purpose.CONFIRM and prompt.warns and prompt.is_dialog)
        if not bars or self.places.has(mark.text):
            return False
        if purpose in (Purpose.SET, Purpose.OPEN, Purpose.UNDO) and not ways.is_way_on(mark.text):
            return False  # a setting beside a line of help
        via = self._graph.here.via
        asked = purpose is not Purpose.LEAVE and self.caution.agrees(prompt, via)
        if not asked:
            self.refused = str(prompt)
        return not asked

    def _only_closes(self, mark: Mark) -> bool:
        """An OK beside another button, or under words of another language, may be a yes."""
        marks = self.at_hand()
        if any(map(shows_a_value, marks)):
            return mark.text.casefold() in ("ok", "done")
        others = [m for m in marks if m != mark and m.text and not self.places.has(m.text)]
        said = [word for other in others if other.is_plain for word in words(other.text)]
        is_understood = len(said) < _LABEL_WORDS or not _ENGLISH.isdisjoint(said)
        is_alone = not any(other.is_outlined and _is_a_name(other.text) for other in others)
        return mark.text.casefold() in ("ok", "done", "continue", "got it") and is_alone and is_understood

    def _is_of_a_row(self, mark: Mark) -> bool:
        """An X after a list and its plus deletes an entry, and so do several that came up together.

        One beside a number is a times sign.
        """
        near = mark.box.grow(_ROW_WIDTHS * mark.box.width, 0)
        beside = (m.looks.symbol for m in self._graph.seen.marks if near.contains(m.box.centre))
        row = (
            m for m in self._graph.seen.labels if m.box.same_row(mark.box) and number_of(m.text) is not None
        )
        is_a_times_sign = mark.kind is Kind.TEXT and any(near.shared(number.box) for number in row)
        if layout.is_cross(mark) and (is_a_times_sign or {"plus", "down"} <= {*beside}):
            return True
        if layout.is_cross(mark) and ways.ticks_a_box(mark, self.at_hand(), self._graph.here.marks):
            return True
        crosses = (
            [m for m in place.marks if layout.is_cross(m)]
            for place in self._graph.here.lineage()
            if place.via
        )
        return layout.is_cross(mark) and any(len(own) > 1 and is_among(mark, own) for own in crosses)

    def _is_doubtful_at_start(self, mark: Mark) -> bool:
        """With no notice to dismiss, Close may close the game, and Cancel may call off what it is doing."""
        marks, label = self.at_hand(), mark.text.casefold()
        if self._graph.here is not self._graph.root or self._graph.seen.frame.popups:
            return False
        if layout.is_cross(mark) and mark.kind is not Kind.CLOSE:
            return True  # it may be the times sign in the size of a board
        if label.startswith("resume"):
            return True  # the game would go on with nobody playing it
        if label == "cancel":
            return not any(ways.is_way_on(other.text) or ways.keeps(other.text) for other in marks)
        is_a_form = any(map(shows_a_value, marks))
        return label == "close" and not is_a_form and all(_is_a_name(m.text) for m in marks if words(m.text))

    def _may_go_back(self) -> bool:
        """Escape undoes a click that opened something. On a title screen it may quit the game."""
        graph, here = self._graph, self._graph.here
        if graph.seen.frame.popups:
            return True
        # Start or Continue on a splash screen leads to the title screen.
        # A way out that has left the screen as it was, as by dismissing a banner, has not undone its opening.
        via = next(
            (p.via for p in here.lineage() if p.via and p.share_showing(graph.seen.labels) >= _STILL), None
        )
        via = here.via or via
        opened = via is not None and not ways.is_way_on(via.label)
        if here.via and here.via.setting and not (here.choices or here.covers):
            return False  # the click has changed a value, and opened nothing
        names = [_is_a_name(mark.text) for mark in self.at_hand() if words(mark.text)]
        opened = opened or (here is not graph.root and 2 * sum(names) < len(names))  # a notice
        is_list = here.choices or here.covers
        at_start = not is_list and graph.root.share_showing(graph.seen.labels) >= _STILL
        may_quit = not self.prompt() and ways.offers_to_quit(here.marks if is_list else self.at_hand())
        return opened and not at_start and not may_quit

    def _goes_too_far(self, mark: Mark) -> bool:
        """A named way out must lead to a screen that the search has come from."""
        here = self._graph.here
        if not ways.goes_elsewhere(mark):
            return False
        is_paused = any(words(m.text)[:1] == ["resume"] for place in here.lineage() for m in place.marks)
        whither = " ".join(words(mark.text)[2:])
        is_known = not whither or whither.startswith(("title", "the title")) or self.places.has(whither)
        return is_paused or not is_known or here.via is None or self._graph.first_scene is not Scene.MENU

    def _closes_game(self, mark: Mark) -> bool:
        """A corner's X that came with a later screen belongs to that screen."""
        graph = self._graph
        is_new = layout.is_cross(mark) and not any(
            same_place(mark, m) for m in graph.root.marks if layout.is_cross(m)
        )
        return ways.closes_game(mark, graph.seen) and not is_new

    def _uncoverings(self, scorer: Scorer) -> Iterator[Move]:
        """What may bring more controls into view on this screen."""
        here, seen, subgoal = self._graph.here, self._graph.seen, scorer.subgoal
        wanted = (
            subgoal.value
            if here.choices and subgoal.aim is GoalKind.CHOOSE
            else subgoal.subject or subgoal.value
        )
        lists = find_lists(replace(seen, marks=tuple(self.at_hand())))
        is_long = bool(lists) and lists[0][0].height >= _LONG_LIST_SHARE * seen.frame.window.height
        if (
            Purpose.SEEK not in here.done
            and here.via
            and lists
            and (scorer.is_on_track(here) if here.choices else is_long and not here.is_document)
            and not seen.frame.popups
        ):
            score = weights.SCROLLING + scorer.inherited(here) * (3 if scorer.is_on_track(here) else 1)
            intent = Intent(Verb.SCROLL, (wanted,), "down")
            yield Move(intent, Purpose.SEEK, f"'{wanted}' may be further down the list", score=score)
        icons = [icon for icon in likely_controls(seen) if not icon.text and icon in self.at_hand()]
        is_of_icons = len(icons) >= max(_FEWEST_ICONS, len(here.controls) / 2) and not here.is_document
        if Purpose.REVEAL not in here.done and is_of_icons:
            is_before_settings = scorer.seeks_a_setting and not here.is_among_settings
            intent = Intent(Verb.HOVER, ("change the settings" if is_before_settings else wanted,))
            yield Move(intent, Purpose.REVEAL, "the icons may have tooltips", score=weights.HOVERING)


class WayBack:
    """Takes the clicks that led to a place again. It goes by their labels, since the map may not know it."""

    def __init__(self, place: Place, graph: ScreenGraph, search: Search) -> None:
        self._graph, self._search = graph, search
        self._way = [step.via.mark for step in place.lineage() if step.via]
        first = graph.root  # the run may have begun on a screen that a button of its name opens
        self._way += [
            mark for mark in first.marks if mark.text == first.title and search.places.has(mark.text)
        ]
        self._exits = _MOST_EXITS

    @property
    def is_known(self) -> bool:
        return bool(self._way)

    def move(self, why: str) -> Move | None:
        """None where there is no way."""
        marks, heading = in_front(self._graph.seen), self._graph.heading()
        for depth, entry in enumerate(() if self._search.prompt() else self._way):
            named = [mark for mark in marks if same_text(mark.text, entry.text) and mark != heading]
            mark = next(iter([mark for mark in named if same_place(mark, entry)] or named[-1:]), None)
            if mark and (move := self._search.click(mark, Purpose.TRAVEL, why)):
                self._way = self._way[:depth]
                return move
        self._exits -= 1
        return self._search.leave(why) if self._exits >= 0 and self._way else None


def _is_a_name(label: str) -> bool:
    is_sentence = len(label.split()) > _LABEL_WORDS or label.endswith((".", "?", "!"))
    return sum(map(str.isalpha, label)) > 2 and (not is_sentence or label.endswith("..."))
