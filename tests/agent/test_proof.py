import pytest

from agentd.agent.conditions.evaluator import ConditionEvaluator
from agentd.agent.conditions.files import WrittenFiles
from agentd.agent.validator.proof import History
from agentd.config.conditions import Condition
from tests.grounding.screens import screen

SAVED = {"text": "Game saved"}


def log(*lines):
    return screen(
        ("Paused", 400, 20), ("Resume", 400, 90), *((t, 30, 400 + 40 * n) for n, t in enumerate(lines))
    )


@pytest.mark.parametrize(
    ("condition", "screens", "is_news"),
    [
        (SAVED, [[], ["Game saved"]], True),
        (SAVED, [["Game saved"], ["Game saved"]], False),
        (SAVED, [["9:00 Game saved"], ["9:05 Game saved"]], True),
        (SAVED, [["Game saved"], ["Game saved", "Game saved"]], True),
        (SAVED, [["Hello", "9:00 Game saved"], ["9:00 Game saved", "Disk full"]], False),
        (SAVED, [["Game saved"], ["Saving"], ["Saving"], ["Game saved"]], True),
        (SAVED, [["Game saved"], [], ["Game saved"]], False),  # one reading has missed it
        ({"no_text": "Fog"}, [[], ["Rain"]], False),
        ({"no_text": "Fog"}, [["Fog"], ["Rain"]], True),
        ({"any": [SAVED, {"text": "Done"}]}, [["Game saved"], ["Game saved"]], False),
        ({"any": [SAVED, {"text": "Done"}]}, [["Game saved"], ["Game saved", "Done"]], True),
    ],
)
def test_only_a_change_is_proof(condition, screens, is_news):
    condition = Condition.model_validate(condition)
    history, seen = (
        History([condition], ConditionEvaluator({}, WrittenFiles([], {}), str)),
        [log(*lines) for lines in screens],
    )
    for number, observation in enumerate(seen):
        history.note(observation, has_acted=number > 0)
    assert history.is_news(condition, seen[-1]) == is_news
