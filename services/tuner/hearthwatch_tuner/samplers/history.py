"""A study's trials as points and costs, which is all that a search remembers."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from optuna.trial import FrozenTrial, TrialState

from hearthwatch_tuner.samplers.space import Array, Space

LIMIT = 1e100  # Scores are clipped to this, so that sums and ratios of them stay finite.


@dataclass(frozen=True)
class History:
    """A row for each trial number. Lower costs are better, and one without a score is infinite."""

    points: Array
    costs: Array
    finished: NDArray[np.bool_]

    def fingerprint(self) -> bytes:
        return self.points.tobytes() + self.costs.tobytes() + self.finished.tobytes()


def read_history(
    trials: Sequence[FrozenTrial],
    count: int,
    space: Space,
    maximize: bool,
    rng: np.random.Generator,
) -> History:
    """The first `count` trials. Any that are absent, as under Hyperband, count as unfinished."""
    rows: list[dict[str, object]] = [{}] * count
    costs = np.full(count, np.nan)
    finished, pruned = np.zeros((2, count), bool)
    for trial in trials:
        rows[trial.number] = trial.params
        finished[trial.number] = trial.state.is_finished()
        pruned[trial.number] = trial.state == TrialState.PRUNED
        if trial.value is not None and trial.state in (TrialState.COMPLETE, TrialState.PRUNED):
            costs[trial.number] = -trial.value if maximize else trial.value
    costs = np.where(np.isfinite(costs), costs.clip(-LIMIT, LIMIT), np.inf)
    complete = costs[np.isfinite(costs) & ~pruned]
    if complete.size:
        # An early score is not a final one: a pruned trial ranks behind the median complete one.
        costs[pruned] = np.maximum(costs[pruned], np.nextafter(np.median(complete), np.inf))
    return History(space.encode(rows, rng), costs, finished)


def capped(costs: Array) -> Array:
    """The costs, with the worst score standing in for each missing one."""
    scored = costs[np.isfinite(costs)]
    return np.minimum(costs, scored.max()) if scored.size else np.zeros_like(costs)
