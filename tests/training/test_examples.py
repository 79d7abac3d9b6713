"""The generator, which needs no torch. One drawn shape and Pillow's own font stand in for the fetched art."""

import numpy as np
import PIL.ImageFont
import pytest

from agentd.grounding.ranking.depiction import lexicon
from agentd.perception.controls.detector import GROUPS, decode
from agentd.perception.controls.symbols import SymbolNamer
from training import captions, examples
from training.art import FLAG, OTHER, SIDE, SYMBOLS
from training.crops import NAMES
from training.targets import KINDS, view


@pytest.fixture
def folder(tmp_path):
    names = [*SYMBOLS, FLAG, OTHER]
    images = np.full((2 * len(names), SIDE, SIDE, 4), 255, np.uint8)
    coloured = [True] * len(names) + [False] * len(names)
    np.savez(tmp_path / "icons.npz", images=images, symbols=names * 2, coloured=coloured)
    fonts = tmp_path / "deb/root/usr/share/fonts"
    fonts.mkdir(parents=True)
    (fonts / "any.ttf").write_bytes(PIL.ImageFont.load_default(12).font_bytes)
    return tmp_path


@pytest.mark.parametrize(("network", "count"), [("finder", 12), ("namer", 100), ("spotter", 12)])
def test_a_seed_gives_the_same_examples_again(folder, network, count):
    made = []
    for seed in (1, 1, 2):
        examples.generate(folder, network, count, seed)
        made.append(examples.load(folder, network)[0][-count:])
    assert len(made[0]) == count
    assert np.array_equal(made[0], made[1])
    assert not np.array_equal(made[0], made[2])


@pytest.mark.parametrize("seed", range(8))
def test_a_perfect_answer_decodes_to_the_drawn_box(seed):
    screens, controls = np.zeros((4, 256, 384, 3), np.uint8), np.full((4, 1, 5), -1)
    screens[3, 10:34, 20:50], controls[3, 0] = 255, (KINDS.index("on"), 20, 10, 50, 34)
    image, wanted = view(screens, controls, np.random.default_rng(seed))
    kinds = [wanted[0, 0] == number for number in range(1, len(GROUPS[0]) + 1)]
    (found,) = decode(np.array([wanted[0, 0] > 0, *kinds, *wanted[0, 3:]], np.float32), GROUPS[0], 1)
    rows, columns = np.nonzero(image[..., 0] > 127)
    assert found.kind == "on"
    assert np.allclose(found.box, (columns.min(), rows.min(), columns.max() + 1, rows.max() + 1), atol=1)


@pytest.mark.parametrize("seed", range(4))
def test_the_spotters_cells_lie_on_the_text(seed):
    masks = np.zeros((4, 256, 384), np.uint8)
    masks[:, 96:160, 120:300] = 255
    image, cells = captions.view(np.stack([masks] * 3, -1), masks, np.random.default_rng(seed))
    shares = image[..., 0].reshape(len(cells), 8, -1, 8).mean(axis=(1, 3)) / 255
    assert cells.max() == 1
    assert np.allclose(cells, shares, atol=0.15)


def test_the_generator_the_shipped_network_and_the_ranking_have_the_same_symbols():
    assert SymbolNamer().names == list(NAMES)
    assert {name for table in lexicon() for names in table.values() for name in names} == {*SYMBOLS, FLAG}
