"""Judges whether a camera's picture still shows the room."""

import zlib
from collections import deque
from enum import StrEnum

import cv2
import numpy as np

from hearthwatch_media.frames import Pixels

THUMBNAIL = (96, 64)
_FLAT_SPREAD = 10
"""Grey levels between the darkest and brightest parts of a picture that shows nothing."""
_DARK_LEVEL = 40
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


class PictureHealth:
    def __init__(self) -> None:
        # A stuck sensor behind a working encoder cycles through a few exact pictures.
        self._recent: deque[int] = deque(maxlen=4)
        self._fresh_at = 0.0

    def judge(self, time: float, picture: Pixels) -> Condition:
        checksum = zlib.crc32(picture.tobytes())
        if checksum not in self._recent:
            self._recent.append(checksum)
            self._fresh_at = time
        # The top and bottom are left out, because cameras print the time there.
        levels = np.sort(thumbnail(picture)[8:-8], axis=None)
        darkest, brightest = int(levels[len(levels) // 100]), int(levels[-len(levels) // 100])
        if brightest - darkest < _FLAT_SPREAD:
            return Condition.BLACK if brightest < _DARK_LEVEL else Condition.COVERED
        stuck = time - self._fresh_at >= _FROZEN_AFTER_S
        if stuck and brightest < _DARK_LEVEL:  # Encoders flatten what little noise darkness has.
            return Condition.BLACK
        return Condition.FROZEN if stuck else Condition.CLEAR
