from agentd.agent.policy.scripted.cursor import StepPolicy
from agentd.agent.tick.readings import Progress
from agentd.config.tasks import Task

INNER = {"repeat": 2, "steps": ["press c"]}
TASK = Task(
    steps=["press a", {"repeat": 2, "holding": "w", "steps": ["press b", INNER]}, "press d"],
    done_when={"text": "Done"},
)


def taken(policy):
    """Stops at each intent."""
    while step := policy.step:
        if group := policy.between_rounds:
            (policy.begin_round if group.rounds < (step.repeat or 1) else policy.advance)()
        elif step.steps:
            policy.open_group()
        else:
            yield step.intent.text
            policy.advance()


def test_an_inner_group_counts_anew_in_every_round_of_the_outer():
    policy = StepPolicy(TASK)
    course = [(key, policy.number, *policy.held_keys) for key in taken(policy)]
    assert course == [("a", 1), *[("b", 3, "w"), ("c", 5, "w"), ("c", 5, "w")] * 2, ("d", 6)]


def test_no_replay_can_cross_the_edge_of_a_round():
    policy = StepPolicy(TASK)
    for _ in taken(policy):
        assert policy.last_begun_on(0) is None
        policy.note_screen(0)
        assert policy.last_begun_on(0) == policy.index


def test_the_goal_does_not_confirm_a_step_that_is_to_be_repeated():
    policy = StepPolicy(Task(steps=[INNER], done_when={"text": "Done"}))
    assert [policy.coming_check for _ in taken(policy)] == [None, None]


def test_a_replay_finds_its_way_into_a_group_that_was_left():
    policy = StepPolicy(Task(steps=[{"steps": ["press a", "press b"]}, "press c"]))
    steps = taken(policy)
    assert [next(steps) for _ in range(3)] == ["a", "b", "c"]
    policy.return_to(2)
    assert list(taken(policy)) == ["b", "c"]


def test_progress_is_a_rise_from_the_lowest_reading_since_the_last():
    progress, rises = Progress("xp"), []
    for reading in (5, None, 5.001, 6, 0, 0, 1):
        progress.note(reading)
        rises.append(progress.rises)
    assert rises == [0, 0, 0, 1, 1, 1, 2]
