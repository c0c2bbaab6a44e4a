"""Moves a detector between PyTorch and a bundle's files."""

import io
import warnings

import numpy as np
import onnx
import safetensors.torch
import torch
from onnx import helper, numpy_helper

from hearthwatch_nets.detector import Detector
from hearthwatch_vision.bundles import GRAPH, WEIGHTS, Bundle

_SMALLEST_HALVED = 4096
"""Tensors of this many values are stored in half precision, which halves the bundle."""


def export_files(detector: Detector) -> dict[str, bytes]:
    weights = {
        name: (value.half() if value.numel() >= _SMALLEST_HALVED else value).contiguous()
        for name, value in detector.cpu().eval().state_dict().items()
    }
    return {GRAPH: _graph(detector), WEIGHTS: safetensors.torch.save(weights)}


def load_detector(bundle: Bundle) -> Detector:
    manifest = bundle.manifest
    detector = Detector(manifest.recipe.network, len(manifest.classes), pretrained=False)
    detector.load_state_dict(safetensors.torch.load(bundle.read(WEIGHTS)))
    return detector.eval()


def _graph(detector: Detector) -> bytes:
    outputs = ["boxes", "scores", "presence"]
    axes = {name: {0: "batch", 1: "cells"} for name in outputs}
    buffer = io.BytesIO()
    with warnings.catch_warnings():
        # The tracing exporter warns of its age. The newer one is many times slower and writes
        # the paths of the training machine into the graph.
        warnings.simplefilter("ignore")
        torch.onnx.export(
            detector,
            (torch.zeros(1, 256, 448, 3, dtype=torch.uint8),),
            buffer,  # type: ignore[arg-type]
            input_names=["pictures"],
            output_names=outputs,
            dynamic_axes={"pictures": {0: "batch", 1: "height", 2: "width"}, **axes},
            opset_version=17,
            dynamo=False,
        )
    model = onnx.load_from_string(buffer.getvalue())
    _halve_weights(model.graph)
    return bytes(model.SerializeToString())


def _halve_weights(graph: onnx.GraphProto) -> None:
    """ONNX Runtime folds the casts when it loads the graph, so it still computes in float32."""
    for tensor in graph.initializer:
        values = numpy_helper.to_array(tensor)
        if values.dtype == np.float32 and values.size >= _SMALLEST_HALVED:
            name, stored = tensor.name, f"{tensor.name}.half"
            tensor.CopyFrom(numpy_helper.from_array(values.astype(np.float16), stored))
            cast = helper.make_node("Cast", [stored], [name], to=onnx.TensorProto.FLOAT)
            graph.node.insert(0, cast)
