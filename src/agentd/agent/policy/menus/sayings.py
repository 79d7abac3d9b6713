"""Puts a clause of a goal into one of a few plain forms, however people say it."""

import re
from functools import cache
from importlib import resources

from agentd.actuation.hazards import is_hazard
from agentd.perception.rows.wording import COUNTS
from agentd.perception.words import words

WANT = r"i(?: want| need| would like|['’]d like| prefer)"
SETTING = (
    r"difficulty|language|resolution|theme|size|speed|quality|layout|type|skin|style|currency|font|colou?r"
)
_ENTRIES = {
    "WANT": WANT,
    "SETTING": SETTING,
    "COUNT": "|".join((r"\d+%?", *COUNTS)),
    "GRADE": r"tiny|small|medium|large|huge|\d+ ?[x×] ?\d+",
    "MORE": "louder|faster|bigger|larger|brighter|higher",
    "LESS": "quieter|softer|slower|smaller|darker|lower",
}


def plainly(clause: str) -> str:
    for pattern, form in _rules():
        # "I don't want my save deleted" must not become a search for Delete save.
        if (found := pattern.fullmatch(clause)) and not (form.startswith("turn") and _names_a_deed(found)):
            clause = found.expand(form)
    return clause


@cache
def _rules() -> list[tuple[re.Pattern[str], str]]:
    text = resources.files(__package__).joinpath("sayings.txt").read_text("utf-8")
    text = re.sub("|".join(_ENTRIES), lambda found: _ENTRIES[found[0]], text)
    lines = (line.split(" => ") for line in text.splitlines() if line and not line.startswith("#"))
    return [(re.compile(pattern, re.IGNORECASE), form) for pattern, form in lines]


def _names_a_deed(found: re.Match[str]) -> bool:
    said = words(" ".join(found.groups("")))
    return any(is_hazard(re.sub(ending, "", word)) for ending in ("$", "d$", "ed$") for word in said)
