"""Measures a flame by its colours: a step in Lab space, then the forest fire detection index."""

from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from hearthwatch_core.geometry import WHOLE_PICTURE, Box
from hearthwatch_media.frames import Pixels

_RHO = 1.0
"""How much the index favours red over not being green."""
_LEAST_LIGHTNESS, _LEAST_WARMTH = 120, 25
"""On OpenCV's scales. In a picture without a flame, half of anything is above the mean."""
_LEAST_INDEX = 0.2


class Flame(NamedTuple):
    area: float
    """As a share of the picture."""
    box: Box


def fire_index(picture: Pixels) -> NDArray[np.float32]:
    """FFDI: rho times the excess of red, less the excess of green, in chromatic coordinates."""
    colours = picture.astype(np.float32)
    red, green, blue = np.moveaxis(colours / colours.sum(2, keepdims=True).clip(1), 2, 0)
    return np.asarray(_RHO * (2 * red - green - blue) - (2 * green - red - blue))


def flame_mask(picture: Pixels) -> NDArray[np.bool_]:
    lightness, a, b = np.moveaxis(cv2.cvtColor(picture, cv2.COLOR_RGB2Lab).astype(np.int16), 2, 0)
    bright = lightness >= min(max(lightness.mean(), _LEAST_LIGHTNESS), 180)
    coloured = bright & (b - 128 >= _LEAST_WARMTH) & (a + b - 256 >= 2 * _LEAST_WARMTH)
    coloured &= fire_index(picture) > _LEAST_INDEX
    # A flame's core is too bright to have a colour, and counts where the colour surrounds it.
    outlines, _ = cv2.findContours(
        coloured.view(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE
    )
    enclosed = cv2.drawContours(np.zeros(coloured.shape, np.uint8), outlines, -1, (1,), cv2.FILLED)
    return np.asarray(coloured | ((enclosed > 0) & (lightness > 200)))


def measure_flame(picture: Pixels, within: Box = WHOLE_PICTURE) -> Flame:
    scale = np.tile(picture.shape[1::-1], 2)
    x0, y0, x1, y1 = (np.array(within) * scale).round().astype(int)
    rows, columns = np.nonzero(flame_mask(picture)[y0:y1, x0:x1])
    if not len(rows):
        return Flame(0.0, within)
    (left, right), (top, bottom) = np.percentile((columns + x0, rows + y0), (1, 99), axis=1).T
    x0, y0, x1, y1 = (np.array([left, top, right + 1, bottom + 1]) / scale).tolist()
    return Flame(len(rows) / (scale[0] * scale[1]).item(), (x0, y0, x1, y1))
