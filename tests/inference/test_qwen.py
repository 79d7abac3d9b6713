"""The large presets' framing, image budget and positions, on a random model of their architecture."""

import json
import subprocess
import sys
from pathlib import Path

import cv2
import numpy as np
import pytest

from agentd.inference.model import Question
from agentd.inference.pictures import fit_picture, picture_size
from agentd.inference.presets import load_preset

LETTERS = tuple("abcdefgh")
NATS = 0.02


def picture(seed, width=1280, height=720):
    patches = np.random.default_rng(seed).integers(0, 256, (3, 4, 3), np.uint8)
    return cv2.resize(patches, (width, height), interpolation=cv2.INTER_NEAREST)


def scores(model, prompt, image, options=LETTERS):
    return model.ask(Question(prompt, "", image, options, max_tokens=0)).log_likelihoods


@pytest.mark.parametrize("name", ["qwen3-vl-4b", "qwen3-vl-8b", "gui-owl-4b"])
@pytest.mark.parametrize(
    "size", [(1280, 720), (1920, 1080), (3840, 2160), (5120, 1440), (600, 800), (200, 90), (1, 1), (900, 30)]
)
def test_a_picture_keeps_its_shape_within_the_budget(name, size):
    width, height = picture_size(*size, load_preset(name))
    assert width % 32 == height % 32 == 0
    assert 1024 <= width * height / 32**2 <= 2048
    assert width / height == pytest.approx(size[0] / size[1], rel=0.04)


def test_a_sliver_stays_within_the_budget():
    assert picture_size(1, 9000, load_preset("qwen3-vl-4b")) == (32, 32 * 2048)


def test_a_reused_cache_gives_what_llama_cpp_gives_afresh(qwen, qwen_preset):
    image, folder = picture(1), qwen_preset.parent
    np.save(folder / "picture.npy", fit_picture(image, qwen.preset))
    prompt = "<|im_start|>user\nPICTUREWhere is it?<|im_end|>\n<|im_start|>assistant\n"
    files = [folder / name for name in ("model.gguf", "projector.gguf", "picture.npy")]
    script = Path(__file__).with_name("stock_likelihoods.py")
    ran = subprocess.run([sys.executable, script, *files, prompt, *LETTERS], capture_output=True, check=True)
    stock = json.loads(ran.stdout.splitlines()[-1])
    assert stock["tokens"] > 1024 > 200 > stock["end"]  # the picture takes far fewer positions than tokens
    expected = pytest.approx(stock["scores"], abs=NATS)

    assert scores(qwen, "Where is it?", image) == expected
    scores(qwen, "Where was it, then?", image, ("left", "right"))  # cut after the picture, with branches
    assert scores(qwen, "Where is it?", image) == expected
    assert scores(qwen, "Where is it?", picture(2, 600, 800)) != expected  # cut before the picture
    assert scores(qwen, "Where is it?", image) == expected


def test_branches_and_answers_go_on_from_the_same_position(qwen):
    answer = qwen.ask(Question("Say.", "root ::= [a-y]{2}", picture(1)))
    pairs = tuple(answer.text[0] + letter for letter in "abcdefghijklmnopqrstuvwxy")
    assert pairs[np.argmax(scores(qwen, "Say.", picture(1), pairs))] == answer.text
