"""Figures for each class: of whole pictures for a classifier, and of boxes for a detector."""

from collections.abc import Mapping, Sequence
from statistics import fmean
from typing import Literal

from pydantic import BaseModel, computed_field

from hearthwatch_tuner.evaluation.boxes import Pairs, matches


class Counts(BaseModel):
    right: int
    reported: int
    present: int

    @computed_field  # type: ignore[prop-decorator]
    @property
    def precision(self) -> float:
        return self.right / max(1, self.reported)

    @computed_field  # type: ignore[prop-decorator]
    @property
    def recall(self) -> float:
        return self.right / max(1, self.present)

    @computed_field  # type: ignore[prop-decorator]
    @property
    def f_score(self) -> float:
        return 2 * self.right / max(1, self.reported + self.present)


class ClassFigures(BaseModel):
    of: Literal["pictures", "boxes"]
    classes: dict[str, Counts]
    """Those that the data has."""
    accuracy: float | None
    mean_precision: float
    mean_recall: float
    mean_f_score: float


def _figures(of: Literal["pictures", "boxes"], counts: Mapping[str, Counts]) -> ClassFigures | None:
    present = {name: each for name, each in counts.items() if each.present}
    if not present:
        return None
    own = present.values()
    return ClassFigures(
        of=of,
        classes=present,
        accuracy=sum(c.right for c in own) / sum(c.present for c in own)
        if of == "pictures"
        else None,
        mean_precision=fmean(each.precision for each in own),
        mean_recall=fmean(each.recall for each in own),
        mean_f_score=fmean(each.f_score for each in own),
    )


def picture_figures(truths: Sequence[str], answers: Sequence[str]) -> ClassFigures | None:
    pairs = list(zip(truths, answers, strict=True))
    counts = {
        name: Counts(
            right=pairs.count((name, name)),
            reported=answers.count(name),
            present=truths.count(name),
        )
        for name in sorted(set(truths))
    }
    return _figures("pictures", counts)


def box_figures(pairs: Pairs, thresholds: Mapping[str, float]) -> ClassFigures | None:
    counts = {}
    for name, threshold in thresholds.items():
        scores, right, present = matches(pairs, name)
        said = scores >= threshold
        counts[name] = Counts(
            right=int(right[said].sum()), reported=int(said.sum()), present=present
        )
    return _figures("boxes", counts)
