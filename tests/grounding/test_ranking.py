from dataclasses import replace

import pytest

from agentd.grounding.ranking.ranker import Ranker
from agentd.perception.geometry import Box
from agentd.perception.observation import Kind
from tests.grounding.screens import menu, screen

BUTTON, CLOSE = Kind.BUTTON, Kind.CLOSE


@pytest.fixture(scope="module")
def best(embedder):
    ranker = Ranker(embedder)

    def first_that_fits(description, observation, avoid=()):
        return next((c for c in ranker.rank(description, observation, avoid).candidates if c.fits), None)

    return first_that_fits


@pytest.mark.parametrize(
    ("description", "label", "rivals"),
    [
        ("Settings", "Settings", ["Audio Settings"]),
        ("options", "OPTIONS", ["Game Options"]),
        ("Fullscreen", "Fullscreen", ["Fullscreen Resolution"]),
        ("Fullscreen Resolution", "Fullscreen Resolution", ["Fullscreen"]),
        ("the Repay button", "Repay £10,000", ["Borrow £10,000"]),
        ("the Repay button", "Repay CHF 10,000", ["Loan"]),
        ("Euro", "Euro (EUR)", ["European Tour"]),
        ("Euro (EUR)", "Euro (EUR)", ["Euro"]),
        ("the British Pound dropdown", "British Pound (GBP)", ["Currency units"]),
        ("Skip AI moves", "] Skip Al moves", ["Disable automatic moves"]),
        ("View readme", "Viewreadme", ["View map"]),
        ("Recruit", "Recruit ctrl+r", ["Recall alt+r"]),
        ("tile 1", "1", ["11", "Moves: 1"]),
        ("the tile numbered 11", "11", ["1"]),
        ("Tile 10", "10", ["1", "Moves: 10"]),
        ("Level 2", "Level 2", ["2", "Level 3", "Level 22"]),
        ("the Game menu", "Game", ["New Game", "Menu"]),
        ("the Menu button", "Menu", ["Main Menu"]),
        ("the Main Menu button", "Main Menu", ["Main", "Menu"]),
        ("the Play Button", "Play", ["Play a Campaign"]),
        ("click on the big green Start button", "Start", ["Restart"]),
        ("Heir to the Throne", "Heir to the Throne", ["Heir", "Throne"]),
        ("Pause on focus loss", "Pause on focus loss", ["Pause"]),
        ("the Hall of Fame button", "Hall of Fame", ["Hall", "Fame"]),
        ("Select Language", "Select Language", ["Language"]),
        ('the button that says "Left of centre"', "Left of centre", ["Centre"]),
        ("the 'Don't save' button", "Don't save", ["Save"]),
        ("Save...", "Save...", ["Save"]),
        ("the Oslo harbour", "Oslo (1,152)", ["Bergen (300)"]),
        ("set the money to Euro", "Euro (EUR)", ["Money"]),
        ("the Exit button that quits the game", "Exit", ["Quit Game"]),
        ("the Hard difficulty button", "Hard", ["Difficulty"]),
        ("the plus button", "+", ["-"]),
        ("+10", "+10", ["-10"]),
        ("Francais", "Français", ["Frysk"]),
        ("設定", "設定", ["終了"]),
        ("the File menu", "File", ["Edit"]),
        ("800x600", "800 × 600", ["800 × 480"]),
        ("Number of players", "No. of players:", ["Players"]),
        ("the Northern faction list", "Northern", ["Southern"]),
        ("the Are you sure prompt", "Are you sure?", ["Yes"]),
    ],
)
def test_a_quoted_label_is_a_literal_match(best, description, label, rivals):
    found = best(description, menu(*rivals, label))
    assert (found.mark.text, found.literal) == (label, True)


@pytest.mark.parametrize(
    ("description", "label"),
    [
        ("Options", "0ptions"),
        ("Specific...", "Specicic..."),
        ("Load Game", "Loed Garne"),
        ("Quit", "Quit Game"),
        ("the terms of use link", "By playing you accept the terms of use and all else"),
        ("board row 1 column 2", "board column 2 row 1"),
        ("The Long Winter Campaign", "The Long Winter Camp..."),
        ("Save Game", "Save"),
        ("Sound Options", "Sound / Video Options"),
        ("the Sunny Valley course", "Suhny Valley"),
    ],
)
def test_a_near_spelling_is_found_but_is_not_literal(best, description, label):
    found = best(description, menu("Help", "board column 1 row 2", label))
    assert (found.mark.text, found.literal) == (label, False)


