"""Keeps the empty parts of a picture from blinding PP-OCR's detector.

The network sets the gain of its channels by their averages over the whole picture, and it learned on pictures
full of text. On a sparse screen the background decides those averages, and plain words fade out. So each
average is weighted here by where the detail is.
"""

import cv2
import numpy as np
from numpy.typing import NDArray

from agentd.perception.geometry import Image

_AVERAGES = ("GlobalAveragePool", "ReduceMean")
_CONSTANTS = {
    "detail.lead": np.array([1, 1], np.int64),
    "detail.from": np.array([2], np.int64),
    "detail.to": np.array([4], np.int64),
    "detail.none": np.zeros(0, np.float32),
}
_LEAST_DETAIL = 0.01
"""In grey levels. On a blank picture all cells weigh the same."""


def focused(network: bytes) -> bytes:
    """With a second input, `detail`."""
    import onnx

    model = onnx.load_from_string(network)
    graph, make, nodes = model.graph, onnx.helper.make_node, []
    for node in graph.node:
        if node.op_type in _AVERAGES:
            source = node.input[0]
            shape, sides, size, weights, weighted = (f"{node.output[0]}.detail.{step}" for step in range(5))
            nodes += [
                make("Shape", [source], [shape]),
                make("Slice", [shape, "detail.from", "detail.to"], [sides]),
                make("Concat", ["detail.lead", sides], [size], axis=0),
                make("Resize", ["detail", "detail.none", "detail.none", size], [weights]),
                make("Mul", [source, weights], [weighted]),
            ]
            node.input[0] = weighted
        nodes.append(node)
    graph.ClearField("node")
    graph.node.extend(nodes)
    graph.input.append(
        onnx.helper.make_tensor_value_info("detail", onnx.TensorProto.FLOAT, [1, 1, None, None])
    )
    graph.initializer.extend(onnx.numpy_helper.from_array(array, name) for name, array in _CONSTANTS.items())
    return bytes(model.SerializeToString())


def detail(image: Image, cell: int) -> NDArray[np.float32]:
    """How strong the edges are in each cell, with a mean of 1. The sides must be a multiple of the cell."""
    grey = cv2.cvtColor(image, cv2.COLOR_BGR2GRAY)
    edges = cv2.morphologyEx(grey, cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8)).astype(np.float32)
    cells = cv2.resize(edges, None, fx=1 / cell, fy=1 / cell, interpolation=cv2.INTER_AREA) + _LEAST_DETAIL
    return np.asarray(cells / cells.mean(), np.float32)[None, None]
