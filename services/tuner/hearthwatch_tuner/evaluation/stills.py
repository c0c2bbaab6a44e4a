"""Evaluates stills: whether the hazard is found, and how well it is boxed."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
from pydantic import BaseModel
from sklearn import metrics

from hearthwatch_core.geometry import area
from hearthwatch_core.hazards import HAZARDS, Sensitivity
from hearthwatch_media.frames import ImageFrame
from hearthwatch_tuner.datasets.examples import whole_examples
from hearthwatch_tuner.datasets.model import Still
from hearthwatch_tuner.datasets.names import same_class
from hearthwatch_tuner.evaluation import Condition
from hearthwatch_tuner.evaluation.boxes import average_precision
from hearthwatch_tuner.evaluation.classes import ClassFigures, box_figures, picture_figures
from hearthwatch_tuner.evaluation.conditions import is_dark, under
from hearthwatch_tuner.evaluation.outcomes import Figures, Outcome
from hearthwatch_tuner.evaluation.statistics import Share, highest_allowed, share
from hearthwatch_vision.bundles import Manifest
from hearthwatch_vision.detections import Detections
from hearthwatch_vision.recipes import ClassifierRecipe
from hearthwatch_vision.runtime import Detector
from hearthwatch_vision.scan import Scan

FALSE_POSITIVE_RATES = (0.001, 0.01, 0.05)
_SMALL_FLAME = 0.01
"""Of the picture, for the largest flame in it."""


@dataclass(frozen=True)
class StillOutcome(Outcome):
    still: Still
    detections: Detections
    is_scored: bool
    """It is known whether the still shows a hazard, and the model looks for one."""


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
    by_class: ClassFigures | None
    map_50: float | None
    map_50_95: float | None


def run_still(
    detector: Detector,
    still: Still,
    condition: Condition = Condition.ORIGINAL,
    sensitivity: Sensitivity = Sensitivity.NORMAL,
    hazards: frozenset[str] = frozenset(HAZARDS),
) -> StillOutcome:
    """`hazards` are those that the data set labels."""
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
    is_scored = bool(detector.manifest.rules and (shows or still.labelled >= hazards))
    return StillOutcome(still.path, shows, scan.result, names, found, still, detections, is_scored)


def hazard_scores(outcomes: Sequence[Outcome], hazard: str) -> tuple[list[float], list[float]]:
    """The higher hazard score of the files that show `hazard`, and of those that show nothing.

    An alarm is an alarm whichever word it uses, and so is a false one.
    """
    by_truth = [[o.score for o in outcomes if o.truth == truth] for truth in (hazard, "none")]
    return by_truth[0], by_truth[1]


def still_figures(outcomes: Sequence[StillOutcome], manifest: Manifest) -> dict[str, object]:
    pairs = [(outcome.still, outcome.detections) for outcome in outcomes]
    if isinstance(manifest.recipe, ClassifierRecipe):
        precision, by_class = {}, _whole_pictures(outcomes, manifest)
    else:
        names = manifest.reported
        precision = {n: p for n in names if (p := average_precision(pairs, n)) is not None}
        by_class = box_figures(pairs, {name: manifest.threshold(name) for name in names})
    outcomes = [outcome for outcome in outcomes if outcome.is_scored]
    means = np.mean(list(precision.values()), axis=0).tolist() if precision else [None, None]
    return {
        "recall_at_false_positive_rate": {hazard: _recalls(outcomes, hazard) for hazard in HAZARDS},
        "classification": _classification(outcomes),
        "average_precision_50": {hazard: pair[0] for hazard, pair in precision.items()},
        "by_class": by_class,
        "map_50": means[0],
        "map_50_95": means[1],
    }


def _whole_pictures(outcomes: Sequence[StillOutcome], manifest: Manifest) -> ClassFigures | None:
    known, truths, answers = set(map(same_class, manifest.classes)), [], []
    for outcome in outcomes:
        chances = outcome.detections.chances
        for example in whole_examples([outcome.still], manifest.recipe.data):
            if same_class(example.label) in known:
                truths.append(same_class(example.label))
                answers.append(same_class(max(chances, key=chances.__getitem__)))
    return picture_figures(truths, answers)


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