@pytest.mark.parametrize(
    ("description", "labels"),
    [
        ("Save Game", ["Start Game", "Load Game", "Game"]),
        ("save game", ["Start Game", "Load Game"]),
        ("save the game", ["Start Game", "Load Game"]),
        ("the Apply button", ["OK", "Cancel"]),
        ("Level 2", ["Level 3", "Level 22", "Level"]),
        ("level 2", ["Level 3", "Level 22"]),
        ("Chapter II", ["Chapter III", "Chapter I"]),
        ("Player A", ["Player B"]),
        ("Exit", ["Edit"]),
        ("Store", ["Score"]),
        ("Start", ["Restart"]),
        ("Northwest", ["Northeast"]),
        ("Settings", ["Audio Settings"]),
        ("settings", ["Audio Settings", "Video Settings"]),
        ("Play", ["Play a Campaign"]),
        ("Game", ["Game Options", "New Game"]),
        ("Enable transitions", ["Disable transitions", "Enable sound"]),
        ("fullscreen", ["Fullscreen Resolution"]),
        ("northwest", ["Northeast"]),
        ("the dice beside Player 4", ["Player 4"]),
        ("Sell this unit", ["Upgrade this unit"]),
        ("Hall of Fame", ["Hall"]),
        ("zoom in", ["Zoom out"]),
        ("Pause on focus loss", ["Pause"]),
        ("Save changes", ["Do not save changes"]),
        ("Level", ["Level 1", "Level 2"]),
        ("tile 10", ["Moves: 10", "1", "100"]),
        ("a door", ["Options", "Quit"]),
        ("the floppy disk icon", ["Options", "Quit"]),
        ("", ["Options"]),
        ("Load", ["Load Replay", "Load Scenario"]),
        ("Saves", ["Delete Saves"]),
        ("Profile", ["Purge Profile"]),
        ("Quit", ["Quit without saving"]),
        ("Overwrite", ["Overwrite this file?"]),
        ("Level", ["Level Pack 2"]),
        ("the Trophy icon", ["Trophy Room"]),
        ("Clear filter", ["To see all the rows again you must press Clear filter"]),
    ],
)
def test_a_label_that_only_resembles_the_description_is_not_found(best, description, labels):
    assert best(description, menu(*labels)) is None


@pytest.mark.parametrize(
    ("description", "label"),
    [
        ("leave the program", "Exit"),
        ("Leave the program", "Exit"),
        ("open the settings", "Preferences"),
        ("play with my friends online", "Multiplayer"),
        ("change language", "Language"),
    ],
)
def test_a_paraphrase_is_found_by_meaning(best, description, label):
    found = best(description, menu("New Game", "Multiplayer", "Preferences", "Language", "Credits", "Exit"))
    assert (found.mark.text, found.literal) == (label, False)


SHOP = screen(
    ("", 100, 60, CLOSE), ("Shop", 300, 60),
    ("Sword", 100, 100), ("Buy", 300, 100, BUTTON),
    ("Shield", 100, 130), ("Buy", 300, 130, BUTTON),
    ("Helmet", 100, 160),
    ("Potions", 100, 220), ("Buy", 300, 250, BUTTON),
    ("Video", 800, 60), ("", 1100, 60, CLOSE),
    ("VSync", 800, 300), ("", 1000, 300), ("", 1000, 325),
    ("Quality:", 800, 400), ("High", 900, 400, BUTTON),
    ("Language", 800, 500), ("English", 800, 522, BUTTON),
    ("Video", 600, 650, BUTTON), ("", 1250, 695),
    ("Volume", 100, 500), ("", 130, 525),
)  # fmt: skip


@pytest.mark.parametrize(
    ("description", "number"),
    [
        ("Buy next to Sword", 4),
        ("the Buy button right of Shield", 6),
        ("the Buy button for Shield", 6),
        ("Buy for Shield", 6),
        ("Buy in the Shield row", 6),
        ("the Buy button under Potions", 9),
        ("Buy above Potions", 6),
        ("the second Buy button", 6),
        ("the last Buy", 9),
        ("the bottom Buy button", 9),
        ("the Buy button at the top", 4),
        ("the toggle right of VSync", 13),
        ("the dropdown next to Quality", 16),
        ("the Quality dropdown", 16),
        ("the Language dropdown", 18),
        ("the icon in the bottom right corner", 20),
        ("the X that closes Shop", 1),
        ("the X that closes the Video window", 11),
        ("the close button of Video", 11),
        ("close the Shop window", 1),
        ("the X in the top right corner", 11),
        ("the Volume slider", 22),
        ("Video", 19),
        ("the Video title", 10),
        ("Buy next to Helmet", None),
        ("Buy next to Bow", None),
        ("the fourth Buy button", None),
        ("Sell next to Sword", None),
        ("the toggle left of VSync", None),
        ("the X that closes Inventory", None),
        ("the X", None),
    ],
)
def test_geometry_picks_among_repeats_and_finds_unlabelled_controls(best, description, number):
    found = best(description, SHOP)
    assert (found and found.mark.id) == number


@pytest.mark.parametrize("description", ["the X", "the close button", "close the window"])
def test_the_one_close_cross_is_named_unmistakably(best, description):
    found = best(description, screen(("Shop", 300, 60), ("", 500, 60, CLOSE), ("", 500, 200)))
    assert (found.mark.id, found.literal) == (2, True)


