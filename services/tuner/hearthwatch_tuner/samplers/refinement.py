"""What the default samplers add to every rule: scatter its moves, then pick among them."""

import numpy as np

from hearthwatch_tuner.samplers.history import History, capped
from hearthwatch_tuner.samplers.space import Array, Space
from hearthwatch_tuner.samplers.surrogate import Surrogate, nearest_the_best
from hearthwatch_tuner.samplers.swarm import ranking

DRAWS = 128  # Candidates for each trial.
SCATTER = (0.2, 2.0)  # The least and greatest step, as multiples of the leading trials' spread.
REDRAWN = 0.3  # How many of a candidate's parameters are drawn afresh, on average.
OPTIMISM = 0.5  # The deviations of doubt that count in a candidate's favour.


def scatter(moves: Array, history: History, space: Space, rng: np.random.Generator) -> Array:
    """Without this a small population shrinks onto its best member within a few generations."""
    leaders = history.points[ranking(history.costs)[: moves.shape[1]]]
    spread = np.sqrt((leaders.var(0) + np.median(leaders.var(0))) / 2)
    scale = SCATTER[0] * (SCATTER[1] / SCATTER[0]) ** rng.random((*moves.shape[:-1], 1))
    moved = moves + scale * spread * rng.standard_normal(moves.shape)
    parameters = space.owners[-1] + 1
    redrawn = rng.random((*moves.shape[:-1], parameters)) < REDRAWN / parameters
    return space.snap(np.where(redrawn[..., space.owners], rng.random(moves.shape), moved))


def promise(candidates: Array, history: History) -> Array:
    """A hopeful guess at each candidate's cost. A failure teaches what the worst score does."""
    guesses = np.zeros(candidates.shape[:-1])
    if not history.finished.any():
        return guesses
    costs = history.costs[history.finished]
    points, costs = nearest_the_best(history.points[history.finished], capped(costs))
    if costs.min() == costs.max():
        return guesses
    mean, doubt = Surrogate(points, costs).predict(candidates.reshape(guesses.size, -1))
    return (mean - OPTIMISM * doubt).reshape(guesses.shape)


def pick(
    candidates: Array, guesses: Array, history: History, space: Space, rng: np.random.Generator
) -> Array:
    """Each trial's most promising untried candidate, or else an untried point from anywhere."""
    tried = {_identity(point) for point in history.points}
    anywhere = space.snap(rng.random(candidates.shape))
    picked = []
    for trial in range(candidates.shape[1]):
        options = np.concatenate(
            [candidates[ranking(guesses[:, trial]), trial], anywhere[:, trial]]
        )
        picked.append(next((o for o in options if _identity(o) not in tried), options[0]))
        tried.add(_identity(picked[-1]))
    return np.array(picked)


def _identity(point: Array) -> bytes:
    return point.round(12).tobytes()
