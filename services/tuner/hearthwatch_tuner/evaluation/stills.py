"""Evaluates stills: whether the hazard is found, and how well it is boxed."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
from faster_coco_eval import COCO, COCOeval_faster
from pydantic import BaseModel
from sklearn import metrics

from hearthwatch_core.geometry import Box, area
from hearthwatch_core.hazards import HAZARDS, Sensitivity
from hearthwatch_media.frames import ImageFrame
from hearthwatch_tuner.datasets.model import Still
from hearthwatch_tuner.evaluation import Condition
from hearthwatch_tuner.evaluation.conditions import is_dark, under
from hearthwatch_tuner.evaluation.outcomes import Figures, Outcome
from hearthwatch_tuner.evaluation.statistics import Share, highest_allowed, share
from hearthwatch_vision.detections import Detections
from hearthwatch_vision.runtime import Detector
from hearthwatch_vision.scan import Scan

FALSE_POSITIVE_RATES = (0.001, 0.01, 0.05)
_SMALL_FLAME = 0.01
"""Of the picture, for the largest flame in it."""


@dataclass(frozen=True)
class StillOutcome(Outcome):
    still: Still
    detections: Detections


class Classification(BaseModel):
    """The papers' metrics, for hazard against none."""

    accuracy: float
    precision: float
    recall: float
    f_score: float
    mcc: float
    auc: float


class StillFigures(Figures):
    media: Literal["image"] = "image"
    recall_at_false_positive_rate: dict[str, dict[str, Share | None]]
    """By hazard, then rate: stills whose gravest hazard it is, found as either hazard."""
    classification: Classification | None
    average_precision_50: dict[str, float]
    map_50: float | None
    map_50_95: float | None


def run_still(
    detector: Detector, still: Still, condition: Condition, sensitivity: Sensitivity
) -> StillOutcome:
    frame, scan = ImageFrame(still.read()), Scan(detector, str(still.path), sensitivity)
    detections = scan.still(under(condition, frame))
    shows = still.shows & frozenset(HAZARDS)
    flames = [area(box) for name, box in still.boxes if name == "fire"]
    slices = {
        "indoor": still.setting == "indoor",
        "dark": is_dark(frame),
        "small flame": max(flames, default=1) < _SMALL_FLAME,
        "smoke only": shows == {"smoke"},
    }
    names = frozenset(name for name, holds in slices.items() if holds)
    found = bool(scan.result.incidents)
    return StillOutcome(still.path, shows, scan.result, names, found, still, detections)


def hazard_scores(outcomes: Sequence[Outcome], hazard: str) -> tuple[list[float], list[float]]:
    """The higher hazard score of the files that show `hazard`, and of those that show nothing.

    An alarm is an alarm whichever word it uses, and so is a false one.
    """
    by_truth = [[o.score for o in outcomes if o.truth == truth] for truth in (hazard, "none")]
    return by_truth[0], by_truth[1]


def still_figures(outcomes: Sequence[StillOutcome]) -> dict[str, object]:
    precision = {h: p for h in HAZARDS if (p := _average_precision(outcomes, h)) is not None}
    means = np.mean(list(precision.values()), axis=0).tolist() if precision else [None, None]
    return {
        "recall_at_false_positive_rate": {hazard: _recalls(outcomes, hazard) for hazard in HAZARDS},
        "classification": _classification(outcomes),
        "average_precision_50": {hazard: pair[0] for hazard, pair in precision.items()},
        "map_50": means[0],
        "map_50_95": means[1],
    }


def _recalls(outcomes: Sequence[Outcome], hazard: str) -> dict[str, Share | None]:
    positives, negatives = hazard_scores(outcomes, hazard)
    if not negatives:
        return {}
    bars = {str(rate): highest_allowed(negatives, rate) for rate in FALSE_POSITIVE_RATES}
    return {rate: share([score > bar for score in positives]) for rate, bar in bars.items()}


def _classification(outcomes: Sequence[Outcome]) -> Classification | None:
    truth, found = [bool(o.shows) for o in outcomes], [o.found for o in outcomes]
    if len(set(truth)) < 2:
        return None
    return Classification(
        accuracy=metrics.accuracy_score(truth, found),
        precision=metrics.precision_score(truth, found, zero_division=0),
        recall=metrics.recall_score(truth, found),
        f_score=metrics.f1_score(truth, found),
        mcc=metrics.matthews_corrcoef(truth, found),
        auc=metrics.roc_auc_score(truth, [o.score for o in outcomes]),
    )


def _average_precision(outcomes: Sequence[StillOutcome], hazard: str) -> tuple[float, float] | None:
    """At an overlap of 0.5, and COCO's mean from 0.5 to 0.95, where the hazard is fully boxed."""
    scored = {n: o for n, o in enumerate(outcomes, 1) if hazard in o.still.labelled}
    truth = [
        _entry(n, box) for n, o in scored.items() for name, box in o.still.boxes if name == hazard
    ]
    if not truth:
        return None
    found = [
        _entry(n, detection.box) | {"score": detection.score}
        for n, outcome in scored.items()
        for detection in outcome.detections
        if detection.label == hazard
    ]
    if not found:
        return 0.0, 0.0
    coco = COCO(
        {
            "images": [{"id": number} for number in scored],
            "categories": [{"id": 1}],
            "annotations": [entry | {"id": n, "iscrowd": 0} for n, entry in enumerate(truth, 1)],
        }
    )
    evaluation = COCOeval_faster(coco, coco.loadRes(found), "bbox", print_function=lambda *_: None)
    evaluation.run()
    return float(evaluation.stats[1]), float(evaluation.stats[0])


def _entry(image_id: int, box: Box) -> dict[str, object]:
    x0, y0, x1, y1 = (1000 * side for side in box)
    size = [x1 - x0, y1 - y0]
    return {
        "image_id": image_id,
        "category_id": 1,
        "bbox": [x0, y0, *size],
        "area": math.prod(size),
    }
