"""Runs a bundle's detector on the CPU."""

import numpy as np
from numpy.typing import NDArray

from hearthwatch_core.errors import HearthwatchError
from hearthwatch_media.frames import Pixels, Size, input_size
from hearthwatch_vision.bundles import GRAPH, Bundle
from hearthwatch_vision.detections import Detections
from hearthwatch_vision.engines import CpuEngine, OpenEngine

_MAX_PER_CLASS = 10
_SURE_OF_CELL = 0.15
"""A one-to-one score, times presence, at which a cell speaks for an object of its own."""


class Detector:
    def __init__(self, bundle: Bundle, open_engine: OpenEngine = CpuEngine) -> None:
        self.manifest = bundle.manifest
        if not self.manifest.rules:  # It would call everything clear.
            raise HearthwatchError(f"model {bundle.folder} has no class named fire or smoke")
        self._engine = open_engine(bundle, GRAPH)

    def input_size(self, size: Size, share: float = 1.0) -> Size:
        return input_size(size, round(share * self.manifest.recipe.network.input_pixels))

    def detect(self, picture: Pixels) -> Detections:
        """Takes an RGB picture of `input_size`."""
        boxes, scores, presence = self._engine(picture[None])
        boxes = boxes[0] / np.tile(picture.shape[1::-1], 2).astype(np.float32)
        return select(boxes.clip(0, 1), scores[0], presence[0], self.manifest.classes)


def select(
    boxes: NDArray[np.float32],
    scores: NDArray[np.float32],
    presence: NDArray[np.float32],
    classes: tuple[str, ...],
) -> Detections:
    """Lets the one-to-one head choose the cells, and the presence map give their confidence.

    Each class's best cell gets the full presence around it, as does any other cell that the head
    is sure of. The rest fade with the head's doubt, which is what takes the place of NMS.
    """
    claims = (scores * presence).T
    cells = np.argpartition(-claims, _MAX_PER_CLASS, axis=1)[:, :_MAX_PER_CLASS]
    claims = np.take_along_axis(claims, cells, 1)
    bar = claims.max(1, keepdims=True).clip(1e-30, _SURE_OF_CELL)
    confidence = (np.take_along_axis(presence.T, cells, 1) * (claims / bar).clip(0, 1)).ravel()
    order = np.argsort(-confidence, kind="stable")
    labels = np.repeat(classes, _MAX_PER_CLASS)
    return Detections(labels[order], confidence[order], boxes[cells.ravel()[order]])
