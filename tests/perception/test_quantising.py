import numpy as np
import onnx
import pytest

from agentd.networks import Network
from agentd.perception.text.networks import _find, _tensor
from agentd.perception.text.prepared import prepared
from agentd.perception.text.quantising import quantised
from tests.perception.pictures import blank, write


@pytest.mark.parametrize(("name", "height", "products"), [("det", 64, 20), ("rec", 48, 27)])
def test_the_costly_layers_become_8_bit_and_answer_alike(name, height, products):
    path, image = _find(f"PP-OCRv6_{name}_small.onnx"), blank(256, height)
    write(image, "Load Game 42", 10, 10, 28)
    small = quantised(path.read_bytes())
    nodes = onnx.load_from_string(small).graph.node
    assert sum(node.op_type == "DynamicQuantizeMatMul" for node in nodes) == products
    exact, quick = (Network(model).run(x=_tensor(image)) for model in (path, small))
    sure, agreed = exact > 0.9, quick > 0.5
    assert sure.any()
    assert agreed[sure].mean() > 0.98
    assert np.mean(exact[agreed] > 0.1) > 0.98


def test_a_rewritten_network_is_kept_until_it_is_stale_or_damaged(tmp_path, monkeypatch):
    source, cache, rewritten = tmp_path / "net.onnx", tmp_path / "cache", []
    monkeypatch.setenv("AGENTD_CACHE", str(cache))

    def louder(network):
        rewritten.append(network)
        return network.upper()

    source.write_bytes(b"old")
    assert prepared(source, louder) == prepared(source, louder) == b"OLD"
    source.write_bytes(b"new")
    assert prepared(source, louder) == b"NEW"
    assert rewritten == [b"old", b"new"]

    [stored] = (cache / "networks").iterdir()
    whole = stored.read_bytes()
    for damaged in (b"", whole[:-1], whole[:-1] + b"?"):
        stored.write_bytes(damaged)
        assert (prepared(source, louder), stored.read_bytes()) == (b"NEW", whole)

    monkeypatch.setenv("AGENTD_CACHE", str(source))  # a file, so nothing can be written under it
    assert prepared(source, louder) == b"NEW"
