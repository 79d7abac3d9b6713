"""How often the Validator's own read-back is fooled by a near miss. It asks no model."""

from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path

from agentd.agent.policy.menus.subgoals import outcomes
from agentd.agent.validator.model.cases.claims import Screen, Truth
from agentd.agent.validator.model.cases.layouts import draw_screens
from agentd.agent.validator.model.cases.themes import CALIBRATION, HELD_OUT
from agentd.agent.validator.model.examination import Reader, fresh_reader
from agentd.agent.validator.readback import ReadBack
from agentd.bench.grounding.summary import Figures
from agentd.bench.judging.claims import read_claims
from agentd.run.outcome import Verdict
from agentd.texttable import text_table

FORMAT = 1


def measure(own: Path | None) -> Figures:
    """On the user's own claims, or else on the drawn screens."""
    themes = {"calibration": CALIBRATION, "held_out": HELD_OUT}
    sets = {"own": read_claims(own)} if own else {key: draw_screens(theme) for key, theme in themes.items()}
    return count(sets, fresh_reader())


def count(sets: Mapping[str, Sequence[Screen]], read: Reader) -> Figures:
    """For each set and each kind of case, how many got each verdict. Other kinds of goal are left out."""
    counts: dict[str, dict[str, Counter[str]]] = {key: {} for key in sets}
    for key, screens in sets.items():
        for screen in screens:
            claims = [(claim, wishes) for claim in screen.claims if (wishes := outcomes(claim.goal))]
            seen = read(screen.pixels()) if claims else None
            for claim, wishes in claims:
                assert seen
                counts[key].setdefault(claim.truth.value, Counter())[ReadBack(wishes).note(seen).verdict] += 1
    return counts


def tabulate(counts: Figures) -> str:
    rows: list[tuple[str, ...]] = [("", "cases", "complete", "failed", "uncertain")]
    for key, kinds in counts.items():
        for kind in (truth.value for truth in Truth if truth.value in kinds):
            own = [
                kinds[kind][verdict] for verdict in (Verdict.CONFIRMED, Verdict.REFUTED, Verdict.INCONCLUSIVE)
            ]
            rows.append((f"{key}: {kind}", *map(str, (sum(own), *own))))
    return f"{text_table(rows)}\nOutside the rows called reached, each complete is a false success."
