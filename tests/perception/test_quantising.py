import numpy as np
import onnx
import pytest

from agentd.networks import Network
from agentd.perception.text.networks import _find, _tensor
from agentd.perception.text.quantising import quantised
from tests.perception.pictures import blank, write


@pytest.mark.parametrize(("name", "height", "products"), [("det", 64, 20), ("rec", 48, 27)])
def test_the_costly_layers_become_8_bit_and_answer_alike(name, height, products):
    path, image = _find(f"PP-OCRv6_{name}_small.onnx"), blank(256, height)
    write(image, "Load Game 42", 10, 10, 28)
    nodes = onnx.load_from_string(quantised(path)).graph.node
    assert sum(node.op_type == "DynamicQuantizeMatMul" for node in nodes) == products
    exact, quick = (Network(model).run(x=_tensor(image)) for model in (path, quantised(path)))
    sure, agreed = exact > 0.9, quick > 0.5
    assert sure.any()
    assert agreed[sure].mean() > 0.98
    assert np.mean(exact[agreed] > 0.1) > 0.98
