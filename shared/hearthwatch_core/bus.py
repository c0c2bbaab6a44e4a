"""Carries sampled frames from ingest to inference, and the wanted rate back."""

import threading
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from prometheus_client import CollectorRegistry, Counter


@dataclass(frozen=True)
class LiveFrame:
    camera_id: str
    time: float
    """On ingest's monotonic clock."""
    picture: NDArray[np.uint8]
    """RGB, at the detector's input size."""
    detail: NDArray[np.uint8] | None = None
    """A larger picture in the camera's own shape, sent while something is suspect."""


class FrameBus:
    """Keeps each camera's newest frame only, so a slow reader falls no further behind."""

    def __init__(self, metrics: CollectorRegistry) -> None:
        self._dropped = Counter(
            "hearthwatch_frames_dropped",
            "Sampled frames replaced before analysis",
            registry=metrics,
        )
        self._waiting: dict[str, LiveFrame] = {}
        self._candidates: set[str] = set()
        self._arrived = threading.Condition()

    def publish(self, frame: LiveFrame) -> None:
        with self._arrived:
            if frame.camera_id in self._waiting:
                self._dropped.inc()
            self._waiting[frame.camera_id] = frame
            self._arrived.notify()

    def take(self, timeout_s: float) -> list[LiveFrame]:
        """Every waiting frame, candidates first."""
        with self._arrived:
            self._arrived.wait_for(lambda: self._waiting, timeout_s)
            frames, self._waiting = self._waiting.values(), {}
        return sorted(frames, key=lambda frame: not self.is_candidate(frame.camera_id))

    def set_candidate(self, camera_id: str, *, candidate: bool) -> None:
        if candidate:
            self._candidates.add(camera_id)
        else:
            self._candidates.discard(camera_id)

    def is_candidate(self, camera_id: str) -> bool:
        return camera_id in self._candidates
