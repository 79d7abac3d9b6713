import pytest

from agentd.perception.numbers import read_number
from tests.perception.pictures import blank, fresh_perceiver, write

VALUES = {
    "1.2M": 1_200_000, "45.6K": 45_600, "12k": 12_000, "3.4B": 3.4e9, "1,5k": 1500, "-1.1K": -1100,
    "1,2 Mio.": 1_200_000, "2.5 million": 2_500_000, "$1.25 B": 1.25e9, "1.2K/5K": 1200, "1.5e6": 1_500_000,
    "2.7万": 27_000, "1億2000万円": 120_000_000, "2万5000": 25_000, "3만": 30_000, "500円": 500,
    "12 480": 12_480, "1\u202f250\u2009000": 1_250_000, "5'600": 5600, "1 234,5 €": 1234.5,
    "5  120": 5, "12 480 / 20 000": 12_480, "$-5": -5, "\u201320": -20, "- 20": -20, "10-20": 10,
    "03:15": 195, "1:02:03": 3723, "1:23.456": 83.456, "1'23\"45": 83.45, "-0:05": -5, "03 : 15": 195,
    "1h 20m": 4800, "2m30s": 150, "2d 4h": 187_200, "5 min": 300, "45s": 45, "3:2": 3, "Wave 2: 1500": 2,
    "120 m": 120, "5 km": 5, "5km": 5, "30 ms": 30, "30ms": 30, "1.5 MB": 1.5, "40MP": 40, "75%": 75,
    "12 Kills": 12, "3 Medals": 3, "100G": 100, "x3": 3, "2nd": 2, "4.5 stars": 4.5, "0.125": 0.125,
    "12,34,567": 1_234_567,
}  # fmt: skip


@pytest.mark.parametrize(("text", "value"), VALUES.items())
def test_the_full_value_is_read(text, value):
    assert read_number(text) == (value, "")


@pytest.mark.parametrize(
    "text",
    [
        "48.200", "1.234M", "120m", "120 M", "1.5Qa", "3.2 aa", "2 sextillion", "1O0", "l20", "12 48",
        "1. 2M", "12.03.2024", "2:75", "1:02:03:04", "7:30 PM", "Slot 1: 50", "1h30", "1k5", "none", "",
        "1, 250",
    ],
)  # fmt: skip
def test_a_doubtful_form_has_a_reason_and_no_value(text):
    value, reason = read_number(text)
    assert value is None
    assert reason


@pytest.mark.parametrize(
    ("text", "settings", "value"),
    [
        ("48.200", {"decimal": ","}, 48_200),
        ("48.200", {"decimal": "."}, 48.2),
        ("8,100", {"decimal": ","}, 8.1),
        ("1,5", {"decimal": "."}, None),
        ("120m", {"suffixes": {"m": 1}}, 120),
        ("1.5 Qa", {"suffixes": {"Qa": 1e15}}, 1.5e15),
    ],
)
def test_the_config_settles_a_form(text, settings, value):
    assert read_number(text, **settings).value == value


def test_numbers_that_stand_apart_are_not_grouped():
    one, above, beside = blank(240, 90), blank(240, 90), blank(240, 90)
    write(one, "25 120", 20, 30, 24)
    for image, x, y in ((above, 20, 50), (beside, 150, 10)):
        write(image, "25", 20, 10, 24)
        write(image, "120", x, y, 24)
    read = fresh_perceiver().read_line
    assert [read_number(read(image)).value for image in (one, above, beside)] == [25_120, 25, 25]