def test_a_close_label_beats_the_cross_only_when_it_is_spelled_out(best):
    dialog = screen(("Shop", 300, 60), ("", 500, 60, CLOSE), ("Close", 400, 300, BUTTON))
    assert best("the Close button", dialog).mark.id == 3
    assert best("the X", dialog).mark.id == 2


@pytest.mark.parametrize("description", ["Save", "the Save button", "Save in the Save dialog"])
@pytest.mark.parametrize("kind", [BUTTON, Kind.TEXT])
def test_a_repeated_label_means_the_control_on_the_topmost_popup(best, description, kind):
    items = ("Save", 20, 650, BUTTON), ("Save", 500, 110), ("Save", 600, 400, kind)
    assert best(description, screen(*items, popups=(Box(400, 100, 800, 450),))).mark.id == 3


def test_a_paraphrase_goes_from_a_caption_to_its_control_but_not_to_a_neighbouring_button(best):
    form = screen(("Locale", 100, 100), ("(System default)    ", 160, 100, BUTTON))
    assert best("change the language", form).mark.id == 2
    row = screen(("Language", 100, 100), ("Credits", 200, 100, BUTTON), ("Controls", 100, 125, BUTTON))
    assert best("change the language", row).mark.id == 1


def test_a_bare_number_stands_for_a_numbered_thing_only_on_a_button(best):
    assert best("level 2", screen(("2", 100, 100, BUTTON))).mark.id == 1
    assert best("level 2", screen(("2", 100, 100))) is None


def test_a_label_that_wraps_is_found(best):
    found = best("The Rise of the North", screen(("The Rise of", 100, 100), ("the North", 100, 122)))
    assert found.mark.id == 1


def test_the_point_lies_on_the_words_asked_for(best):
    found = best("the Normal dropdown", screen(("Number of industries: Normal", 100, 100)))
    assert found.mark.box.x1 - 48 < found.point.x < found.mark.box.x1


def test_a_word_of_a_missing_label_is_not_that_label(best):
    assert best("Dismiss this captain", menu("captain", "Promote this captain", "Back")) is None


def test_a_failed_label_gives_way_only_to_the_same_label(best):
    twice = menu("Start", "Start Game", "Start", "Restart")
    first, _, second, _ = twice.marks
    assert best("Start", twice, [first.box.shift(1, 1)]).mark == second
    assert best("Start", twice, [first.box, second.box]) is None
    assert best("start", twice, [first.box, second.box]) is None


def test_a_failed_paraphrase_gives_way_to_the_next_in_meaning(best):
    both = menu("Quit", "Exit", "Credits")
    first = best("leave the program", both).mark
    assert {first.text, best("leave the program", both, [first.box]).mark.text} == {"Quit", "Exit"}


def test_a_loose_match_earns_nothing_for_the_words_around_the_label(best):
    found = best("the Start Hosting button", menu("Press the start hosting button", "Start Hosting Game"))
    assert found.mark.text == "Start Hosting Game"


def test_a_whole_label_beats_one_that_only_begins_with_the_word(best):
    assert best("Highscore", menu("Highscore Table", "Highscore")).mark.id == 2


@pytest.mark.parametrize(
    ("description", "label", "confidence", "found"),
    [
        ("Start New Game", "STAPT NOW GAHO", 0.9, True),
        ("Start New Game", "STAPT NOW GAHO", 1.0, False),
        ("Start New Game", "STAPT LAN GAHO", 0.9, False),
        ("Save Game", "LOAD GAMO", 0.9, False),
    ],
)
def test_a_doubted_reading_may_have_more_look_alikes(best, description, label, confidence, found):
    seen = menu(label)
    seen = replace(seen, marks=(replace(seen.marks[0], confidence=confidence),))
    assert (best(description, seen) is not None) == found


def test_an_entry_in_a_menu_is_not_the_menu_beside_it(best):
    bar = screen(("Units", 100, 0), ("Help", 160, 0), ("Units", 170, 200))
    assert best("Units in the Help menu", bar).mark.id == 3


def test_a_control_belongs_to_the_heading_above_unless_its_row_has_a_caption(best):
    headed = screen(("Tax", 100, 100), ("Lock", 400, 130), ("Science", 100, 170), ("Lock", 400, 200))
    assert best("Lock for Science", headed).mark.id == 4
    rows = screen(("Tax", 100, 100), ("Science", 100, 130), ("Lock", 400, 130))
    assert best("Lock for Tax", rows) is None


def test_a_numbered_row_may_show_only_its_number(best):
    rows = screen(("1", 100, 100), ("Human", 200, 100), ("2", 100, 150), ("Human", 200, 150))
    assert best("Human for side 2", rows).mark.id == 4
    assert best("Human for side 3", rows) is None


def test_a_neighbour_may_stand_in_quotes(embedder):
    seen = screen(("Currency", 100, 100), ("Pound", 200, 100, Kind.BUTTON))
    best = Ranker(embedder).rank('the dropdown right of "Currency"', seen).candidates[0]
    assert best.mark.text == "Pound"
