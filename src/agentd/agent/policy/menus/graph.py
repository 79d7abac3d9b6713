"""The map of one run: the screens seen, their controls, and the click that led to each."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cache

from agentd.agent.policy.menus.icons import is_worded
from agentd.agent.policy.menus.relevance import leads_to_settings
from agentd.agent.policy.menus.rows import has_a_switch, in_a_table, is_setting, opens_choices
from agentd.agent.policy.menus.ways import is_way_on, is_way_out
from agentd.config.intents import Intent
from agentd.grounding.ranking import layout
from agentd.perception.observation import Mark, Observation
from agentd.perception.rows.layout import caption_of, in_front
from agentd.perception.screens import is_among, same_place
from agentd.perception.words import same_text, words

MAX_PLACES = 200
MAX_CONTROLS = 3000
_SHOWING = 0.6
_FEWEST_NEW = 2
_ENTRY_WORDS = 4
_LINE_WORDS = 6
_FEWEST_LINES = 8
_FEWEST_BUTTONS = 4
_SMALLER = 0.75


@dataclass(eq=False)
class Control:
    mark: Mark
    place: "Place"
    """Where it was first seen."""
    setting: bool
    caption: str = ""
    """The words before it in its row."""
    is_switch: bool = False
    """A click changes a setting, however much its label sounds like a page."""
    tried: bool = False
    leads_to: "Place | None" = None
    score: float = 0.0
    """How promising it looked when it was clicked."""

    @property
    def label(self) -> str:
        return self.mark.text


@dataclass(eq=False)
class Place:
    """What one action brought up: a screen, a dialog, a tab's page or a list."""

    number: int
    marks: Sequence[Mark]
    parent: "Place | None" = None
    entry: Intent | None = None
    via: Control | None = None
    covers: bool = False
    """It has to be left before its parent's controls work again."""
    choices: bool = False
    """Each entry changes a setting."""
    title: str = ""
    controls: list[Control] = field(default_factory=list)
    done: set[str] = field(default_factory=set)
    """What has been tried here that is no control of its own: keys, scrolling, OK."""

    def lineage(self) -> Iterator["Place"]:
        place: Place | None = self
        while place:
            yield place
            place = place.parent

    @property
    def depth(self) -> int:
        return sum(1 for _ in self.lineage()) - 1

    @property
    def is_among_settings(self) -> bool:
        return any(place.via and leads_to_settings(place.via.label) for place in self.lineage())

    @property
    def is_document(self) -> bool:
        """A licence or a manual, whose short lines are no more controls than its long ones."""
        lengths = [len(mark.text.split()) for mark in self.marks if mark.text]
        return sum(length > _LINE_WORDS for length in lengths) >= max(_FEWEST_LINES, len(lengths) / 3)

    def knows(self, mark: Mark) -> bool:
        return any(same_text(_letters(mark), _letters(known)) for known in self.marks)

    def share_showing(self, labels: Sequence[Mark]) -> float:
        """By text alone, since menus shift. Buttons tell better than the words in the scenery."""
        own = [mark for mark in self.marks if mark.text]
        buttons = [mark for mark in own if not mark.is_plain]
        texts = [_letters(mark) for mark in labels]
        shares = [
            sum(any(same_text(_letters(mark), text) for text in texts) for mark in group) / len(group)
            for group in (own, buttons if len(buttons) >= max(_FEWEST_BUTTONS, len(own) / 2) else ())
            if group
        ]
        return max(shares, default=float(not labels))


