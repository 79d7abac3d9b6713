import pytest

from agentd.grounding.localizer import Localizer
from agentd.perception.geometry import Box
from agentd.perception.observation import Frame, Kind, Mark, Observation, Scene
from tests.grounding.models import Abstainer
from tests.perception.pictures import blank

TOOLTIPS = [
    "Pause game",
    "Fast forward the game",
    SAVE := "Save game, abandon game, quit",
    "Display map, extra viewport or list of signs",
    "Display company finances information",
    "Display company league table",
    "Display list of company's trains. Ctrl+Click toggles opening the group list",
    "Zoom the view in",
    "Zoom the view out",
    "Build railway track",
    "Build roads",
    "Undo the last move (Ctrl+Z)",
    "Get a hint for your next move",
    "Show last message/news report",
    "Don't sell the cargo",
]


def toolbar(tooltips):
    marks = [
        Mark(n, Box(100 + 24 * n, 0, 122 + 24 * n, 22), tip, Kind.ICON) for n, tip in enumerate(tooltips)
    ]
    caption = Mark(99, Box(40, 2, 90, 20), "Tools", Kind.TEXT)
    return Observation(Frame.of(blank()), (*marks, caption), Scene.HUD)


@pytest.mark.parametrize(
    ("description", "tooltip"),
    [
        ("save game", SAVE),
        ("the save icon", SAVE),
        ("the zoom out button", "Zoom the view out"),
        ("Zoom In", "Zoom the view in"),
        ("pause the game", "Pause game"),
        ("open the map", TOOLTIPS[3]),
        ("the finances button", TOOLTIPS[4]),
        ("the train list", TOOLTIPS[6]),
        ("build a railway", "Build railway track"),
        ("undo", "Undo the last move (Ctrl+Z)"),
    ],
)
def test_a_tooltip_names_its_icon_and_no_other_stands_in(embedder, description, tooltip):
    localizer, others = Localizer(Abstainer(), embedder), toolbar(tip for tip in TOOLTIPS if tip != tooltip)
    assert localizer.locate(description, toolbar(TOOLTIPS)).mark.text == tooltip
    assert localizer.sees(description, toolbar(TOOLTIPS))
    assert localizer.locate(description, others).point is None
    assert not localizer.sees(description, others)


@pytest.mark.parametrize("description", ["load game", "new game", "build a canal", "company", "move", "sell"])
def test_sharing_a_word_with_a_tooltip_is_not_enough(embedder, description):
    assert Localizer(Abstainer(), embedder).locate(description, toolbar(TOOLTIPS)).point is None


def test_a_named_icon_is_still_found_by_its_place(embedder):
    found = Localizer(Abstainer(), embedder).locate("the icon right of Tools", toolbar(TOOLTIPS))
    assert found.mark.text == "Pause game"
