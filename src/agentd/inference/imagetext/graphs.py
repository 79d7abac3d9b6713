"""Builds SigLIP's networks from its weights, since the hub has them only for torch."""

from collections.abc import Mapping
from functools import cache
from importlib import util
from pathlib import Path
from types import ModuleType
from typing import Any

import numpy as np
from numpy.typing import NDArray

Weights = Mapping[str, NDArray[Any]]
Pieces = list[bytes]
"""Joined, they are one model. To encode it whole would stall every other thread for half a second."""

HEAD_SIZE = 64
# With all 8 bits, sums overflow on processors that have AVX2 but no VNNI.
_LARGEST_WEIGHT = 63
_RUNTIME = "com.microsoft"
_TYPES = {"float32": 1, "int8": 3, "int64": 7}
_TINY = np.float32(1e-6)


def packed(name: str, matrix: NDArray[np.float32], largest: int = _LARGEST_WEIGHT) -> dict[str, NDArray[Any]]:
    """In 8 bits, with a scale for each row."""
    scale = np.abs(matrix).max(axis=1) / largest + _TINY**2
    return {name: np.round(matrix / scale[:, None]).astype(np.int8), f"{name}.scale": scale}


def picture_tower(weights: Weights, floats: bool) -> Pieces:
    """From embedded patches to the values that each offers the pooling head."""
    graph = _Graph(weights, floats)
    tokens = graph.norm(graph.encoder("x"), "post_layernorm")
    return graph.finish(graph.linear(tokens, "head.values"))


def pooling_head(weights: Weights, floats: bool) -> Pieces:
    """From pooled values to an embedding."""
    graph = _Graph(weights, floats)
    return graph.finish(graph.mlp(graph.linear("x", "head.attention.out_proj"), "head.layernorm", "head.mlp"))


def text_tower(weights: Weights) -> Pieces:
    graph = _Graph(weights, floats=False)
    last = graph.add("Gather", graph.encoder("x"), np.array([-1], np.int64), axis=1)
    return graph.finish(graph.linear(graph.norm(last, "final_layer_norm"), "head"))


class _Graph:
    def __init__(self, weights: Weights, floats: bool) -> None:
        """A graphics card wants `floats`, and a processor is twice as fast without."""
        self._weights, self._floats = weights, floats
        self._width = weights["embeddings.position_embedding.weight"].shape[1]
        self._constants: Pieces = []
        self._nodes: list[dict[str, Any]] = []

    def add(self, operator: str, *inputs: str | NDArray[Any], domain: str = "", **numbers: float) -> str:
        names = [value if isinstance(value, str) else self._constant(value) for value in inputs]
        attributes = [
            {"name": name, **({"type": "INT", "i": n} if isinstance(n, int) else {"type": "FLOAT", "f": n})}
            for name, n in numbers.items()
        ]
        output = f"node{len(self._nodes)}"
        node = {"op_type": operator, "domain": domain, "attribute": attributes}
        self._nodes.append(node | {"input": names, "output": [output]})
        return output

    def finish(self, output: str) -> Pieces:
        floats = {"elem_type": _TYPES["float32"]}
        shape = {"dim": [{"dim_param": "batch"}, {"dim_param": "tokens"}, {"dim_value": self._width}]}
        graph = {
            "name": "siglip",
            "node": self._nodes,
            "input": [{"name": "x", "type": {"tensor_type": floats | {"shape": shape}}}],
            "output": [{"name": output, "type": {"tensor_type": floats}}],
        }
        versions = [{"domain": "", "version": 18}, {"domain": _RUNTIME, "version": 1}]
        return [_encoded(ir_version=9, opset_import=versions, graph=graph), *self._constants]

    def _constant(self, value: NDArray[Any]) -> str:
        name = f"constant{len(self._constants)}"
        tensor = {"name": name, "dims": value.shape, "data_type": _TYPES[value.dtype.name]}
        self._constants.append(_encoded(graph={"initializer": [tensor | {"raw_data": value.tobytes()}]}))
        return name

    def encoder(self, x: str) -> str:
        for number in range(sum(name.endswith(".layer_norm1.bias") for name in self._weights)):
            layer = f"encoder.layers.{number}"
            normed = self.norm(x, f"{layer}.layer_norm1")
            parts = self.linears(normed, *(f"{layer}.self_attn.{part}_proj" for part in "qkv"))
            heeded = self.add(
                "MultiHeadAttention", *parts, domain=_RUNTIME, num_heads=self._width // HEAD_SIZE
            )
            x = self.add("Add", x, self.linear(heeded, f"{layer}.self_attn.out_proj"))
            x = self.mlp(x, f"{layer}.layer_norm2", f"{layer}.mlp")
        return x

    def mlp(self, x: str, norm: str, name: str) -> str:
        wide = self.add("FastGelu", self.linear(self.norm(x, norm), f"{name}.fc1"), domain=_RUNTIME)
        return self.add("Add", x, self.linear(wide, f"{name}.fc2"))

    def norm(self, x: str, name: str) -> str:
        gain, bias = self._weights[f"{name}.weight"], self._weights[f"{name}.bias"]
        return self.add("LayerNormalization", x, gain, bias, epsilon=float(_TINY))

    def linear(self, x: str, name: str) -> str:
        return self.linears(x, name)[0]

    def linears(self, x: str, *names: str) -> list[str]:
        if not self._floats:
            # A few tokens are a hundred times as large as the rest, so each gets a scale of its own.
            size = self.add(
                "Add", self.add("ReduceMax", self.add("Abs", x), np.array([-1], np.int64)), np.array(_TINY)
            )
            x = self.add("Div", x, size)
        outputs = []
        for name in names:
            matrix, scale = self._weights[f"{name}.weight"].T, self._weights[f"{name}.weight.scale"]
            if self._floats:
                product = self.add("MatMul", x, matrix * scale)
            else:
                product = self.add("DynamicQuantizeMatMul", x, matrix, scale, domain=_RUNTIME)
                product = self.add("Mul", product, size)
            outputs.append(self.add("Add", product, self._weights[f"{name}.bias"]))
        return outputs


def _encoded(**fields: Any) -> bytes:
    return bytes(_messages().ModelProto(**fields).SerializeToString())


@cache
def _messages() -> ModuleType:
    """ONNX's message classes alone. To import the whole package stalls every thread for over a second."""
    package = util.find_spec("onnx")
    assert package and package.origin
    spec = util.spec_from_file_location("onnx_ml_pb2", Path(package.origin).with_name("onnx_ml_pb2.py"))
    assert spec and spec.loader
    spec.loader.exec_module(module := util.module_from_spec(spec))
    return module