class ScreenGraph:
    def __init__(self, first: Observation) -> None:
        self.root = self.here = Place(0, first.marks)
        self.places, self.controls = [self.root], list[Control]()
        self.seen, self.first_scene = first, first.scene
        self.fresh: Sequence[Mark] = first.labels
        """The labels that the last action brought up."""
        self._adopt(first.marks)

    def see(self, seen: Observation, intent: Intent | None, via: Control | None, inwards: bool) -> bool:
        """Notes where an action has led. Whether that place is new."""
        before, origin = self.seen, via.place if via else self.here
        came = [mark for mark in seen.marks if not is_among(mark, before.marks)]
        self.seen, self.fresh = seen, [mark for mark in came if _is_wordy(mark)]
        showing = [place for place in self.places if place.share_showing(seen.labels) >= _SHOWING]
        strange = [mark for mark in self.fresh if not any(place.knows(mark) for place in showing)]
        replaced = self.here not in showing and not any(map(self._is_explained, showing))
        few = len(strange) < _FEWEST_NEW and not (replaced and (strange or (not showing and came)))
        # Words in the scenery of an earlier screen make no new one, but a question on the way out does.
        is_back = self.here not in showing and any(place in showing for place in self.here.lineage())
        few = few or (
            is_back and not inwards and not any(is_way_out(m) or is_way_on(m.text) for m in strange)
        )
        if intent is None or few or len(self.places) >= MAX_PLACES:
            self.here = self._likeliest(showing)
            self._adopt(seen.marks if intent is None else came)
            return False
        place = Place(len(self.places), came, origin, intent, via if inwards else None)
        opened = len(seen.frame.popups) > len(before.frame.popups)
        place.covers = opened or any(map(is_way_out, came))
        entries = sum(len(mark.text.split()) <= _ENTRY_WORDS for mark in self.fresh)  # unlike a help text
        is_list = 2 * entries > len(self.fresh) >= _FEWEST_NEW and not origin.choices
        # A value's list opens in its column. Words elsewhere have only come into view.
        below = sum(mark.box.same_column(via.mark.box) for mark in self.fresh) if via else 0
        is_its_own = via is not None and ((via.setting and below >= _FEWEST_NEW) or opens_choices(via.label))
        place.choices = is_list and is_its_own
        # A list or a menu that drops down over its screen takes the next click, wherever that lands.
        drops_down = place.choices or (is_list and via is not None and words(via.label) == ["menu"])
        place.covers |= drops_down and origin in showing
        self.places.append(place)
        self.here = place
        self._adopt(came)
        return True

    def extend(self, seen: Observation) -> None:
        """Scrolling or tooltips have shown more of this very place."""
        more = [mark for mark in seen.marks if not is_among(mark, self.seen.marks)]
        self.here.marks = [*(mark for mark in self.here.marks if is_among(mark, seen.marks)), *more]
        self.seen = seen
        self._adopt(more)

    def control_at(self, mark: Mark | None) -> Control | None:
        return next((c for c in reversed(self.controls) if mark and _is_same(c.mark, mark)), None)

    def mark_of(self, control: Control) -> Mark | None:
        """The control's mark on the screen now, if it can be clicked from here."""
        lineage = list(self.here.lineage())
        if control.place not in lineage:
            return self._in_place(control) if self._is_shared(control) else None
        if any(place.covers for place in lineage[: lineage.index(control.place)]):
            return None
        alike = [mark for mark in in_front(self.seen) if mark.text and same_text(mark.text, control.label)]
        moved = alike[0] if len(alike) == 1 and control.place is self.here else None
        return self._in_place(control) or moved

    def gateway(self, control: Control) -> Place | None:
        """The place on the way to the control whose entry can be taken from here."""
        for place in control.place.lineage():
            if (place.via and self.mark_of(place.via)) or (not place.via and place.parent is self.here):
                return place
        return None

    def distance(self, control: Control) -> int:
        if self.mark_of(control):
            return 0
        mine, theirs = set(self.here.lineage()), set(control.place.lineage())
        return max(1, sum(place.covers for place in mine - theirs) + len(theirs - mine))

    def heading(self) -> Mark | None:
        """The words at the top of this place, where they look unlike its entries."""
        labels = [mark for mark in self.here.marks if mark.text and is_among(mark, self.seen.marks)]
        labels.sort(key=lambda mark: mark.box.y0)
        if len(labels) < 2 or not (top := labels[0]).is_plain or top.box.same_row(labels[1].box):
            return None
        unlike = sum(mark.is_outlined or mark.box.height < _SMALLER * top.box.height for mark in labels[1:])
        return top if not top.state and 2 * unlike >= len(labels) - 1 else None

    @property
    def title(self) -> str:
        return heading.text if (heading := self.heading()) else ""

    def _in_place(self, control: Control) -> Mark | None:
        return next((mark for mark in in_front(self.seen) if _is_same(mark, control.mark)), None)

    def _is_shared(self, control: Control) -> bool:
        """Two dialogs may have the same control in the same spot."""
        return any(_is_same(mark, control.mark) for mark in self.here.marks)

    def _is_title(self, mark: Mark) -> bool:
        via, own = self.here.via, [other for other in self.here.marks if other.text]
        is_first = all(other.box.y1 > mark.box.y0 for other in own)
        repeats = via is not None and is_first and same_text(via.label, mark.text)
        return not is_worded(mark) and (repeats or layout.cross_of(mark, self.seen.marks) is not None)

    def _is_explained(self, place: Place) -> bool:
        return sum(map(place.knows, self.seen.labels)) >= _SHOWING * len(self.seen.labels)

    def _likeliest(self, showing: list[Place]) -> Place:
        def merit(place: Place) -> tuple[bool, bool, int, float]:
            arrived = sum(map(place.knows, self.fresh)) >= max(_FEWEST_NEW, len(self.fresh) / 2)
            on_top = arrived and place not in self.here.lineage()
            return on_top, place in self.here.lineage(), place.depth, place.share_showing(self.seen.labels)

        if showing:
            return max(showing, key=merit)
        return max(reversed(list(self.here.lineage())), key=lambda p: p.share_showing(self.seen.labels))

    def _was_dead(self, new: Control) -> bool:
        """A dialog may open elsewhere the next time. What did nothing on it before will do nothing now."""
        via = new.place.via
        twins = (c for c in self.controls if via and c.place.via is via and c.place is not new.place)
        return any(
            c.tried and c.leads_to is None and (c.label, c.caption) == (new.label, new.caption) for c in twins
        )

    def _shifted_to(self, mark: Mark) -> Control | None:
        """A node of a tree moves down its column as another opens, and is no new control for that."""
        for place in self.here.lineage():
            for control in place.controls:
                is_alike = same_text(control.label, mark.text) and not is_way_on(mark.text)
                is_in_line = abs(control.mark.box.x0 - mark.box.x0) <= mark.box.height / 2
                if is_alike and is_in_line and place.via and not is_among(control.mark, self.seen.marks):
                    return control if place.share_showing(self.seen.labels) >= _SHOWING else None
            if place.covers:
                break
        return None

    def _adopt(self, marks: Sequence[Mark]) -> None:
        heading = self.heading()
        self.here.title = self.here.title or self.title
        tabled = cache(lambda: in_a_table(in_front(self.seen)) if self.here.is_among_settings else [])
        for mark in marks:
            if (
                not mark.text
                or mark == heading
                or is_way_out(mark)
                or self._is_title(mark)
                or len(self.controls) >= MAX_CONTROLS
            ):
                continue
            # Next may stand in one spot on every page, and is a new control on each.
            known = self.here.controls if is_way_on(mark.text) else self.controls
            moved = any(same_text(mark.text, control.label) for control in self.here.controls)
            same = [control for control in known if _is_same(mark, control.mark)]
            if not same and (shifted := self._shifted_to(mark)):
                shifted.mark, same = mark, [shifted]
            for control in (c for c in same if mark.confidence > c.mark.confidence):
                control.mark = mark  # a better reading
            if not same and not (moved and mark not in self.here.marks):
                setting, caption = is_setting(mark, self.seen), caption_of(mark, self.seen.marks)
                is_switch = mark in tabled() or has_a_switch(mark, self.seen)
                setting = self.here.choices or setting or is_switch
                control = Control(mark, self.here, setting, caption.text if caption else "", is_switch)
                control.tried = self._was_dead(control)
                self.controls.append(control)
                self.here.controls.append(control)


def _is_same(a: Mark, b: Mark) -> bool:
    return same_place(a, b) and same_text(a.text, b.text)


def _is_wordy(mark: Mark) -> bool:
    return len(mark.text) >= 2 and not layout.is_cross(mark) and any(map(str.isalnum, mark.text))


def _letters(mark: Mark) -> str:
    """Clocks and counters make no new screen."""
    return "".join(c for c in mark.text if not c.isdigit()).strip(" :.,") or mark.text
