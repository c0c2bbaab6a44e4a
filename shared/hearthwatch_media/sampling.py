"""Decides which frames are analysed. Files and cameras share this one policy."""

import numpy as np

from hearthwatch_media.frames import Frame, Pixels

CANDIDATE_INTERVAL_S = 0.2
BUSY_INTERVAL_S = 0.5
QUIET_INTERVAL_S = 1.8
"""However still the scene, it is analysed this often: slow smoke trips no change detector."""

_PROBE_INTERVAL_S = 0.25
_EARLY_S = 0.02
"""A frame this early counts as on time, or jitter would often cost a whole frame period."""
_THUMBNAIL = (80, 48)
_CHANGED_LEVELS = 10
_CHANGED_CELLS = 2


class Sampler:
    """Looks often at a candidate, less often at a changing scene, and rarely at a still one."""

    def __init__(self) -> None:
        self._taken_at = self._probed_at = -np.inf
        self._reference: Pixels | None = None

    def wants(self, frame: Frame, *, candidate: bool) -> bool:
        """Whether to analyse `frame`. `candidate` says that something suspect is in view."""
        waited = frame.time - self._taken_at + _EARLY_S
        if waited < (CANDIDATE_INTERVAL_S if candidate else BUSY_INTERVAL_S):
            return False
        due = candidate or waited >= QUIET_INTERVAL_S
        if not due and frame.time - self._probed_at + _EARLY_S < _PROBE_INTERVAL_S:
            return False
        self._probed_at = frame.time
        thumbnail = frame.grey(_THUMBNAIL)
        if not due and not self._differs(thumbnail):
            return False
        self._taken_at, self._reference = frame.time, thumbnail
        return True

    def _differs(self, thumbnail: Pixels) -> bool:
        if self._reference is None:
            return True
        change = np.abs(thumbnail.astype(np.int16) - self._reference)
        return int(np.count_nonzero(change > _CHANGED_LEVELS)) >= _CHANGED_CELLS
