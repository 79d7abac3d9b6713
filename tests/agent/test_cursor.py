from agentd.agent.policy.scripted.cursor import StepCursor
from agentd.agent.tick.readings import Progress
from agentd.config.tasks import Task

INNER = {"repeat": 2, "steps": ["press c"]}
TASK = Task(
    steps=["press a", {"repeat": 2, "holding": "w", "steps": ["press b", INNER]}, "press d"],
    done_when={"text": "Done"},
)


def taken(cursor):
    """Stops at each intent."""
    while step := cursor.step:
        if group := cursor.between_rounds:
            (cursor.begin_round if group.rounds < (step.repeat or 1) else cursor.advance)()
        elif step.steps:
            cursor.open_group()
        else:
            yield step.intent.text
            cursor.advance()


def test_an_inner_group_counts_anew_in_every_round_of_the_outer():
    cursor = StepCursor(TASK)
    course = [(key, cursor.number, *cursor.held_keys) for key in taken(cursor)]
    assert course == [("a", 1), *[("b", 3, "w"), ("c", 5, "w"), ("c", 5, "w")] * 2, ("d", 6)]


def test_no_replay_can_cross_the_edge_of_a_round():
    cursor = StepCursor(TASK)
    for _ in taken(cursor):
        assert cursor.last_begun_on(0) is None
        cursor.note_screen(0)
        assert cursor.last_begun_on(0) == cursor.index


def test_the_goal_does_not_confirm_a_step_that_is_to_be_repeated():
    cursor = StepCursor(Task(steps=[INNER], done_when={"text": "Done"}))
    assert [cursor.coming_check for _ in taken(cursor)] == [None, None]


def test_a_replay_finds_its_way_into_a_group_that_was_left():
    cursor = StepCursor(Task(steps=[{"steps": ["press a", "press b"]}, "press c"]))
    steps = taken(cursor)
    assert [next(steps) for _ in range(3)] == ["a", "b", "c"]
    cursor.return_to(2)
    assert list(taken(cursor)) == ["b", "c"]


def test_progress_is_a_rise_from_the_lowest_reading_since_the_last():
    progress, rises = Progress("xp"), []
    for reading in (5, None, 5.001, 6, 0, 0, 1):
        before = progress.rose_at
        progress.note(reading)
        rises += [reading] * (progress.rose_at > before)
    assert rises == [6, 1]
