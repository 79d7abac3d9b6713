"""The capture tool, on a small window that stands in for a game."""

import json
import shutil
import sys
from pathlib import Path

import cv2
import numpy as np
import pytest

from agentd.perception.geometry import Box, Image
from corpus.capture import main
from corpus.labels import fits, load_signatures, signature

BUTTON = Box(40, 40, 200, 80)
GAME = """
import pygame
pygame.display.init()
screen = pygame.display.set_mode((320, 240))
colour = "blue"
while True:
    screen.fill("grey30")
    screen.fill(colour, (40, 40, 160, 40))
    pygame.display.flip()
    if pygame.event.wait(50).type == pygame.MOUSEBUTTONUP:
        colour = "red"
"""
needs_debian = pytest.mark.skipif(
    not all(map(shutil.which, ["dpkg-query", "Xvfb", "openbox", "xdotool"])), reason="capture runs on Debian"
)


def button(text: str, left: int = BUTTON.x0, colour: tuple[int, int, int] = (90, 60, 30)) -> Image:
    frame = np.zeros((240, 320, 3), np.uint8)
    cv2.rectangle(frame, (left, BUTTON.y0), (left + BUTTON.width, BUTTON.y1), colour, cv2.FILLED)
    cv2.putText(frame, text, (left + 10, 70), cv2.FONT_HERSHEY_SIMPLEX, 0.8, (255, 255, 255), 2)
    return frame


def write_corpus(folder: Path, package: str = "xvfb", step: str = "click 100 60") -> None:
    (folder / "routes").mkdir()
    (folder / "routes" / "toy.toml").write_text(
        f"format = 1\npackages = ['{package}']\n[[run]]\ncommand = '{sys.executable} game.py'\n"
        f"resolution = [320, 240]\nfiles.'game.py' = '''{GAME}'''\nsteps = ['{step}', 'shot pressed']\n"
    )
    label = {"image": "frames/toy/pressed.png", "game": "toy", "scene": "menu", "box": BUTTON}
    (folder / "labels.jsonl").write_text(json.dumps(label | {"target": "the red bar", "kind": "icon"}))


def test_a_signature_survives_noise() -> None:
    noise = np.random.default_rng(0).integers(0, 6, (240, 320, 3), np.uint8)
    assert fits(cv2.add(button("Options"), noise), BUTTON, signature(button("Options"), BUTTON))


@pytest.mark.parametrize(
    "changed",
    [button("Quit"), button("Options", left=70), button("Options", colour=(30, 60, 150)), button("")[:60]],
    ids=["reworded", "moved", "recoloured", "cropped"],
)
def test_a_signature_notices_a_change(changed: Image) -> None:
    assert not fits(changed, BUTTON, signature(button("Options"), BUTTON))


@needs_debian
def test_a_route_is_captured_and_a_changed_frame_is_reported(tmp_path: Path) -> None:
    write_corpus(tmp_path)
    assert main(["--sign"], tmp_path) == 0
    path = tmp_path / "frames" / "toy" / "pressed.png"
    assert cv2.imread(str(path))[60, 100].tolist() == [0, 0, 255]
    assert len(load_signatures("toy", tmp_path)) == 2
    assert main(["--check"], tmp_path) == 0
    cv2.imwrite(str(path), button("Quit"))
    assert main(["--check", "--sign"], tmp_path) == 1


@needs_debian
def test_a_missing_package_is_named(tmp_path: Path, capsys: pytest.CaptureFixture[str]) -> None:
    write_corpus(tmp_path, package="no-such-game")
    assert main([], tmp_path) == 2
    assert "apt-get install --no-install-recommends no-such-game" in capsys.readouterr().err


def test_a_missing_frame_fails_the_check(tmp_path: Path) -> None:
    write_corpus(tmp_path)
    assert main(["--check"], tmp_path) == 1


@pytest.mark.parametrize(
    ("game", "step", "message"), [("toi", "wait 1", "Did you mean 'toy'?"), ("toy", "click 1", "not a step")]
)
def test_mistakes_are_explained(
    tmp_path: Path, capsys: pytest.CaptureFixture[str], game: str, step: str, message: str
) -> None:
    write_corpus(tmp_path, step=step)
    assert main([game], tmp_path) == 2
    assert message in capsys.readouterr().err
