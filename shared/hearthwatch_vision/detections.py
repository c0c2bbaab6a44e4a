"""What a detector found in one picture."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from hearthwatch_core.geometry import Box
from hearthwatch_vision.rules import logit


class Detection(NamedTuple):
    label: str
    score: float
    box: Box


@dataclass(frozen=True)
class Detections:
    """Rows in falling order of score. Boxes are fractions of the picture."""

    labels: NDArray[np.str_]
    scores: NDArray[np.float32]
    boxes: NDArray[np.float32]

    def __iter__(self) -> Iterator[Detection]:
        rows = zip(self.labels.tolist(), self.scores.tolist(), self.boxes.tolist(), strict=True)
        return (Detection(label, score, tuple(box)) for label, score, box in rows)

    def best(self, label: str) -> float:
        return float(self.scores[self.labels == label].max(initial=0))

    def averaged_with(self, other: "Detections") -> "Detections":
        """Moves each class's scores halfway, in log odds, to what another look found."""
        shifts = {
            name: (logit(other.best(name)) - logit(self.best(name))) / 2
            for name in set(self.labels)
        }
        odds = np.exp([logit(score) + shifts[label] for label, score, _ in self])
        scores = (odds / (1 + odds)).astype(np.float32)
        order = np.argsort(-scores, kind="stable")
        return Detections(self.labels[order], scores[order], self.boxes[order])
