import os

import pytest

from agentd.agent.conditions.files import WrittenFiles
from agentd.config.conditions import Condition

OLD = b"monday: Game saved\n"


def watching(path, contains=None):
    files = WrittenFiles([Condition(file=str(path), contains=contains)], {})
    return files, lambda: files.any(str(path), contains)


@pytest.mark.parametrize(
    ("content", "holds"),
    [
        (OLD + b"tuesday: write failed\n", False),
        (b"tuesday: write failed\n" + OLD, False),
        (OLD + b"tuesday: Game saved\n", True),
        (b"tuesday: Game saved\n" + OLD, True),
        (b"wednesday: Game saved\n", True),
    ],
)
def test_an_old_line_in_a_growing_log_proves_nothing(tmp_path, content, holds):
    (log := tmp_path / "journal.txt").write_bytes(OLD)
    _, is_met = watching(log, "Game saved")
    log.write_bytes(content)
    assert is_met() == holds


def test_what_was_written_before_taking_stock_is_old(tmp_path):
    files, is_met = watching(save := tmp_path / "one.sav")
    save.write_text("at launch")
    assert is_met()
    files.take_stock()
    assert not is_met()
    save.write_text("after the click")
    assert is_met()


@pytest.mark.parametrize("encoding", ["utf-8", "latin-1", "utf-16", "utf-16-be"])
@pytest.mark.parametrize("text", ["diff»1", "sound=off"])
def test_text_is_found_in_any_common_encoding(tmp_path, encoding, text):
    _, is_met = watching(settings := tmp_path / "game.conf", text)
    settings.write_bytes("name»Zoë\ndiff»1\nsound=off".encode(encoding))
    assert is_met()


@pytest.mark.parametrize(
    ("before", "after", "holds"),
    [
        ("start\nGame saved\nidle\n", "Game saved\nidle\nwrite failed\n", False),  # a log of a fixed length
        ("Game saved\nidle\n", "idle\nGame saved\n", True),
        ('["Game saved"]', '["Game saved", "write failed"]', False),
        ("Game saved\nfailed\n", "Game saved\nfailed\nfailed\n", False),
        ("note=Game saved\nturn=9\nend\n", "note=Game saved\nturn=10\nend\n", True),  # written anew
    ],
)
def test_logs_of_other_forms(tmp_path, before, after, holds):
    (log := tmp_path / "journal").write_text(before)
    os.utime(log, (0, 1))
    _, is_met = watching(log, "Game saved")
    log.write_text(after)
    assert is_met() == holds
