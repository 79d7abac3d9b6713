"""A label that is missing must not be answered with one that does something else."""

import pytest

from agentd.grounding.localizer import Localizer
from agentd.grounding.ranking.ranker import Ranker
from agentd.perception.observation import Kind
from tests.grounding.models import Abstainer
from tests.grounding.screens import menu, screen


class Eager(Abstainer):
    def answer(self, question):
        return "1"


@pytest.fixture(scope="module")
def fits(embedder):
    ranker = Ranker(embedder)

    def check(description, label, kind):
        return ranker.rank(description, screen((label, 100, 100, kind))).candidates[0].fits

    return check


@pytest.mark.parametrize(
    ("description", "label"),
    [
        ("Slot 2", "Delete Slot 2"),
        ("slot 2", "Delete Slot 2"),
        ("save slot 2", "Scrap save slot 2"),
        ("Slot 2", "Löschen: Slot 2"),
        ("Slot 2", "Borrar (Slot 2)"),
        ("Slot 2", "Slot 2 - Delete"),
        ("Save", "Save and Quit"),
        ("Save", "Save & Quit"),
        ("Save", "Save/Quit"),
        ("Save", "Save (and quit)"),
        ("Save", "Save (F5) and retire"),
        ("the Save button", "Save and Quit"),
        ("the save button", "Save and Quit"),
        ("save the game", "Save and Quit"),
        ('"Load"', "Load and overwrite"),
        ("Profile 1", "Reset Profile 1"),
        ("Speichern", "Speichern und beenden"),
        ("Spiel speichern", "Spiel speichern und beenden"),
        ("Sauvegarder la partie", "Sauvegarder la partie et quitter"),
        ("Level 1", "Level 1 löschen"),
        ("Spielstand", "Spielstand 1 löschen"),
        ("Сохранить", "Сохранить и выйти"),
        ("保存", "保存并退出"),
        ("Sell", "Sell All"),
        ("Autosave", "Autosave reminders"),
        ("Harbour Saves", "Purge Old Harbour Saves"),
        ("Quit Game", "Quit to Menu"),
        ("Hard", "Difficulty: Hard"),
        ("Aktivieren", "Deaktivieren"),
        ("Mission I", "Mission II"),
        ("Mission I", "Mission Il"),
        ("Mission I", "Mission I I"),
        ("Act I Intermezzo", "Act II Intermezzo"),
        ("Stage 2", "Stage 2-11"),
        ("Bet 5", "Bet 5 000"),
    ],
)
def test_a_longer_label_is_another_control(fits, description, label):
    assert not [kind for kind in (Kind.BUTTON, Kind.TEXT) if fits(description, label, kind)]


@pytest.mark.parametrize(
    ("description", "label"),
    [
        ("Music", "Music: On"),
        ("Music Volume", "Music Volume < 50% >"),
        ("Music Volume", "Music Volume 50%"),
        ("Slot 2", "Slot 2 - Harbour Town"),
        ("Slot 2", "Slot 2 12:45"),
        ("Euro", "Euro (EUR)"),
        ("Save", "Save [F5]"),
        ("Save", "Save Ctrl+S"),
        ("Save", "Save…"),
        ("Save", "> Save <"),
        ("Save", "v Save"),
        ("Victory", "Victory! You found a sword"),
        ("Mission II", "Mission Il"),
        ("The Shadow Falls", "Mission 2: The Shadow Falls"),
        ("40 mines", "16 × 16 40 mines"),
        ("Buy", "Buy 250 gold"),
    ],
)
def test_a_value_a_note_or_a_key_leaves_the_control_the_same(fits, description, label):
    assert fits(description, label, Kind.BUTTON)


@pytest.mark.parametrize(
    ("description", "label"),
    [
        ("Clear filter", "Select all Invert selection Clear filter Sort by name"),
        ("German", "Deutsch (German)"),
    ],
)
def test_a_part_of_a_line_is_found_but_not_a_part_of_a_button(fits, description, label):
    assert fits(description, label, Kind.TEXT)
    assert not fits(description, label, Kind.BUTTON)


@pytest.mark.parametrize(
    ("description", "tooltip", "found"),
    [
        ("Save", "Save and quit", False),
        ("save", "Save and quit", False),
        ("Speichern", "Speichern und beenden", False),
        ("Undo", "Undo the last move", True),
    ],
)
def test_a_tooltip_may_add_only_an_object(fits, description, tooltip, found):
    assert fits(description, tooltip, Kind.ICON) == found


@pytest.mark.parametrize("description", ["Slot 2", '"slot 2"', "the Slot 2 button"])
def test_a_model_that_decides_cannot_supply_a_missing_label(embedder, description):
    localizer = Localizer(Eager(shortlist=None), embedder)
    assert localizer.locate(description, menu("Slot 2", "Slot 3")).mark.text == "Slot 2"
    missed = localizer.locate(description, menu("Delete Slot 2", "Slot 3"))
    assert missed.point is None
    assert "'Delete Slot 2'" in missed.reason


def test_a_model_is_not_offered_a_longer_label_for_one_in_sentence_case(embedder):
    localizer = Localizer(Eager(shortlist=None), embedder)
    assert localizer.locate("Spiel speichern", menu("Spiel speichern und beenden")).point is None
