"""The models that this worker's cameras run."""

import time
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from hearthwatch_core.bus import LiveFrame
from hearthwatch_core.context import Context
from hearthwatch_core.loops import Loop, surviving
from hearthwatch_vision.bundles import open_bundle
from hearthwatch_vision.detections import Detections
from hearthwatch_vision.engines import OpenEngine
from hearthwatch_vision.runtime import Detector


@dataclass(frozen=True)
class Seen:
    frame: LiveFrame
    detections: Detections
    seconds: float
    """What detecting cost."""


class Models:
    def __init__(self, context: Context, open_engine: OpenEngine) -> None:
        self._default = Detector(open_bundle(context.settings.model), open_engine)
        self._cameras: frozenset[str] = frozenset()

    def loops(self) -> list[Loop]:
        return []

    def follow(self, camera_ids: Iterable[str]) -> None:
        """Says which cameras this worker has."""
        self._cameras = frozenset(camera_ids)

    def detector(self, camera_id: str) -> Detector:
        return self._default

    def detect(self, frames: Sequence[LiveFrame]) -> Iterator[Seen]:
        for frame in frames:
            with surviving("detection", camera_id=frame.camera_id):
                began = time.perf_counter()
                detections = self.detector(frame.camera_id).detect(frame.picture)
                yield Seen(frame, detections, time.perf_counter() - began)
