"""Turns the costly layers of PP-OCR's networks into 8-bit ones.

Inputs are scaled anew on each run, so no sample pictures are needed. An unknown layer stays as it is.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

_MIXER = ["Conv", "Add", "Div", "Erf", "Add", "Mul", "Mul", "Conv", "Add"]
"""Two 1x1 convolutions with a GELU between them."""
_LEAST_CHANNELS, _LEAST_CLASSES = 96, 1000
# With all 8 bits, sums overflow on processors that have AVX2 but no VNNI.
_LARGEST_WEIGHT = 63
_RUNTIME = "com.microsoft"


def quantised(network: bytes) -> bytes:
    import onnx

    model = onnx.load_from_string(network)
    _Rewriter(onnx, model.graph).rewrite()
    model.opset_import.append(onnx.helper.make_opsetid(_RUNTIME, 1))
    return bytes(model.SerializeToString())


class _Rewriter:
    def __init__(self, onnx: Any, graph: Any) -> None:
        self._graph, self._node, self._arrays = graph, onnx.helper.make_node, onnx.numpy_helper
        self._weights = {tensor.name: tensor for tensor in graph.initializer}

    def rewrite(self) -> None:
        old, new = _without_identities(self._graph), list[Any]()
        while old:
            used, nodes = self._mixer(old) or self._classifier(old) or (1, old[:1])
            old, new = old[used:], new + nodes
        needed = {name for node in new for name in node.input}
        self._graph.ClearField("node")
        self._graph.ClearField("initializer")
        self._graph.node.extend(new)
        self._graph.initializer.extend(tensor for name, tensor in self._weights.items() if name in needed)

    def _mixer(self, nodes: list[Any]) -> tuple[int, list[Any]] | None:
        if [node.op_type for node in nodes[: len(_MIXER)]] != _MIXER:
            return None
        widen, narrow = nodes[:2], nodes[7:9]
        channels, *window = self._weights[widen[0].input[1]].dims[1:]
        if channels < _LEAST_CHANNELS or window != [1, 1]:
            return None
        out = narrow[1].output[0]
        first, wide, bent, last = (f"{out}.{step}" for step in range(4))
        return len(_MIXER), [
            self._node("Transpose", widen[0].input[:1], [first], perm=[0, 2, 3, 1]),
            self._product(first, self._array(widen[0])[..., 0, 0].T, self._array(widen[1]), wide),
            self._node("Gelu", [wide], [bent], domain=_RUNTIME),
            self._product(bent, self._array(narrow[0])[..., 0, 0].T, self._array(narrow[1]), last),
            self._node("Transpose", [last], [out], perm=[0, 3, 1, 2]),
        ]

    def _classifier(self, nodes: list[Any]) -> tuple[int, list[Any]] | None:
        if [node.op_type for node in nodes[:2]] != ["MatMul", "Add"]:
            return None
        product, add = nodes[:2]
        if product.input[1] not in self._weights or self._weights[product.input[1]].dims[-1] < _LEAST_CLASSES:
            return None
        return 2, [self._product(product.input[0], self._array(product), self._array(add), add.output[0])]

    def _array(self, node: Any) -> NDArray[np.float32]:
        return np.asarray(self._arrays.to_array(self._weights[node.input[1]]))

    def _product(self, source: str, matrix: NDArray[np.float32], bias: NDArray[np.float32], out: str) -> Any:
        scale = np.abs(matrix).max(axis=0) / _LARGEST_WEIGHT + np.float32(1e-12)
        parts = {"matrix": (matrix / scale).round().astype(np.int8), "scale": scale, "bias": bias.ravel()}
        for part, values in parts.items():
            self._weights[f"{out}.{part}"] = self._arrays.from_array(values, f"{out}.{part}")
        inputs = [source, f"{out}.matrix", f"{out}.scale", "", f"{out}.bias"]
        return self._node("DynamicQuantizeMatMul", inputs, [out], domain=_RUNTIME)


def _without_identities(graph: Any) -> list[Any]:
    outputs, sources, nodes = {output.name for output in graph.output}, dict[str, str](), []
    for node in graph.node:
        node.input[:] = [sources.get(name, name) for name in node.input]
        if node.op_type == "Identity" and node.output[0] not in outputs:
            sources[node.output[0]] = node.input[0]
        else:
            nodes.append(node)
    return nodes
