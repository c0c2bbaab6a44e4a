"""What a fixed camera usually sees. Smoke fades that detail without adding any of its own."""

import math

import cv2
import numpy as np
from numpy.typing import NDArray

from hearthwatch_core.geometry import Box
from hearthwatch_media.frames import Pixels
from hearthwatch_media.health import THUMBNAIL

_MEMORY_S = 180.0
"""Long enough that smoke which gathers slowly is not learnt as the room."""
_LEAST_CONTRAST = 0.04
"""A blank wall has no detail to lose."""


def _contrast(thumbnail: Pixels) -> NDArray[np.float32]:
    """Edge strength relative to brightness, so that dimming the lights changes little."""
    grey = thumbnail.astype(np.float32)
    edges = cv2.magnitude(cv2.Sobel(grey, -1, 1, 0), cv2.Sobel(grey, -1, 0, 1))
    return np.asarray(edges / (4 * cv2.blur(grey, (15, 15)) + 16), np.float32)


class Background:
    def __init__(self) -> None:
        self._usual = self._now = np.zeros(THUMBNAIL[::-1], np.float32)
        self._age_s = 0.0

    def observe(self, thumbnail: Pixels, step_s: float) -> None:
        self._age_s += step_s
        blend = max(1 - math.exp(-step_s / _MEMORY_S), 0 if self._age_s else 1)
        self._now = _contrast(thumbnail)
        self._usual = self._usual + (self._now - self._usual) * np.float32(blend)

    def veil(self, box: Box) -> float:
        """The share of the usual contrast that is lost in `box`, less any that is new there."""
        x0, y0, x1, y1 = (np.array(box) * (THUMBNAIL * 2)).astype(int)
        usual, now = self._usual[y0 : y1 + 1, x0 : x1 + 1], self._now[y0 : y1 + 1, x0 : x1 + 1]
        if not usual.size or usual.mean() < _LEAST_CONTRAST:
            return 0.0
        lost, gained = (usual - now).clip(0).sum(), (now - usual).clip(0).sum()
        return max(0.0, float((lost - 3 * gained) / usual.sum()))
