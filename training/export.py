"""Writes a network as ONNX, with its weights in 8 bits."""

import io
import json
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import torch
from onnx import helper, numpy_helper

from training import examples
from training.crops import NAMES
from training.fit import restored
from training.integers import in_integers

_FORMAT = "1"
_SAMPLES = 200


def export(folder: Path, network: str, target: Path) -> None:
    model, saved = restored(folder, network)
    if not saved:
        raise SystemExit(f"{folder} has no weights for the {network}. Run `python -m training fit`.")
    file = io.BytesIO()
    free = {0: "crops"} if network == "namer" else {1: "height", 2: "width"}
    torch.onnx.export(
        _Answering(model).eval(),
        (torch.zeros((1, 32, 32, 3), dtype=torch.uint8),),
        file,
        input_names=["pixels"],
        dynamic_axes={"pixels": free},
        opset_version=17,
        dynamo=False,
    )
    proto = onnx.load_from_string(file.getvalue())
    if network == "namer":
        _shrink(proto.graph)
    else:
        proto = in_integers(proto, examples.load(folder, network)[0][:_SAMPLES])
    names = {"names": json.dumps(NAMES)} if network == "namer" else {}
    helper.set_model_props(proto, {"format": _FORMAT} | names)
    onnx.save(proto, target / f"{network}.onnx")


class _Answering(torch.nn.Module):
    def __init__(self, model: Any) -> None:
        super().__init__()
        self.model = model

    def forward(self, pixels: torch.Tensor) -> torch.Tensor:
        return self.model.answer(pixels)


def _shrink(graph: Any) -> None:
    """The weights are expanded again when the file is loaded."""
    for tensor in [item for item in graph.initializer if np.prod(item.dims) > 4096]:
        name, weights = tensor.name, numpy_helper.to_array(tensor)
        scale = abs(weights).max(tuple(range(1, weights.ndim)), keepdims=True) / 127 + 1e-12
        graph.initializer.remove(tensor)
        graph.initializer.append(
            numpy_helper.from_array((weights / scale).round().astype(np.int8), f"{name}.8")
        )
        graph.initializer.append(numpy_helper.from_array(scale.astype(np.float32), f"{name}.scale"))
        graph.node.insert(0, helper.make_node("Mul", [f"{name}.32", f"{name}.scale"], [name]))
        graph.node.insert(
            0, helper.make_node("Cast", [f"{name}.8"], [f"{name}.32"], to=onnx.TensorProto.FLOAT)
        )
