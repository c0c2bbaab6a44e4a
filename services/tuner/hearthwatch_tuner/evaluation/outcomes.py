"""What the evaluations of clips and of stills have in common."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from pydantic import BaseModel

from hearthwatch_core.hazards import HAZARDS
from hearthwatch_tuner.evaluation.statistics import Share, share
from hearthwatch_vision.results import ScanResult

LABELS = (*HAZARDS, "none")
SLICES = ("indoor", "dark", "small flame", "smoke only")


@dataclass(frozen=True)
class Outcome:
    """One file: what it shows, and what `scan` said of it."""

    path: Path
    shows: frozenset[str]
    result: ScanResult
    slices: frozenset[str]
    found: bool
    """For a file with a hazard, whether it was caught; without one, whether it alarmed."""

    @property
    def truth(self) -> str:
        return _gravest(self.shows)

    @property
    def reported(self) -> str:
        return _gravest({i.hazard for i in self.result.incidents} if self.found else set())

    @property
    def score(self) -> float:
        return max(self.result.scores.get(hazard, 0) for hazard in HAZARDS)

    @property
    def is_mistake(self) -> bool:
        return self.found != bool(self.shows)


def _gravest(hazards: set[str] | frozenset[str]) -> str:
    return next((hazard for hazard in HAZARDS if hazard in hazards), "none")


class Slice(BaseModel):
    caught: Share | None
    false_alarms: Share | None


class Figures(BaseModel):
    """At the model's own thresholds, as `scan` applies them."""

    model: str
    data: str
    split: str
    condition: str
    sensitivity: str
    caught: Share | None
    """Files with a hazard that alarmed."""
    false_alarms: Share | None
    """Files without one that alarmed."""
    confusion: dict[str, dict[str, int]]
    """By truth, then by what was reported."""
    slices: dict[str, Slice]
    mistakes: list[str]
    """The worst first."""


def slice_of(outcomes: Sequence[Outcome]) -> Slice:
    return Slice(
        caught=share([o.found for o in outcomes if o.shows]),
        false_alarms=share([o.found for o in outcomes if not o.shows]),
    )


def worst_mistakes(outcomes: Sequence[Outcome]) -> list[Outcome]:
    mistakes = (outcome for outcome in outcomes if outcome.is_mistake)
    return sorted(mistakes, key=lambda o: o.score if o.shows else 1 - o.score)


def common_figures(outcomes: Sequence[Outcome]) -> dict[str, object]:
    pairs = [(outcome.truth, outcome.reported) for outcome in outcomes]
    return {
        **dict(slice_of(outcomes)),
        "confusion": {t: {r: pairs.count((t, r)) for r in LABELS} for t in LABELS},
        "slices": {name: slice_of([o for o in outcomes if name in o.slices]) for name in SLICES},
        "mistakes": [str(outcome.path) for outcome in worst_mistakes(outcomes)],
    }
