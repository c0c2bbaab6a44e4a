"""Classifier bundles that always give the same answer."""

import io
import zipfile

import numpy as np
from onnx import TensorProto, helper, numpy_helper

from hearthwatch_vision.bundles import GRAPH, Measurement, open_bundle, write_bundle, write_manifest
from hearthwatch_vision.recipes.loading import load_recipe


def constant_bundle(folder, chances, recall=None, default_recall=0.9):
    """`recall` is recorded beside the default model's, as if measured on the same stills."""
    logits = numpy_helper.from_array(np.log([list(chances.values())], dtype=np.float32), "answer")
    graph = helper.make_graph(
        [helper.make_node("Identity", ["answer"], ["logits"])],
        "constant",
        [helper.make_tensor_value_info("pictures", TensorProto.UINT8, [1, None, None, 3])],
        [helper.make_tensor_value_info("logits", TensorProto.FLOAT, [1, len(chances)])],
        [logits],
    )
    model = helper.make_model(graph, ir_version=9, opset_imports=[helper.make_opsetid("", 17)])
    hazards = {name: "fire" for name in chances if name in ("fire", "building", "vehicle")}
    files = {GRAPH: model.SerializeToString()}
    bundle = write_bundle(folder, load_recipe("fire-scene"), tuple(chances), hazards, files)
    if recall is not None:
        bundle.manifest.measurements = [
            Measurement(
                model=each.manifest.identity,
                data="stills (val)",
                fingerprint="same",
                fire_recall=value,
                figures={"Fire recall": f"{value:.0%}"},
            )
            for each, value in ((bundle, recall), (open_bundle(), default_recall))
        ]
    return write_manifest(folder, bundle.manifest)


def zipped(bundle, **replaced):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED) as archive:
        for file in bundle.folder.iterdir():
            archive.writestr(f"my model/{file.name}", replaced.get(file.stem, file.read_bytes()))
    return content.getvalue()
