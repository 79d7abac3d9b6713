import pytest

from agentd.statistics import beats_chance, clearly_ahead, wilson


@pytest.mark.parametrize(
    ("right", "total", "interval"),
    [(81, 263, (0.2553, 0.3662)), (0, 20, (0, 0.1611)), (1, 29, (0.0061, 0.1718)), (20, 20, (0.8389, 1))],
)
def test_wilson_gives_the_textbook_intervals(right, total, interval):
    assert wilson(right, total) == pytest.approx(interval, abs=1e-4)


def test_a_lucky_hit_is_not_above_chance():
    assert wilson(1, 20)[0] > 0.005
    assert not beats_chance(1, 20, 0.005)
    assert beats_chance(3, 20, 0.005)
    assert not beats_chance(0, 0, 0)
    assert not beats_chance(5000, 5000, 1)


def test_a_lead_takes_six_unanswered_wins():
    assert [clearly_ahead(*pair) for pair in ((0, 0), (5, 0), (6, 0), (30, 25))] == [
        False,
        False,
        True,
        False,
    ]
