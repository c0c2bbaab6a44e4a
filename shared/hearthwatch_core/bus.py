"""Carries sampled frames from ingest to inference, and what inference wants back."""

import threading
from collections.abc import Callable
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


@dataclass(frozen=True)
class Wanted:
    """What inference asks of a camera's next frames."""

    candidate: bool = False
    """Something is suspect, so they are wanted at the highest rate."""
    pixels: int = 448 * 256
    """The area that the camera's detector takes."""


class FrameBus:
    """Keeps each camera's newest frame only, so a slow reader falls no further behind."""

    def __init__(self, metrics: CollectorRegistry) -> None:
        self._dropped = Counter(
            "hearthwatch_frames_dropped",
            "Sampled frames replaced before analysis",
            registry=metrics,
        )
        self._waiting: dict[str, LiveFrame] = {}
        self._wanted: dict[str, Wanted] = {}
        self._viewers: dict[str, Callable[[], bytes | None]] = {}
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
        return sorted(frames, key=lambda frame: not self.wanted(frame.camera_id).candidate)

    def want(self, camera_id: str, wanted: Wanted) -> None:
        self._wanted[camera_id] = wanted

    def wanted(self, camera_id: str) -> Wanted:
        return self._wanted.get(camera_id, Wanted())

    def offer_pictures(self, camera_id: str, viewer: Callable[[], bytes | None]) -> None:
        self._viewers[camera_id] = viewer

    def current_picture(self, camera_id: str) -> bytes | None:
        """A JPEG of what the camera sees now, or None if it is sending nothing."""
        viewer = self._viewers.get(camera_id)
        return viewer() if viewer else None
