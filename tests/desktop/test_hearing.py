"""The recorder hears the same on every system."""

import time

from agentd.actuation import actions
from agentd.recording.hearing import listen
from tests.support.probe import until


def test_keys_buttons_and_the_wheel_are_heard(rig):
    heard, began, frame = [], time.perf_counter(), rig.observe().frame
    middle = frame.window.centre
    with listen(heard.append):
        rig.do(actions.Click(middle, "right"), actions.Scroll(1, middle))
        rig.do(*map(actions.Press, (("shift", "a"), ("ctrl", "s"), ("left",))))
        until(lambda: heard and (heard[-1].name, heard[-1].down) == ("left", False))
    assert [(event.name, event.text, event.letter) for event in heard if event.down] == [
        *(("right", "", ""), ("down", "", ""), ("shift", "", ""), ("a", "A", "a")),
        *(("ctrl", "", ""), ("s", "", "s"), ("left", "", "")),
    ]
    assert heard[0].point == frame.to_screen(middle)
    assert began - 0.1 < heard[0].time < heard[-1].time < time.perf_counter()
