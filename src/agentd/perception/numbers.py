"""The value of a number as a game shows it: 1.2M, 12 480, 03:15. A form with two meanings has none."""

import re
import unicodedata
from collections.abc import Mapping
from decimal import Decimal
from typing import NamedTuple


def _table(names: Mapping[str, int]) -> dict[str, Decimal]:
    return {name: Decimal(value) for group, value in names.items() for name in group.split()}


_MULTIPLIERS = _table(
    {
        "十": 10,
        "百": 100,
        "k 千 천 thousand tsd tys тыс к": 10**3,
        "万 萬 만": 10**4,
        "m 百万 million millions millionen millones mio mill mln млн м": 10**6,
        "千万": 10**7,
        "億 亿 억": 10**8,
        "b bn billion billions milliard milliards milliarde milliarden mrd mld млрд": 10**9,
        "t 兆 万亿 조 trillion": 10**12,
        "quadrillion": 10**15,
        "quintillion": 10**18,
    }
)
_SECONDS = _table(
    {
        "s sec secs second seconds sek 秒 초": 1,
        "m min mins minute minutes 分 分钟 분": 60,
        "h hr hrs hour hours std 時間 小时 시간": 3600,
        "d day days 天": 86400,
    }
)
_UNITS = re.compile(r"(?i:[kcm]m|k?g|ms|ft|mi|[hmxaes]p|[kmg][bw]|hz|db|px|pt|cr|st|nd|rd|th|[xplcfvw])")
_TWO_MEANINGS = re.compile(r"(?i:mil|[a-z]*illi(?:on|ard)\w*)")
_DIGITS = r"\d+(?:[.,']\d+)*"
_NUMBER = re.compile(
    rf"""
    (?P<minus> (?:(?<![\w-]) - | ^-\ ) [$£€¥₽₩₹]? )?       # a hyphen after a word is no sign
    (?P<digits> (?:(?<![\w.])\.)? {_DIGITS} (?:(?:\ |\ ?:\ ?|"|[.,]\ (?=\d{{3}})|\.\ ) {_DIGITS})* )
    (?: [eE] (?P<exponent> [+-]?\d\d? ) (?!\d) )?
    (?P<gap> \ ? ) (?P<suffix> [^\W\d_]* )
    """,
    re.VERBOSE,
)
_CLOCK = re.compile(r"(?:(\d+):(?=[0-5]\d:))?(\d+)(?::|(?<=\b0\d) ?: ?)([0-5]\d(?:[.,]\d+)?)")
_LAP_TIME = re.compile(r"""(\d+)'([0-5]\d)["'.](\d+)""")
_SCORE = re.compile(r"(\d+)(?: ?: ?\d|: (?:\d{3,}|\d{1,3}[.,' ]\d.*))")
_WHOLE = re.compile(r"\d*|[1-9]\d{0,2}(?:_(?:\d{3})+)+|[1-9]\d?(?:_\d\d)+_\d{3}")
_SIGNS = str.maketrans("\u2212\u2013\u2019\u2032\u201d", "--''\"")


class Number(NamedTuple):
    value: float | None
    reason: str = ""
    """Why there is no value, and what would settle it."""


class _UnclearError(Exception):
    pass


def read_number(text: str, decimal: str | None = None, suffixes: Mapping[str, float] | None = None) -> Number:
    """The first number in the text; a time in seconds. Two spaces part numbers, and one groups thousands."""
    text = unicodedata.normalize("NFKC", text).translate(_SIGNS).replace("''", '"').strip()
    if (first := _NUMBER.search(text)) is None:
        return Number(None, f"'{text}' holds no number" if text else "no text is read in the region")
    given = {unicodedata.normalize("NFKC", name): Decimal(str(n)) for name, n in (suffixes or {}).items()}
    try:
        value = _value(first, decimal, given)
    except _UnclearError as error:
        return Number(None, f"'{text}' is unclear: {error}")
    return Number(float(-value if first["minus"] else value))


def _value(first: re.Match[str], decimal: str | None, given: Mapping[str, Decimal]) -> Decimal:
    digits, suffix = first["digits"], first["suffix"]
    if re.search(r"\b[lIOo]$", first.string[: first.start()]):
        raise _UnclearError("its first digit may be misread as a letter. Check the sensor's region")
    if score := _SCORE.fullmatch(digits):
        return Decimal(score[1])
    if ":" in digits or _LAP_TIME.fullmatch(digits):
        return _time(digits, suffix)
    amount = _amount(digits, decimal).scaleb(int(first["exponent"] or 0))
    if suffix in given:
        return amount * given[suffix]
    return _in_parts(first, decimal) or amount * _factor(suffix, bool(first["gap"]), amount % 1 != 0)


