from agentd.agent.recovery.ladder import MAX_BACK_OUTS, MAX_INCONCLUSIVE, Ladder, Rung


def test_it_climbs_one_usable_rung_at_a_time_until_progress_resets_it():
    ladder, usable = Ladder(), [Rung.WAIT, Rung.BACK_OUT]
    assert [ladder.climb(usable, 1, "it failed") for _ in range(3)] == [Rung.WAIT, Rung.BACK_OUT, Rung.STOP]
    ladder.progress()
    assert ladder.climb(usable, 1, "it failed") is Rung.WAIT


def test_a_run_cannot_back_out_for_ever():
    ladder, rungs = Ladder(), []
    for _ in range(MAX_BACK_OUTS + 1):
        rungs.append(ladder.climb([Rung.BACK_OUT], 1, "it failed"))
        ladder.progress()
    assert rungs == [Rung.BACK_OUT] * MAX_BACK_OUTS + [Rung.STOP]


def test_only_an_unbroken_run_of_inconclusive_actions_is_a_stall():
    ladder, almost = Ladder(), [True] * (MAX_INCONCLUSIVE - 1)
    assert not any(ladder.is_stalled(verdict) for verdict in [*almost, False, *almost])
    assert ladder.is_stalled(True)


def test_resuming_at_the_same_step_on_the_same_screen_is_a_cycle():
    ladder = Ladder()
    assert [ladder.is_circling(*visit) for visit in [(0, 1), (0, 1), (1, 1), (0, 1)]] == [False] * 3 + [True]
