import pytest

from agentd.agent.session.goals import choose_task
from agentd.config.catalog import known_games, load_config
from agentd.errors import UsageError

WINDOW = '[window]\ntitle = "Spiel für alle"\n'
GRID = WINDOW + "[grids]\nboard = { region = [0, 0, 1, 1], columns = 9, rows = 9 }\n"
REFLEX = WINDOW + "[[reflexes]]\nwhen = { text = 'Ouch' }\n"
CLEAN = f"""{WINDOW}[controls]
back = "escape"
slot = "1"
[[reflexes]]
when.text = "Ouch"
intent = "press slot"
mode = "repeat"
[safety]
never_click = ["Online"]
never_confirm = [{{ text = "gems" }}]
[tasks.save]
steps = ["press back"]
done_when = {{ all = [{{ window = "closed" }}] }}
"""


def load(tmp_path, text, encoding="utf-8"):
    path = tmp_path / "game.toml"
    path.write_bytes(text.encode(encoding))
    return load_config(str(path))


def test_the_shipped_configs_load_by_name_in_any_case(tmp_path, monkeypatch):
    monkeypatch.setenv("AGENTD_CONFIG", str(tmp_path))
    assert set(known_games()) >= {"fifteen", "openttd", "supertux", "wesnoth"}
    for name in known_games():
        config = load_config(name.upper())
        assert all(task.steps and task.done_when for task in config.tasks.values())


def test_a_users_config_hides_the_shipped_one(tmp_path, monkeypatch):
    monkeypatch.setenv("AGENTD_CONFIG", str(tmp_path))
    (tmp_path / "games").mkdir()
    (tmp_path / "games/OpenTTD.toml").write_text(CLEAN, encoding="utf-8")
    assert list(load_config("openttd").tasks) == ["save"]


@pytest.mark.parametrize(
    ("old", "new", "encoding"),
    [
        ("", "", "utf-8-sig"),
        ("\n", "\r\n", "utf-16"),
        ("[window]\ntitle", "[Window]\nTitle", "utf-8"),
        ('back = "escape"', 'Back = "Esc"', "utf-8"),
        ('["Online"]', '"Online"', "utf-8"),
        ('[{ text = "gems" }]', '"gems"', "utf-8"),
        ('["press back"]', '"Press back"', "utf-8"),
        ('slot = "1"', "slot = 1", "utf-8"),
        ('mode = "repeat"', 'mode = "Repeat"', "utf-8"),
        ("tasks.save", "tasks.Save", "utf-8"),
        ('[{ window = "closed" }]', '{ window = "Closed" }', "utf-8"),
    ],
)
def test_files_as_people_type_them_mean_the_same(tmp_path, old, new, encoding):
    assert load(tmp_path, CLEAN.replace(old, new), encoding) == load(tmp_path, CLEAN)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "window: this is required"),
        ("[window]", "give a title"),
        ("[window]\ntitel = 'x'", "window: unknown field 'titel'. Did you mean 'title'"),
        ("[window]\ntitle = “x”", "line 2.*curly quotes"),
        (WINDOW + '[launch]\ncommand = ["C:\\Games\\x.exe"]', "line 4.*single quotes"),
        (WINDOW + '[launch]\ncommand = ["C:\\bin\\run.exe"]', "launch.command: .*single quotes"),
        (WINDOW + '[launch]\ncommand = "D:\\forest\\run.exe"', "launch.command: .*single quotes"),
        (WINDOW + '[launch]\ncommand = ["x", "--saves=C:\\temp"]', "launch.command: .*single quotes"),
        (WINDOW + '[launch]\ncommand = "x"\ncwd = "games\\new"', "launch.cwd: .*single quotes"),
        (WINDOW + '[tasks.a]\nsteps = ["type “Ada”"]', r"steps\[1\].intent: .*curly"),
        ("format = 2\n" + WINDOW, "format 1, not 2"),
        (WINDOW + "[input]\nhold_ms = 'long'", "input.hold_ms: .*'long'"),
        (WINDOW + "[controls]\nquit = 'alt+f4'", "controls.quit: .*never be sent"),
        (WINDOW + "[tasks.a]\nsteps = ['press f12']", r"steps\[1\]: .*stop or pause key"),
        (CLEAN.replace("press back", "press bakc"), r"tasks.save.steps\[1\]: .*Did you mean 'back'"),
        (CLEAN.replace('window = "closed"', 'text = "a", no_text = "b"'), "exactly one"),
        (CLEAN.replace('window = "closed"', 'text = "a", region = [0, 0, 640, 480]'), "fractions"),
        (CLEAN.replace('window = "closed"', 'sensor = "hp", above = 1'), "no sensor 'hp'"),
        (CLEAN.replace('window = "closed"', 'image = "missing.png"'), "missing.png"),
        (
            WINDOW + "[safety]\nnever_confirm = { sensor = 'gems', above = 0 }",
            r"never_confirm\[1\]: .*no sensor",
        ),
        (WINDOW + "[grids]\nboard = {}", "grids.board.region: this is required"),
        (GRID + "[tasks.a]\nsteps = ['click board column 10 row 1']", "off the board.*1 to 9"),
        (GRID + "[tasks.a]\ngoal = 'x'\ndone_when = { cell = 'A1', shows = '1' }", "names no cell"),
        (REFLEX + "intent = 'click Heal'", r"reflexes\[1\]: a reflex can only"),
        (REFLEX + "intent = 'press f12'", r"reflexes\[1\]: .*stop or pause key"),
        (WINDOW + "[[interrupts]]\nwhen.text = 'Ad'\nsteps = ['press clsoe']", r"interrupts\[1\].steps"),
        (WINDOW + "[tasks.a]\nsteps = [{ intent = 'press a', repeat = 2 }]", "'repeat' does not go"),
        (WINDOW + "[tasks.a]\nsteps = [{ steps = ['press a'], repeat = 0 }]", "repeat"),
        (WINDOW + "[tasks.a]\nsteps = [{ steps = ['press a'], holding = 'f12' }]", "holding.*never be sent"),
        (
            WINDOW
            + "[sensors]\na.number = [0, 0, 1, 1]\n[tasks.a]\nsteps.check = { sensor = 'a', rises = true }",
            "for an action's expect",
        ),
        (WINDOW + "[tasks.a]\ngoal = 'x'\nprogress = 'xp'", "progress: there is no sensor 'xp'"),
        (WINDOW + "[sensors]\na = { colour = '#ffffff', near = 'a' }", "both near and offset"),
        (WINDOW + "[sensors]\na = { number = [0, 0, 1, 1], when = { sensor = 'a', above = 0 } }", "its own"),
    ],
)
def test_a_fault_is_named_with_its_file_and_place(tmp_path, text, message):
    with pytest.raises(UsageError, match=f"game.toml: .*{message}"):
        load(tmp_path, text)


