"""A user's own labelled goals on real screenshots."""

from functools import partial
from pathlib import Path

from pydantic import BaseModel, StrictBool, ValidationError

from agentd.agent.validator.model.cases.claims import Claim, Screen, Truth
from agentd.bench.corpus import MAX_LABELS_BYTES, Words
from agentd.errors import UsageError
from agentd.perception.images import read_image
from agentd.tomlfile import problems, read_lines

_FORM = 'Write one {"image": FILE, "goal": TEXT, "complete": true or false} a line.'


class _ClaimLine(BaseModel):
    image: Words
    goal: Words
    complete: StrictBool


def read_claims(path: Path) -> list[Screen]:
    """Every picture is opened once now, so that a bad one is named before any model is asked."""
    claims: dict[str, list[Claim]] = {}
    for place, text in read_lines(path, MAX_LABELS_BYTES):
        try:
            line = _ClaimLine.model_validate_json(text)
        except ValidationError as error:
            raise UsageError(f"{place}: {problems(error)[0]} {_FORM}") from error
        truth = Truth.REACHED if line.complete else Truth.OTHER
        claims.setdefault(line.image.replace("\\", "/"), []).append(Claim(line.goal, truth))
    if not claims:
        raise UsageError(f"{path} has no claims. {_FORM}")
    screens = [Screen(name, partial(read_image, path.parent / name), tuple(c)) for name, c in claims.items()]
    for screen in screens:
        screen.pixels()
    return screens
