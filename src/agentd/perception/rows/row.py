"""One setting: its caption, its control and its value."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from agentd.perception.geometry import Box, Image
from agentd.perception.observation import Kind, Looks, Mark
from agentd.perception.rows import figures, layout, wording
from agentd.perception.rows.layout import LESS, MORE, is_glyph, symbol_of
from agentd.perception.rows.toggles import Toggle, toggle_in
from agentd.perception.rows.tracks import Track, bar_in, handles_in, track_through
from agentd.perception.rows.wording import is_value, number_of, share_of, split, state_of
from agentd.perception.words import has_phrase

_UNLIKELY = 0.1
_NEAR_ENOUGH = 0.025
"""Of a track that shows no number."""
# In heights of the caption.
_BEFORE_A_LABEL = 2
"""A box that stands this close belongs to the next label."""
_LARGEST_BOX, _BELOW, _TRACK_BEGINS, _BESIDE_A_TRACK = 2.6, 2, 20, 7


@dataclass(frozen=True, eq=False)
class Row:
    caption: Mark
    controls: Sequence[Mark]
    """What belongs to the caption, from left to right."""
    marks: Sequence[Mark] = ()
    pixels: Image | None = None
    """Without them it knows only what the marks tell."""

    @classmethod
    def of(cls, caption: Mark, marks: Sequence[Mark], pixels: Image | None = None) -> "Row":
        marks = [m for m in marks if m.kind is not Kind.TRACK]
        marks = [m for m in marks if m == caption or not layout.is_a_handle_read_as_text(m, marks)]
        if pixels is not None:
            marks = [_with_box(m, marks, pixels) if m.box.same_row(caption.box) else m for m in marks]
            caption = _with_box(caption, marks, pixels)
        return cls(caption, layout.controls_of(caption, marks), marks, pixels)

    @property
    def name(self) -> str:
        return split(self.caption.text)[0]

    @property
    def values(self) -> list[Mark]:
        """The controls that are no arrows."""
        return [mark for mark in self.controls if not is_glyph(mark)]

    @property
    def choices(self) -> list[Mark]:
        """Values that are on offer side by side."""
        worded = [mark for mark in self.values if mark.text]
        return worded if len(worded) > 1 and not self.track else []

    @property
    def value(self) -> str:
        """What the setting stands at. Empty where the screen does not tell."""
        if own := self.caption.state or split(self.caption.text)[1]:
            return own
        if self.track:
            return self._number_beside(self.track) or (
                f"{self.track.share:.0%}" if self.track.is_clear else ""
            )
        if self.choices:
            return chosen.text if (chosen := self._chosen()) else ""
        return next((mark.text for mark in self.values if mark.text), self._switch_state() or "")

    @property
    def state(self) -> str | None:
        """For a switch: on or off."""
        return state_of(self.value)

    @property
    def is_operable(self) -> bool:
        """It has a control that is known by its looks."""
        return bool(self.switch or self.arrows or self.field or self.has_list or self.track)

    @property
    def has_control(self) -> bool:
        """A bare value counts, since a click may turn it."""
        return bool(self.value or self.choices or self.is_operable)

    @property
    def is_plainly_a_setting(self) -> bool:
        """Unlike two words side by side, which may be two tabs."""
        return bool(self.is_operable or self.state or number_of(self.value) is not None)

    @property
    def is_numbered(self) -> bool:
        """For a slider: a number tells its value."""
        return bool(self.track and (split(self.caption.text)[1] or self._number_beside(self.track)))

    def shows(self, wanted: str) -> bool | None:
        """Whether it stands at that value. None where the screen does not tell."""
        if self.track and (share := self.share_for(wanted)) is not None:
            return abs(self.track.share - share) <= _NEAR_ENOUGH if self.track.is_clear else None
        if not self.value or (self.track and not self.is_numbered):
            return None
        if state_of(wanted) and (number := number_of(self.value)) is not None:
            return (number > 0) == (state_of(wanted) == "on") if self._is_adjustable else None
        is_typed = self.values and self.values[0].kind is Kind.FIELD and not self.has_list
        return is_value(wanted, self.value) and not (
            is_typed and wording.is_in_another_case(wanted, self.value)
        )

    def share_for(self, wanted: str) -> float | None:
        """For a slider: where that value lies on the track, unless the number shown is what counts."""
        is_number = number_of(wanted) is not None and ("%" in self.value or "%" not in wanted)
        return None if self.is_numbered and (is_number or state_of(wanted)) else share_of(wanted)

    @cached_property
    def switch(self) -> Box | None:
        """A checkbox, or an ornament that serves as one."""
        if self.caption.kind is Kind.CHECKBOX:
            return self.caption.control or self.caption.box
        if self._toggle:
            return self._toggle.box
        is_stepped = self.arrows or any(symbol_of(mark) in MORE | LESS for mark in self.controls)
        if split(self.caption.text)[1] or any(mark.text for mark in self.values) or is_stepped:
            return None
        marks = [
            mark
            for mark in (layout.glyph_before(self.caption, self.marks), *self.controls)
            if mark and self._is_a_switch(mark)
        ]
        boxes = [mark.box for mark in marks] or [
            box for box in self._figures if self.pixels is not None and figures.box_state(box, self.pixels)
        ]
        return boxes[0] if len(boxes) == 1 and not self.track else None

    @cached_property
    def arrows(self) -> tuple[Box, Box] | None:
        """Those for the next value and for the one before."""
        more, less = ([m.box for m in self.controls if symbol_of(m) in names] for names in (MORE, LESS))
        shown = next((mark for mark in self.values if mark.text), self.caption)
        if shown.text.endswith(">") and {*"<("} & {*shown.text}:  # they were read as letters
            end = shown.box._replace(x0=shown.box.x1 - shown.box.height)
            start = shown.box._replace(x1=shown.box.x0 + shown.box.height) if shown.text[0] in "<(" else end
            more, less = more or [end], less or [start]
        if more and less:
            return more[-1], less[0]
        if self._drawn_arrows:
            return self._drawn_arrows
        if shown is self.caption and not split(shown.text)[1]:
            return None
        if more and number_of(split(self.caption.text)[1] or shown.text) is not None:
            return more[0], more[0].shift(-more[0].width, 0)  # a greyed minus is easily missed
        if less:
            return None  # it opens a list
        boxes = [*self._figures, *(mark.box for mark in self.controls if is_glyph(mark))]
        for box in (b for b in boxes if self.pixels is not None and figures.is_arrow_pair(b, self.pixels)):
            return box._replace(y1=box.centre.y), box._replace(y0=box.centre.y)
        return None

    @cached_property
    def field(self) -> Mark | None:
        """Where a value may be typed: a text field, or a number in a box."""
        if self.choices or not self.values or self._drawn_arrows:
            return None
        mark = self.values[0]
        if mark.kind is Kind.FIELD or self.pixels is None:
            return mark if mark.kind is Kind.FIELD else None
        if number_of(mark.text) is not None:  # a spin box's lower arrow may pass for that of a list
            return mark if mark.is_outlined or figures.is_boxed(mark.box, self.pixels) else None
        is_roomy = mark.is_outlined and figures.has_room_to_type(mark.box, self.pixels)
        return mark if is_roomy and not self.has_list else None

    @property
    def has_list(self) -> bool:
        is_listed = any(m.kind is Kind.DROPDOWN or symbol_of(m) in ("down", "▼") for m in self.controls[:2])
        return is_listed and not self.arrows

    @cached_property
    def track(self) -> Track | None:
        box, pixels = self.caption.box, self.pixels
        first = next((mark for mark in self.values if mark.text), None)
        if pixels is None or self.caption.kind is Kind.CHECKBOX or self._toggle:
            return None
        handles = [m.box for m in self.marks if m.kind is Kind.SLIDER and not m.text]
        after = [h for h in handles if h.same_row(box) and h.x0 >= box.x1]
        strip = None
        if not self.has_list and (first is None or (first.is_plain and number_of(first.text) is not None)):
            start = first.box.x1 if first and first.box.gap_x(box) < _BESIDE_A_TRACK * box.height else box.x1
            strip = box._replace(x0=start + 2, x1=start + 2)
            strip = strip._replace(x1=min(self._room_of(strip)[1], start + layout.REACH * box.height))
            after += handles_in(strip, pixels)
        for handle in after:
            track = track_through(handle, pixels, self._room_of(handle), box.height)
            if track and track.x0 - box.x1 <= _TRACK_BEGINS * box.height and not self._is_parted(track.x0):
                return track
        for handle in (h for h in handles if 0 <= h.y0 - box.y1 + 2 <= _BELOW * box.height):
            track = track_through(handle, pixels, self._room_of(handle), box.height)
            if track and abs(track.x0 - box.x0) <= _BELOW * box.height:
                return track
        bar = bar_in(strip, pixels) if strip else None
        is_its_own = bar and bar.x0 - box.x1 <= _TRACK_BEGINS * box.height
        # A bar of one colour is full or empty, and only a number tells it from a rule.
        return bar if bar and is_its_own and (bar.is_clear or self._number_beside(bar)) else None

    @property
    def _is_adjustable(self) -> bool:
        """Unlike a counter: "Timer: 0" at the start of a level does not say that the timer is off."""
        is_a_button = any(mark.is_outlined for mark in (self.caption, *self.values))
        return is_a_button or self.is_operable or has_phrase(self.name, "volume")

    @cached_property
    def _drawn_arrows(self) -> tuple[Box, Box] | None:
        """The detector overlooks arrows that touch their value's box."""
        if self.pixels is None or len(self.values) != 1 or not self.values[0].is_outlined:
            return None
        return figures.arrows_beside(self.values[0].box, self.pixels)

    @cached_property
    def _toggle(self) -> Toggle | None:
        box = self.caption.box
        if self.pixels is None or split(self.caption.text)[1] or any(mark.text for mark in self.values):
            return None
        line = box._replace(x0=box.x1 + 2, x1=box.x1 + 2)
        end = min(self._room_of(line)[1] - _BEFORE_A_LABEL * box.height, box.x1 + layout.REACH * box.height)
        toggle = toggle_in(line._replace(x1=end), self.pixels) if end > line.x0 else None
        boxes = (m for m in (layout.glyph_before(self.caption, self.marks), *self.controls) if m and m.state)
        return toggle if toggle and all(mark.box.shared(toggle.box) for mark in boxes) else None

    @cached_property
    def _figures(self) -> list[Box]:
        """Between the row's words and the next ones."""
        box = next((mark.box for mark in reversed(self.values) if mark.text), self.caption.box)
        line = self.caption.box._replace(x0=box.x1 + 2, x1=box.x1 + 2)
        if self.pixels is None:
            return []
        end = min(self._room_of(line)[1] - _BEFORE_A_LABEL * line.height, box.x1 + layout.REACH * line.height)
        return figures.figures_in(line._replace(x1=end), self.pixels)

    def _is_a_switch(self, mark: Mark) -> bool:
        """By its looks, or by the column of checkboxes in which it stands."""
        if not mark.is_bare or any(other.control == mark.box for other in self.marks):
            return False
        if layout.looks_like_a_switch(mark) or self._column(mark) or self._state_among_crosses(mark.box):
            return True
        face = None if self.pixels is None else figures.face_of(mark.box, self.pixels)
        is_just_before = mark.box.x0 < self.caption.box.x0 and self.caption.is_plain
        return (face == figures.BLANK and is_just_before) or (bool(face) and wording.is_nameless(self.name))

    def _state_among_crosses(self, box: Box) -> str | None:
        """A cross means on beside boxes that lack only the cross, but off beside ticks or lamps."""
        pixels = self.pixels
        if pixels is None or (face := figures.face_of(box, pixels)) is None:
            return None
        others = {mark: figures.face_of(mark.box, pixels) for mark in layout.boxes_in_line(box, self.marks)}
        twins = (mark.box for mark, shown in others.items() if shown not in (None, face))
        if not any(figures.have_one_fill(box, twin, pixels) for twin in twins):
            return None
        for mark in (mark for mark, shown in others.items() if shown != figures.CROSS):
            is_a_tick = mark.looks.chance("tick") > _UNLIKELY or figures.has_a_tick(mark.box, pixels)
            if is_a_tick or mark.state == "on":
                return None
        return "on" if face == figures.CROSS else "off"

    def _column(self, mark: Mark) -> set[str]:
        """The states of the checkboxes above and below it."""
        box, others = mark.box, (m for m in self.marks if not m.text)
        return {m.state for m in others if m.state and box.iou(m.box.shift(0, box.y0 - m.box.y0)) > 0.45}

    def _switch_state(self) -> str | None:
        box = self.switch
        if box is None or self.pixels is None:
            return None
        if self._toggle and self._toggle.box.shared(box):
            return self._toggle.state
        mark = next((mark for mark in self.marks if mark.box == box), None)
        if mark and mark.state:
            return mark.state
        looks = mark.looks if mark else Looks()
        state = figures.switch_state(box, looks, self.pixels) or self._state_among_crosses(box)
        is_unticked = (
            mark and self._column(mark) == {"on"} and looks.chance("on") + looks.chance("tick") < _UNLIKELY
        )
        return state or ("off" if is_unticked and looks.symbols else None)

    def _chosen(self) -> Mark | None:
        if any(mark.control for mark in self.choices):
            ticked = [mark for mark in self.choices if mark.state == "on"]
            return ticked[0] if len(ticked) == 1 else None
        return None if self.pixels is None else figures.lit_one(self.choices, self.caption.box, self.pixels)

    def _number_beside(self, track: Track) -> str:
        box = track.box
        near = (m for m in self.marks if m.box.same_row(box) and number_of(m.text) is not None)
        numbers = [m.text for m in near if m.box.gap_x(box) <= _BESIDE_A_TRACK * self.caption.box.height]
        return numbers[0] if len(numbers) == 1 else ""  # two are the ends of its scale

    def _room_of(self, box: Box) -> tuple[int, int]:
        """From the words before it to the words after it."""
        assert self.pixels is not None
        row = [m.box for m in self.marks if m.text and m.box.same_row(box)]
        before = (
            min(b.x1, box.x0) if b != self.caption.box or self.caption.is_plain else b.centre.x
            for b in row
            if b.centre.x < box.x0
        )
        return max(before, default=0), min(
            (b.x0 for b in row if b.x0 >= box.x1), default=self.pixels.shape[1]
        )

    def _is_parted(self, x: int) -> bool:
        """Whether another caption stands between this one and that place."""
        box = self.caption.box
        between = (m for m in self.marks if m.box.same_row(box) and box.x1 <= m.box.x0 < x)
        return any(mark.text and number_of(mark.text) is None and not is_glyph(mark) for mark in between)


def _with_box(label: Mark, marks: Sequence[Mark], pixels: Image) -> Mark:
    """A label as the caption of the box before it, where the detector has taken that for an icon."""
    glyph = layout.glyph_before(label, marks) if label.text and label.kind is Kind.TEXT else None
    if (
        glyph is None
        or glyph.box.height > _LARGEST_BOX * label.box.height
        or not figures.box_state(glyph.box, pixels)
    ):
        return label
    state = figures.switch_state(glyph.box, glyph.looks, pixels)
    return replace(label, kind=Kind.CHECKBOX, state=state, control=glyph.box)
