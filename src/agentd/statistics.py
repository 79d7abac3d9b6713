"""How sure a count of right answers is."""

import math

Z_95 = 1.959964
CLEARLY = 0.025
"""The one-sided probability under which a lead is not put down to luck; it matches the 95% intervals."""


def wilson(right: int, total: int) -> tuple[float, float]:
    """The 95% interval of a share."""
    if not total:
        return 0.0, 1.0
    centre = right + Z_95**2 / 2
    spread = Z_95 * math.sqrt(right * (total - right) / total + Z_95**2 / 4)
    low, high = ((centre + sign * spread) / (total + Z_95**2) for sign in (-1, 1))
    return (low if right else 0.0), (high if right < total else 1.0)


def beats_chance(right: int, total: int, chance: float) -> bool:
    """An exact binomial test. Wilson's lower bound flatters one or two lucky hits."""
    if not right or not 0 < chance < 1:
        return right > 0 and chance <= 0
    luck = sum(
        math.exp(_log_choose(total, k) + k * math.log(chance) + (total - k) * math.log1p(-chance))
        for k in range(right, total + 1)
    )
    return luck < CLEARLY


def clearly_ahead(won: int, lost: int) -> bool:
    """A sign test over the targets on which two methods differ."""
    return beats_chance(won, won + lost, 0.5)


def _log_choose(n: int, k: int) -> float:
    return math.lgamma(n + 1) - math.lgamma(k + 1) - math.lgamma(n - k + 1)
