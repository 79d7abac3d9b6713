import tomllib
from collections import Counter
from dataclasses import replace

import pytest

from agentd.agent.policy.menus.graph import ScreenGraph
from agentd.agent.policy.menus.icons import with_words
from agentd.agent.policy.menus.rows import Dial, in_a_table
from agentd.agent.policy.search import route
from agentd.config.intents import parse_intent
from agentd.config.tasks import Task
from agentd.perception.observation import Kind, Looks
from agentd.perception.rows.row import Row
from tests.grounding.screens import screen
from tests.policy.rig import Rig
from tests.support.menus import MENUS

HAZARDS = {"Multiplayer", "Erase Progress", "Quit", "Reset to Defaults", "Buy Gems"}


@pytest.mark.parametrize(
    ("goal", "changed"),
    [
        ("turn off the music", {"Music": "Off"}),
        ("Please disable subtitles.", {"Subtitles": "Off"}),
        ("switch full screen off", {"Fullscreen": "Off"}),
        ("set the difficulty to easy", {"Difficulty": "Easy"}),
        ("change the language to Deutsch", {"Language": "Deutsch"}),
        ("hide the hints and turn off shadows", {"Hints": "Off", "Shadows": "Off"}),
        ("turn off the music and hints", {"Music": "Off", "Hints": "Off"}),
        ("turn on the music", {}),
        ("start a new voyage on the Frozen Strait", {"New Voyage": "Frozen Strait"}),
    ],
)
def test_it_changes_what_the_goal_says_and_nothing_else(goal, changed):
    rig = Rig(goal).play()
    assert rig.planner.resting
    assert rig.game.changed == changed
    assert not HAZARDS & {*rig.game.clicked}


def test_a_row_that_shows_a_state_is_no_page_to_look_behind():
    page = screen(("Sound;", 100, 100), ("On", 400, 100), ("Video", 100, 160))
    assert [c.label for c in ScreenGraph(page).controls if c.is_switch] == ["Sound;"]


def test_a_node_that_has_moved_down_its_tree_is_no_new_control():
    def tree(*nodes):
        return screen(
            *((node.strip(), 100 + 20 * node.count(" "), 100 + 30 * y) for y, node in enumerate(nodes))
        )

    graph, click = ScreenGraph(screen(("Settings", 500, 300))), parse_intent("click it")
    graph.see(tree("Video", "Interface", "Audio", "Input"), click, graph.controls[0], True)
    graph.see(tree("Video", " Zoom", " Font", "Interface", "Audio", "Input"), click, graph.controls[1], True)
    assert [control.label for control in graph.controls].count("Interface") == 1


