import json
import re

import numpy as np
import pytest

from agentd.bench.corpus import read_corpus, sample
from agentd.bench.drawn.screens import draw_corpus, draw_screen
from agentd.drawn import art
from agentd.errors import UsageError
from agentd.perception.observation import Scene
from agentd.perception.text.reader import TextReader
from tests.bench.rig import PLAY, line, reds, write_corpus

GOOD = line("Play", PLAY)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('{"image": ', "not JSON"),
        ("[" * 100_000, "not JSON"),
        ("[1]", "write an object"),
        (json.dumps({key: value for key, value in GOOD.items() if key != "box"}), "box: this is required"),
        (json.dumps(GOOD | {"target": " "}), "target: "),
        (json.dumps(GOOD | {"box": [1, 2, 3]}), "box"),
        (json.dumps(GOOD | {"box": [9, 9, 3, 20]}), "empty"),
        (json.dumps(GOOD | {"box": None}), "absent"),
        (json.dumps(GOOD | {"box": [900, 0, 950, 20]}), "outside the frame, which is 320x180"),
    ],
    ids=range(9),
)
def test_a_bad_line_is_named_with_its_cause(tmp_path, text, cause):
    labels = write_corpus(tmp_path, [GOOD]) / "labels.jsonl"
    labels.write_text(f"{json.dumps(GOOD)}\n\n{text}\n")
    with pytest.raises(UsageError, match=rf"labels\.jsonl, line 3: .*{cause}"):
        read_corpus(tmp_path)


def test_missing_frames_say_how_to_capture_them(tmp_path):
    with pytest.raises(UsageError, match=r"1 of 2 frames are missing.*gone\.png.*make corpus"):
        read_corpus(write_corpus(tmp_path, [GOOD, GOOD | {"image": "gone.png"}]))


def test_labels_saved_by_a_windows_editor_are_read(tmp_path):
    labels = write_corpus(tmp_path, []) / "labels.jsonl"
    with pytest.raises(UsageError, match="has no targets"):
        read_corpus(labels)
    labels.write_bytes(f"{json.dumps(GOOD | {'image': '.' + chr(92) + 'a.png'})}\r\n".encode("utf-16"))
    assert list(read_corpus(labels)[0].labels[0].box) == PLAY


def test_a_game_scene_or_kind_in_another_case_is_the_same(tmp_path):
    lines = [
        GOOD | {"game": "Café"},
        GOOD | {"game": "CAFE\u0301", "scene": "Menu", "kind": "Absent", "box": None},
    ]
    first, second = read_corpus(write_corpus(tmp_path, lines))[0].labels
    assert (first.game, second.game, second.scene, second.kind) == ("Café", "Café", "menu", "absent")


def test_a_larger_sample_holds_the_smaller_whatever_the_order_of_lines(tmp_path):
    labels = read_corpus(write_corpus(tmp_path, reds(9)))[0].labels
    assert sample(labels, 2) == sample(labels[::-1], 5)[:2]


def test_drawn_screens_cover_every_scene_and_kind_and_repeat_exactly(tmp_path):
    pictures = read_corpus(draw_corpus(tmp_path / "a", 7))
    labels = [label for picture in pictures for label in picture.labels]
    assert {label.scene for label in labels} == set(Scene)
    assert {label.kind for label in labels} == {"text", "paraphrase", "icon", "position", "absent"}
    assert len({picture.bounds for picture in pictures}) > 4
    assert read_corpus(draw_corpus(tmp_path / "b", 1))[0].digest in {picture.digest for picture in pictures}


def test_drawn_boxes_hold_what_their_descriptions_say():
    reader, read = TextReader(), []
    for number in range(14):
        _, canvas = draw_screen(number)
        pixels = np.asarray(canvas.image)
        for target in canvas.targets:
            words, kind, box = target["target"], target["kind"], target["box"]
            if kind == "absent":
                name = re.sub(r"^the (Buy button to the right of )?| (button|label|setting)$", "", words)
                assert name not in dict(canvas.written)
                continue
            assert box.share_inside(canvas.bounds) == 1
            if kind == "text":
                text = (
                    reader.read_field(np.ascontiguousarray(box.crop(pixels)[..., ::-1]))
                    .strip(". ")
                    .casefold()
                )
                read.append(len(text) > 1 and text.replace(" ", "") in words.casefold().replace(" ", ""))
            elif kind == "position" and (colour := art.COLOURS.get(words.split()[1])):
                assert (box.crop(pixels) == colour).all(axis=2).mean() > 0.2
            if anchor := re.search("(?:right of|next to) (.+)", words):
                beside = dict(canvas.written)[anchor[1]]
                assert beside.x1 < box.x0 and box.y0 < beside.centre.y < box.y1
    assert len(read) > 20 and np.mean(read) > 0.9  # the reader itself errs now and then
