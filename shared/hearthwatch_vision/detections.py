"""What a detector found in one picture."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from hearthwatch_core.geometry import Box, intersection_over_union, share_within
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
    chances: Mapping[str, float] = field(default_factory=dict)
    """From a classifier: how likely the whole picture is to be of each class."""

    @classmethod
    def of(
        cls, rows: Iterable[Detection], chances: Mapping[str, float] | None = None
    ) -> "Detections":
        rows = sorted(rows, key=lambda row: -row.score)
        return cls(
            np.array([row.label for row in rows], np.str_),
            np.array([row.score for row in rows], np.float32),
            np.array([row.box for row in rows], np.float32).reshape(-1, 4),
            chances or {},
        )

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


def distinct(rows: Iterable[Detection], most_overlap: float = 0.45) -> list[Detection]:
    """Non-maximum suppression within each class. A box that lies inside a better one goes too."""
    kept: list[Detection] = []
    for row in sorted(rows, key=lambda row: -row.score):
        rivals = (other.box for other in kept if other.label == row.label)
        if not any(
            intersection_over_union(row.box, box) > most_overlap or share_within(row.box, box) > 0.9
            for box in rivals
        ):
            kept.append(row)
    return kept