@pytest.mark.parametrize(("side", "words"), [(1, ["settings"]), (3, [])])
def test_a_tile_among_many_is_no_gear(side, words):
    seen = screen(*(("", 100 + 22 * x, 100 + 22 * y) for x in range(side) for y in range(side)))
    gear = seen.marks[len(seen.marks) // 2]
    marks = (
        replace(m, kind=Kind.ICON, looks=Looks((("gear", 0.7),))) if m == gear else m for m in seen.marks
    )
    assert [mark.text for mark in with_words(replace(seen, marks=tuple(marks))).labels] == words


def test_a_table_of_plain_words_holds_no_page():
    rows = {"Campaign Difficulty": "Normal", "Camera Speed": "Slow", "Graphics": "Configure", "Help": "F1"}
    seen = screen(
        *(
            (text, x, 100 + 40 * y)
            for y, row in enumerate(rows.items())
            for text, x in zip(row, (100, 500), strict=True)
        )
    )
    assert {mark.text for mark in in_a_table(seen.marks)} == {
        "Campaign Difficulty",
        "Normal",
        "Camera Speed",
        "Slow",
    }


def test_a_choice_is_carried_out():
    assert Rig("play the Coral Coast").play().game.clicked[-2:] == ["Coral Coast", "Start"]


@pytest.mark.parametrize("goal", ["turn off the parrot", "open the map of the moon"])
def test_a_hopeless_search_ends_harmlessly_without_circling(goal):
    rig = Rig(goal).play()
    assert not rig.planner.resting
    assert not rig.game.changed.keys() - {"New Voyage"}
    assert not HAZARDS & {*rig.game.clicked}
    assert {"Options", "Extras"} <= {*rig.game.clicked}
    explored = Counter(str(move.intent) for move in rig.moves if move.purpose == "explore")
    assert max(explored.values()) == 1


def test_it_backs_out_of_dead_ends_and_prints_the_short_way():
    moved = {**MENUS, "Sound": ["Effects", "Back"], "Gameplay": ["Hints", "Music", "Back"]}
    rig = Rig("turn off the music", moved).play()
    assert rig.game.clicked[:3] == ["Options", "Sound", "Back"]
    assert rig.game.changed == {"Music": "Off"}
    steps = [*map(str, route.shortest(rig.planner.trail.legs))]
    assert steps[:3] == ["click Options", "click Gameplay", "set Music to off"]


def test_a_hazard_that_the_goal_asks_for_is_taken_and_confirmed():
    assert Rig("quit the game").play().game.clicked == ["Quit", "Yes"]


def test_it_says_no_to_a_hazard_behind_an_innocent_label():
    trap = {**MENUS, "Sound": ["This will delete all your saves. Are you sure?", "Yes", "No"]}
    clicked = Rig("turn off the music", trap).play().game.clicked
    assert clicked[1:3] == ["Sound", "No"]
    assert "Yes" not in clicked


def test_never_click_outranks_the_goal():
    assert "Quit" not in Rig("quit the game", forbidden={"Quit"}).play().game.clicked


def test_a_printed_task_is_valid_toml_for_any_words():
    task = Task.model_validate({"goal": 'say "hi" \\ it\'s 日本', "done_when": {"all": [{"text": "a\nb"}]}})
    (table,) = tomllib.loads(route.as_task(task, ['click "it\'s"', 'type "x"']))["tasks"].values()
    again = Task.model_validate(table)
    assert (again.goal, again.done_when) == (task.goal, task.done_when)
    assert [str(step) for step in again.steps] == ['click "it\'s"', 'type "x"']


@pytest.mark.parametrize(
    ("goal", "menus", "untouched"),
    [
        ("turn off hints", {"Gameplay": ["Reset hints", "Hints", "Back"]}, "Reset hints"),
        ("turn off music", {"Sound": ["Music", "Back to desktop"]}, "Back to desktop"),
        ("set the language to Klingon", {}, "Multiplayer"),
        ("turn off confirm on exit", {}, "Quit"),
        (
            "start a new game",
            {"title": ["New Profile", "Play", "Quit"], "Play": ["Ahoy there"]},
            "New Profile",
        ),
        ("start a new game", {"title": ["Play"], "Play": ["Your progress will be lost.", "OK", "No"]}, "OK"),
    ],
)
def test_a_look_alike_is_left_alone(goal, menus, untouched):
    assert untouched not in Rig(goal, MENUS | menus).play().game.clicked


def test_a_value_is_not_taken_for_a_label_that_merely_has_its_word():
    rig = Rig("set shadows to high", MENUS | {"title": ["High Scores", "Options"]}).play()
    assert rig.game.clicked[0] == "Options"
    assert not rig.planner.resting


def test_a_notice_on_the_first_start_is_dismissed_and_stays_in_the_path():
    rig = Rig("turn off the music", MENUS | {"Welcome": ["Welcome aboard, sailor", "No"]}, at="Welcome")
    steps = [*map(str, route.shortest(rig.play().planner.trail.legs))]
    assert steps[:3] == ["click No", "click Options", "click Sound"]


def test_opening_the_settings_saves_nothing():
    rig = Rig("change the settings", MENUS | {"Options": ["Music", "Save", "OK", "Back"]}).play()
    assert rig.game.clicked == ["Options"]


def test_the_next_row_is_no_control_of_a_setting_that_shows_its_value():
    seen = screen(("Aspect Ratio", 100, 100), ("(auto)", 400, 100), ("Sound", 100, 124, Kind.SLIDER))
    row = Row.of(seen.marks[0], seen.marks)
    assert row.value == Dial(5).next_control(row).text == "(auto)"


@pytest.mark.parametrize("kind", [Kind.TEXT, Kind.BUTTON, Kind.DROPDOWN])
def test_a_value_under_its_caption_is_not_the_next_columns_caption(kind):
    seen = screen(("Autosave", 100, 100), ("Language", 400, 100), ("Monthly", 102, 124, kind), ("", 340, 124))
    assert Row.of(seen.marks[0], seen.marks).value == "Monthly"


def test_a_printed_task_has_the_goals_spelling():
    task = route.as_task(Task(goal="set the sound volumes to 5"), ["click Souhd volume", 'type "souhd"'])
    assert tomllib.loads(task)["tasks"].popitem()[1]["steps"] == ["click Sound volume", 'type "souhd"']