def test_paths_are_relative_to_the_file(tmp_path):
    launch = load(tmp_path, WINDOW + "[launch]\ncommand = 'bin/game \"level one\"'\ncwd = 'data'").launch
    assert launch.command == (str(tmp_path / "bin/game"), "level one")
    assert launch.cwd == str(tmp_path / "data")


def test_a_program_may_have_spaces_and_any_letters_in_its_path(tmp_path):
    (tmp_path / "Мои игры").mkdir()
    (tmp_path / "Мои игры/my game.exe").touch()
    launch = load(tmp_path, WINDOW + "[launch]\ncommand = 'Мои игры/my game.exe'").launch
    assert launch.command == (str(tmp_path / "Мои игры/my game.exe"),)


def chain(length):
    """Each sensor needs the two before it, so there are exponentially many ways down."""
    lines = [WINDOW, "[sensors]", "s0.number = [0, 0, 1, 1]"]
    for n in range(1, length):
        needs = ", ".join(f"{{ sensor = 's{max(n - back, 0)}', above = 0 }}" for back in (1, 2))
        lines.append(f"s{n} = {{ number = [0, 0, 1, 1], when.all = [{needs}] }}")
    return "\n".join(lines)


def nested(depth):
    condition = "{ all = [" * (depth - 1) + "{ text = 'a' }" + "] }" * (depth - 1)
    return f"{WINDOW}[tasks.a]\ngoal = 'x'\ndone_when = {condition}"


@pytest.mark.parametrize(
    ("build", "limit", "beyond", "message"),
    [
        (lambda size: "window.title = 'x'\n#".ljust(size, "x"), 1_000_000, 10**7, "over the limit"),
        (nested, 16, 5000, "nest"),
        (chain, 16, 3000, "chain of more than 16"),
        (
            lambda size: f"{WINDOW}[tasks.a]\nsteps = '{'drag a to'.ljust(size - 1)}b'",
            5000,
            10**5,
            "at most 5,000",
        ),
    ],
    ids=["bytes", "depth", "sensors", "intent"],
)
def test_a_limit_is_reached_and_what_lies_past_it_is_refused(tmp_path, build, limit, beyond, message):
    load(tmp_path, build(limit))
    for size in (limit + 1, beyond):
        with pytest.raises(UsageError, match=message):
            load(tmp_path, build(size))


def test_a_flood_of_faults_is_cut_short(tmp_path):
    with pytest.raises(UsageError, match=r"and \d+ more") as refusal:
        load(tmp_path, f"{WINDOW}[tasks.a]\nsteps = {['clik A'] * 500}")
    assert len(str(refusal.value).splitlines()) == 21


def test_a_goal_becomes_steps(tmp_path):
    goal = 'click Options, then type "a; then b"; press back'
    _, task = choose_task(load(tmp_path, CLEAN), None, goal, "Saved")
    assert list(map(str, task.steps)) == ["click Options", 'type "a; then b"', "press back"]
    assert task.done_when.text == "Saved"


def test_until_text_adds_to_a_tasks_own_condition(tmp_path):
    _, task = choose_task(load(tmp_path, CLEAN), "SAVE", None, "Saved")
    assert [str(leaf) for leaf in task.done_when.leaves()] == ["window 'closed'", "text 'Saved'"]


def test_groups_and_conditions_survive_the_choice_of_a_task(tmp_path):
    steps = "[{ repeat = 2, if.text = 'Camp', steps = [{ intent = 'press a', if.no_text = 'Dead' }] }]"
    config = load(tmp_path, f"{WINDOW}[tasks.a]\nsteps = {steps}\nstop_when.text = 'Game over'")
    assert choose_task(config, "a", None, None)[1] == config.tasks["a"]
    assert config.tasks["a"].steps[0].steps[0].only_if.no_text == "Dead"
