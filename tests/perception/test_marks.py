from agentd.perception.controls.elements import Element
from agentd.perception.geometry import Box
from agentd.perception.marks import MAX_MARKS, Numbering
from agentd.perception.observation import Kind


def element(text, x=0, y=0):
    box = Box(x, y, x + 80, y + 16)
    return Element(box, text, Kind.TEXT if text else Kind.ICON, 0.9, box)


def numbers(numbering, *elements):
    return {mark.text: mark.id for mark in numbering.assign(elements)}


def test_numbers_start_in_reading_order():
    assert numbers(Numbering(), element("c", 0, 40), element("b", 100, 0), element("a", 0, 3)) == {
        "a": 1,
        "b": 2,
        "c": 3,
    }


def test_a_number_survives_noise_and_new_neighbours():
    numbering = Numbering()
    numbers(numbering, element("Options", 0, 40), element("", 100, 40))
    seen = numbers(numbering, element("New"), element("0ptions", 1, 41), element("", 101, 40))
    assert seen == {"0ptions": 1, "": 2, "New": 3}


def test_a_number_waits_for_an_element_that_blinks():
    numbering = Numbering()
    numbers(numbering, element("Press start"))
    assert numbers(numbering, element("Quit")) == {"Quit": 2}
    assert numbers(numbering, element("Press start")) == {"Press start": 1}


def test_numbers_stay_small_but_are_not_handed_straight_on():
    numbering = Numbering()
    given = [numbering.assign([element("Item", 0, 40 * screen)])[0].id for screen in range(50)]
    assert max(given) <= 4
    assert all(len(set(given[start : start + 3])) == 3 for start in range(48))


def test_over_the_cap_icons_go_first():
    marks = Numbering().assign([element("", 0, 20 * row) for row in range(400)] + [element("Last", 0, 9000)])
    assert (len(marks), marks[-1].text) == (MAX_MARKS, "Last")
