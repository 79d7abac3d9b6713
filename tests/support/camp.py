"""What a config says about the game in chores.py."""

from tests.support.runs import GAME, Run

SENSORS = """
[controls]
back = "escape"
[sensors]
wins = { number = [0.85, 0.01, 1.0, 0.09] }
score = { number = [0.4, 0.01, 0.6, 0.09] }
health = { colour = "#dc2828", region = [0.021, 0.03, 0.229, 0.06] }
danger = { colour = "#ff00ff", region = [0.8, 0.2, 0.9, 0.35] }
"""
CLOSE_POPUPS = '[[interrupts]]\nwhen = { text = "Daily bonus" }\nsteps = ["click Close"]\n'
JUMP = '[[reflexes]]\nwhen = { sensor = "danger", above = 0.5 }\nintent = "press space"\n'
LOW_HEALTH = 'stop_when = { sensor = "health", below = 0.3 }'
BATTLE = '["click Fight", { intent = "wait for Victory", timeout_s = 20 }, "click Collect"]'


def camp(folder, task, config="", *game):
    return Run(folder, task, config=SENSORS + config, game=game, program=GAME.with_name("chores.py"))


def key_times(run, key, event="key_down"):
    return [press["time"] for press in run.received(event) if press["key"] == key]
