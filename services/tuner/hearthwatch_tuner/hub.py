"""Turns a hub's detector into a bundle that `describe` runs without PyTorch."""

from hearthwatch_nets.export import export_graph
from hearthwatch_nets.hub import HubDetector
from hearthwatch_vision.bundles import GRAPH, Bundle, write_bundle, write_manifest
from hearthwatch_vision.describing.describer import hub_folder
from hearthwatch_vision.recipes import HubRecipe

_SURE = 0.93
"""DETR gives high scores freely."""


def install(repository: str) -> Bundle:
    network, recipe = HubDetector(repository), HubRecipe(name="hub", repository=repository)
    bundle = write_bundle(hub_folder(), recipe, network.classes, {}, {GRAPH: export_graph(network)})
    bundle.manifest.thresholds = dict.fromkeys(network.classes, _SURE)
    return write_manifest(bundle.folder, bundle.manifest)
