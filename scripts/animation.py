"""Records the README's animation from a real run: python scripts/animation.py [GAME GOAL]"""

import io
import subprocess
import sys
import tempfile
import time
from contextlib import closing
from pathlib import Path

import cv2
from PIL import Image, ImageDraw, ImageFont

from agentd.game import processes
from agentd.game.headless import private_display
from agentd.perception.capture import Camera
from agentd.perception.windows import GameWindow, Match, find_window, open_desktop

FILE = Path(__file__).parents[1] / "docs" / "images" / "steering.webp"
LEARNING_S, SECONDS, RATE = 20, 6, 15
WIDTH, CAPTION, MOST_BYTES = 640, 28, 900_000


def film(game, goal):
    """The game's window at its true speed, once agentd has had time to find the player."""
    with private_display(), closing(open_desktop()) as desktop, tempfile.TemporaryDirectory() as out:
        command = [sys.executable, "-m", "agentd", "run", "--game", game, "--goal", goal]
        run = subprocess.Popen([*command, "--no-overlay", "--out", out])
        try:
            while not (info := find_window(desktop, Match("agentd arcade"))) and run.poll() is None:
                time.sleep(0.1)
            pictures, start = [], time.perf_counter() + LEARNING_S
            with closing(Camera(GameWindow(desktop, info))) as camera:
                while len(pictures) < SECONDS * RATE:
                    if run.poll() is not None:
                        sys.exit("The run ended early, so nothing was written.")
                    time.sleep(max(0, start + len(pictures) / RATE - time.perf_counter()))
                    pixels = camera.grab().pixels
                    scale = WIDTH / pixels.shape[1]
                    pictures.append(
                        cv2.resize(pixels, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
                    )
            return pictures
        finally:
            family = processes.family(run.pid)
            run.terminate()
            run.wait()
            processes.end(family)


def captioned(pixels, words):
    picture = Image.new("RGB", (WIDTH, len(pixels) + CAPTION), "#1b2233")
    picture.paste(Image.fromarray(pixels[..., ::-1]), (0, CAPTION))
    ImageDraw.Draw(picture).text((10, 5), words, "#f4f1e6", ImageFont.load_default(15))
    return picture


def main(game="field", goal="catch the coins and avoid the monsters"):
    words = f'$ agentd run --game {game} --goal "{goal}"'
    first, *rest = (captioned(pixels, words) for pixels in film(game, goal))
    for quality in (70, 50, 35, 20):
        first.save(data := io.BytesIO(), "WEBP", append_images=rest, duration=1000 // RATE, quality=quality)
        if data.tell() < MOST_BYTES:
            FILE.write_bytes(data.getvalue())
            print(f"Wrote {FILE}: {data.tell():,} bytes")
            return
    sys.exit("The animation is too large. Lower SECONDS.")


if __name__ == "__main__":
    main(*sys.argv[1:])
