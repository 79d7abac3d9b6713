"""[things] in a config, and their names as targets."""

import cv2
import numpy as np
import pytest

from agentd.config.catalog import load_config
from agentd.config.things import thing_named
from agentd.errors import UsageError
from agentd.perception.geometry import Box
from agentd.perception.images import write_image
from tests.support.fake import play
from tests.support.fake.screens import draw

SCREENS = {"start": {"buttons": {"Quit": "", "Set sail": "sea"}}, "sea": {"title": "Ahoy"}}
FLAG = {Box(300, 200, 360, 260): (200, 40, 40), Box(315, 215, 335, 250): (40, 220, 220)}


def config_with(folder, things):
    write_image(folder / "gem.png", np.zeros((8, 8, 3), np.uint8))
    (folder / "game.toml").write_text(f'[window]\ntitle = "x"\n[things]\n{things}')
    return load_config(str(folder / "game.toml"))


def test_things_are_words_or_pictures_beside_the_config(tmp_path):
    things = config_with(tmp_path, 'Ruby = { image = "gem.png" }\nfast_ball = "the white thing"').things
    assert thing_named("the Ruby", things).image == (str(tmp_path / "gem.png"),)
    assert thing_named("a fast ball", things).words == "the white thing"
    assert thing_named("the rubies", things) is thing_named("ruby shop", things, plural=True) is None
    assert thing_named("the rubies", things, plural=True) is things["ruby"]


@pytest.mark.parametrize(
    ("things", "complaint"),
    [
        ('gem = "gem.png"', r"things.gem: .*Write \{ image = \['gem.png'\] \}"),
        ('gem = ["gem.png"]', "things.gem: write a description"),
        ("gem = { image = [] }", "things.gem: give either words"),
        ('gem = { images = ["gem.png"] }', "Did you mean 'image'"),
        ('gem = { image = ["gem.png", "gone.png"] }', r"things.gem.image\[2\]: There is no image file"),
        ('gem = " "', "things.gem"),
        ('gem = "red"\n"the gem" = "blue"', "same name"),
        ('gem = "red"\n[sensors]\ngem = { image = "gem.png" }', "things.gem: .*sensor"),
    ],
)
def test_a_wrong_thing_is_explained(tmp_path, things, complaint):
    with pytest.raises(UsageError, match=complaint):
        config_with(tmp_path, things)


def test_a_things_words_stand_for_its_name():
    run = play(SCREENS, config='things.go = "Set sail"', steps=["wait for go", "click go"], done_when="Ahoy")
    assert (run.outcome, run.inputs) == ("success", ["Set sail"])


@pytest.mark.parametrize(
    ("shown", "outcome", "inputs"), [(True, "success", ["Set sail"]), (False, "failed", [])]
)
def test_a_pictured_thing_is_clicked_or_not_found(tmp_path, shown, outcome, inputs):
    picture = draw(SCREENS["start"] if shown else SCREENS["sea"]).seen
    cut = picture.labels[-1].box.grow(3).crop(picture.frame.pixels)
    write_image(tmp_path / "it.png", cv2.resize(cut, None, fx=1.5, fy=1.5))
    config = f"things.quit.image = ['{tmp_path / 'it.png'}']"
    run = play(SCREENS, config=config, steps=["click quit"], done_when="Ahoy")
    assert (run.outcome, run.inputs) == (outcome, inputs)
    assert shown or "matches its pictures" in run.reason


def test_a_reflex_sees_a_template_at_another_size(tmp_path):
    start = {"title": "Cove", "pixels": FLAG, "keys": {"space": "sea"}}
    cut = Box(296, 196, 364, 264).crop(draw(start).seen.frame.pixels)
    write_image(tmp_path / "it.png", cv2.resize(cut, None, fx=0.7, fy=0.7))
    config = f"reflexes = {{ when.image = '{tmp_path / 'it.png'}', intent = 'press space' }}"
    run = play({**SCREENS, "start": start}, config=config, steps=["wait 2 s"], done_when="Ahoy")
    assert (run.outcome, run.inputs) == ("success", ["space"])
