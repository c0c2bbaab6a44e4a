"""Judges whether a camera's picture still shows the room."""

import zlib
from collections import deque
from dataclasses import dataclass
from enum import StrEnum
from functools import cached_property

import cv2
import numpy as np
from numpy.typing import NDArray

from hearthwatch_media.frames import Pixels

THUMBNAIL = (96, 64)
_LEAST_DETAIL = 1.3
"""A blank wall with one edge in view has 4, and a blur with heavy sensor noise has 1."""
_DARK_LEVEL = 55
_FROZEN_AFTER_S = 15.0
"""Longer than key frame intervals: between key frames a still room's picture can repeat exactly."""


class Condition(StrEnum):
    CLEAR = "clear"
    BLACK = "black"
    """An unlit room. It is no fault, but it cannot show that a fire is out."""
    COVERED = "covered"
    FROZEN = "frozen"


def thumbnail(picture: Pixels) -> Pixels:
    grey = cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY)
    return np.asarray(cv2.resize(grey, THUMBNAIL, interpolation=cv2.INTER_AREA), np.uint8)


@dataclass(frozen=True)
class Glance:
    """An analysed picture, and the forms of it that several checks need."""

    picture: Pixels

    @cached_property
    def thumbnail(self) -> Pixels:
        return thumbnail(self.picture)

    @cached_property
    def brightness(self) -> Pixels:
        """The plain mean of the colours: a flame's flicker is mostly not in green."""
        return np.asarray(cv2.transform(self.picture, np.full((1, 3), 1 / 3)), np.uint8)


class PictureHealth:
    def __init__(self) -> None:
        # A stuck sensor behind a working encoder cycles through a few exact pictures.
        self._recent: deque[int] = deque(maxlen=4)
        self._fresh_at = 0.0

    def judge(self, time: float, glance: Glance) -> Condition:
        checksum = zlib.crc32(np.ascontiguousarray(glance.picture).data)
        if checksum not in self._recent:
            self._recent.append(checksum)
            self._fresh_at = time
        grey = glance.thumbnail.astype(np.float32)
        featureless = _detail(grey) < _LEAST_DETAIL
        if not featureless and time - self._fresh_at < _FROZEN_AFTER_S:
            return Condition.CLEAR
        if grey.mean() < _DARK_LEVEL:  # Encoders flatten what little noise darkness has.
            return Condition.BLACK
        return Condition.COVERED if featureless else Condition.FROZEN


def _detail(grey: NDArray[np.float32]) -> float:
    """The strongest edges, in grey levels. Whatever lies on the lens is too blurred to have any."""
    band = cv2.absdiff(cv2.GaussianBlur(grey, (0, 0), 0.7), cv2.GaussianBlur(grey, (0, 0), 1.6))
    inner = np.sort(band[8:-8, 3:-3], axis=None)  # Cameras print the time at the top or bottom.
    return float(inner[-len(inner) // 100])
