"""A whole run on a game that is made for a touch screen, and has a cursor of its own."""

from tests.support.runs import GAME, Run


def test_its_cursor_drags_a_list_and_holds_an_entry_whose_message_soon_goes(tmp_path):
    task = """steps = ["hover Ferry", { intent = "hold Havana for 0.15 s", timeout_s = 1 }]
    done_when = { text = "Passage booked" }"""
    run = Run(tmp_path, task, program=GAME.with_name("ferry.py"), game=["--still", "--gain", 1.5, "--grab"])
    assert (run.play(), run.clicks) == (0, ["Havana"])