def _time(digits: str, suffix: str) -> Decimal:
    if suffix.lower() in ("am", "pm"):
        raise _UnclearError("it is a time of day. Use a text condition")
    if lap := _LAP_TIME.fullmatch(digits):
        return 60 * int(lap[1]) + Decimal(f"{lap[2]}.{lap[3]}")
    if clock := _CLOCK.fullmatch(digits):
        return 3600 * int(clock[1] or 0) + 60 * int(clock[2]) + Decimal(clock[3].replace(",", "."))
    raise _UnclearError("it is neither m:ss nor h:mm:ss. Narrow the region to one number")


def _amount(digits: str, decimal: str | None) -> Decimal:
    mark = decimal or _decimal_mark(digits)
    whole, _, fraction = digits.partition(mark) if mark else (digits, "", "")
    whole = re.sub(r"[.,' ]", "_", whole)
    if not _WHOLE.fullmatch(whole) or not re.fullmatch(r"\d*", fraction):
        remedy = "Check the sensor's decimal" if decimal else "Narrow the region to one number"
        raise _UnclearError(f"its digits do not make one number. {remedy}")
    return Decimal(f"0{whole.replace('_', '')}.{fraction}0")


def _decimal_mark(digits: str) -> str | None:
    marks: list[str] = re.findall(r"[.,' ]", digits)
    if not marks or marks[-1] not in ".," or marks.count(marks[-1]) > 1:
        return None
    if not re.fullmatch(r"[1-9]\d{0,2}[.,]\d{3}", digits):
        return marks[-1]
    if marks == [","]:
        return None
    raise _UnclearError(
        f'give the sensor decimal = "," if {digits} is {digits.replace(".", "")}, '
        'or decimal = "." if it has a fraction'
    )


def _in_parts(first: re.Match[str], decimal: str | None) -> Decimal | None:
    """The sum of 1h 20m, or of 2万5000."""
    parts = [first]
    while parts[-1]["suffix"]:
        end = parts[-1].end() + first.string.startswith(" ", parts[-1].end())
        if (following := _NUMBER.match(first.string, end)) is None or following["minus"]:
            break
        parts.append(following)
    names = [part["suffix"].lower() for part in parts]
    if len(parts) > 1 and names[0] in _SECONDS and names[1] in _SECONDS:
        factors = [_SECONDS.get(name) for name in names]
    elif len(parts) > 1 and names[0] in _MULTIPLIERS and _is_east_asian(names[0]):
        factors = [_east_asian_factor(name) for name in names]
    elif len(parts) > 1 and parts[1].start() == first.end() and names[0] in _SECONDS | _MULTIPLIERS:
        factors = [None]  # 1k5, or 1h30
    else:
        return None
    known = [factor for factor in factors if factor]
    if len(known) < len(factors) or known != sorted(set(known), reverse=True):
        raise _UnclearError("its parts do not add up to one number. Narrow the region to one")
    amounts = (_amount(part["digits"], decimal) for part in parts)
    return sum((amount * factor for amount, factor in zip(amounts, known, strict=True)), Decimal(0))


def _factor(suffix: str, spaced: bool, has_fraction: bool) -> Decimal:
    name = suffix.lower()
    if _is_east_asian(name):
        return _SECONDS.get(name) or _east_asian_factor(name)
    if name in ("m", "м", "t") and suffix.islower():
        factor = Decimal(1) if spaced else None  # 120m is metres, minutes or millions
    elif name in _MULTIPLIERS:
        # A HUD in capitals writes 120 M for metres.
        is_clear = has_fraction or not spaced or len(name) > 1 or name in ("k", "к")
        factor = _MULTIPLIERS[name] if is_clear else None
    elif name in _SECONDS:
        factor = _SECONDS[name]
    else:
        factor = Decimal(1) if _is_unit(suffix, spaced, has_fraction) else None
    if factor is None:
        raise _UnclearError(
            f"say what '{suffix}' means, as in suffixes = {{ \"{suffix}\" = 1_000_000 }}, or 1 for a unit"
        )
    return factor


def _is_unit(suffix: str, spaced: bool, has_fraction: bool) -> bool:
    """Idle games go on after T with letters of their own, as in 1.5Qa and 3.2aa."""
    if _TWO_MEANINGS.fullmatch(suffix) or (has_fraction and suffix in ("G", "P", "Sp")):
        return False
    if not suffix or _UNITS.fullmatch(suffix):
        return True
    if len(suffix) <= 2:
        return spaced and not has_fraction and not suffix.startswith("Q")
    return spaced or suffix.lower() in ("mph", "kph", "kmh") or suffix[0].lower() not in "kmbtq"


def _is_east_asian(name: str) -> bool:
    return bool(name) and unicodedata.east_asian_width(name[0]) == "W"


def _east_asian_factor(name: str) -> Decimal:
    """A unit follows without a space: 2万円."""
    if not _is_east_asian(name):
        return Decimal(1)
    return _MULTIPLIERS.get(name[:2]) or _MULTIPLIERS.get(name[0], Decimal(1))
