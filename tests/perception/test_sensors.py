import pytest

from agentd.perception.numbers import read_number
from agentd.perception.sensors import colour_share
from tests.perception.pictures import blank


@pytest.mark.parametrize(
    ("text", "number"),
    [
        ("8,100", 8100),
        ("1.5", 1.5),
        ("1,5", 1.5),
        ("0,125", 0.125),
        (".5", 0.5),
        ("No.5", 5),
        ("-20", -20),
        ("Gold: \u221220", -20),
        ("-£1,000.50", -1000.5),
        ("£1,234,567", 1234567),
        ("1.234.567", 1234567),
        ("1.234,5", 1234.5),
        ("12/30", 12),
        ("Level-3", 3),
        ("3, 4", 3),
        ("Score 007.", 7),
        ("none", None),
        ("", None),
    ],
)
def test_first_number(text, number):
    assert read_number(text).value == number


def test_colour_share_counts_pixels_within_the_tolerance():
    image = blank(10, 10, (255, 0, 0))
    image[:3] = (10, 0, 245)
    assert [colour_share(image, "#ff0000", tolerance) for tolerance in (9, 10)] == [0, 0.3]
    assert colour_share(image, "#0000FF", 0) == 0.7
