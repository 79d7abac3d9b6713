import pytest

from agentd.perception.geometry import Box
from agentd.perception.observation import Scene
from tests.perception.pictures import blank, button, look, panel, texture, write


@pytest.mark.parametrize(
    ("lines", "scene"),
    [
        ([], Scene.LOADING),
        (["Loading..."], Scene.LOADING),
        (["Saving, please wait"], Scene.LOADING),
        (["Preparing the world..."], Scene.LOADING),
        (["You win"], Scene.WORLD),
        (["Loading complete"], Scene.WORLD),
        (["Loading", "Press any key"], Scene.WORLD),
        (["New Game", "Load Game", "Quit"], Scene.MENU),
        (["Sound", "Show loading tips", "Back"], Scene.MENU),
        (["Sound", "Loading animation", "Back"], Scene.MENU),
    ],
)
def test_lines_on_a_dark_screen(lines, scene):
    image = blank(colour=(0, 0, 0))
    for row, line in enumerate(lines):
        write(image, line, 190, 80 + 36 * row)
    assert look(image).scene is scene


def test_a_world_gains_a_hud_and_then_a_dialog():
    image = texture()
    assert look(image).scene is Scene.WORLD
    panel(image, Box(0, 0, 480, 30))
    for index, text in enumerate(["Gold 120", "Wood 45", "Food 8", "Turn 3", "Army 12"]):
        write(image, text, 8 + 95 * index, 6, 15)
    assert look(image).scene is Scene.HUD
    panel(image, Box(110, 70, 370, 210))
    write(image, "Leave this level?", 170, 95)
    button(image, "Yes", Box(140, 160, 220, 190))
    button(image, "No", Box(260, 160, 340, 190))
    assert look(image).scene is Scene.DIALOG
