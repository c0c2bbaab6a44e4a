"""Notices that a camera has been turned, whatever the lighting does."""

import cv2
import numpy as np
from numpy.typing import NDArray

from hearthwatch_media.frames import Pixels

_EDGE_STRENGTH = 14.0
_LEAST_SHARED_EDGES = 0.04
_SAME_VIEW = 0.4
_SETTLE_S = 10.0
"""A person standing in front of the camera is gone sooner."""


def _edges(thumbnail: Pixels) -> NDArray[np.complex64]:
    """Edge directions as unit numbers, the same for light-on-dark as for dark-on-light."""
    slope = cv2.Sobel(thumbnail, cv2.CV_32F, 1, 0) + 1j * cv2.Sobel(thumbnail, cv2.CV_32F, 0, 1)
    strength = np.abs(slope)
    directions = (slope / np.maximum(strength, 1)) ** 2
    return np.where(strength > _EDGE_STRENGTH, directions, 0).astype(np.complex64)


def view_likeness(reference: Pixels, thumbnail: Pixels) -> float | None:
    """Near 1 for the same view and 0 for another. None where too little is visible to tell."""
    before, now = _edges(reference), _edges(thumbnail)
    shared = (before != 0) & (now != 0)
    if shared.mean() < _LEAST_SHARED_EDGES:
        return None
    # Rooms are full of upright and level edges, which agree by chance. Centring takes that out.
    a, b = before[shared] - before[shared].mean(), now[shared] - now[shared].mean()
    return float(np.vdot(a, b).real / max(1e-6, float(np.linalg.norm(a) * np.linalg.norm(b))))


def has_landmarks(thumbnail: Pixels) -> bool:
    return float((_edges(thumbnail) != 0).mean()) > 3 * _LEAST_SHARED_EDGES


class ViewCheck:
    """Says whether the view has left `reference`, or come back, once that has lasted."""

    def __init__(self, reference: Pixels, *, shifted: bool) -> None:
        self._reference = reference
        self.shifted = shifted
        self._doubt_since: float | None = None

    def observe(self, time: float, thumbnail: Pixels) -> None:
        likeness = view_likeness(self._reference, thumbnail)
        if likeness is None or (likeness < _SAME_VIEW) == self.shifted:
            self._doubt_since = None
        elif self._doubt_since is None:
            self._doubt_since = time
        elif time - self._doubt_since >= _SETTLE_S:
            self.shifted, self._doubt_since = not self.shifted, None
