"""Makes a network compute in 8 bits, which takes a processor well under half the time."""

import tempfile
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from numpy.typing import NDArray
from onnx import helper, numpy_helper

from agentd.networks import runtime


class _Samples:
    def __init__(self, images: Iterable[NDArray[Any]]) -> None:
        self._inputs = ({"pixels": np.ascontiguousarray(image[None])} for image in images)

    def get_next(self) -> dict[str, NDArray[Any]] | None:
        return next(self._inputs, None)


def in_integers(model: Any, images: Iterable[NDArray[Any]]) -> Any:
    """The images set each layer's range. The last layer stays exact."""
    onnxruntime = runtime()
    from onnxruntime.quantization import QuantType, quantize_static

    with tempfile.TemporaryDirectory() as folder:
        plain, small = Path(folder, "plain.onnx"), Path(folder, "small.onnx")
        options = onnxruntime.SessionOptions()
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_ENABLE_BASIC
        options.optimized_model_filepath = str(plain)
        onnxruntime.InferenceSession(model.SerializeToString(), options)
        nodes = onnx.load(plain).graph.node
        last = max(index for index, node in enumerate(nodes) if node.op_type == "Conv")
        quantize_static(
            plain,
            small,
            _Samples(images),
            op_types_to_quantize=["Conv", "Add", "Relu", "Resize"],
            nodes_to_exclude=[node.name for node in nodes[last:]],
            per_channel=True,
            reduce_range=True,  # with all 8 bits, sums overflow on processors that have AVX2 but no VNNI
            activation_type=QuantType.QUInt8,
        )
        result = onnx.load(small)
    _take_bytes(result.graph)
    del result.opset_import[:]
    result.opset_import.extend(model.opset_import)
    return result


def _take_bytes(graph: Any) -> None:
    """The pixels are 8-bit values already. Scaling them there and back took a quarter of the time."""
    nodes = list(graph.node)
    first = next(node for node in nodes if node.op_type == "Conv")
    scaling = {"Transpose", "Cast", "Sub", "Div", "QuantizeLinear", "DequantizeLinear"}
    name = first.input[0]
    while name != "pixels":
        (maker,) = (node for node in nodes if name in node.output and node.op_type in scaling)
        nodes.remove(maker)
        name = maker.input[0]
    graph.initializer.append(numpy_helper.from_array(np.array(1 / 64, np.float32), "pixels.scale"))
    graph.initializer.append(numpy_helper.from_array(np.array(128, np.uint8), "pixels.zero"))
    nodes[:0] = [
        helper.make_node("Transpose", ["pixels"], ["planes"], perm=[0, 3, 1, 2]),
        helper.make_node("DequantizeLinear", ["planes", "pixels.scale", "pixels.zero"], first.input[:1]),
    ]
    needed = {name for node in nodes for name in node.input}
    weights = [tensor for tensor in graph.initializer if tensor.name in needed]
    for field in ("node", "initializer", "value_info"):
        graph.ClearField(field)
    graph.node.extend(nodes)
    graph.initializer.extend(weights)
