"""What the default samplers add to every rule: scatter its moves, scout, and pick among them."""

import numpy as np

from hearthwatch_tuner.samplers.history import History, capped
from hearthwatch_tuner.samplers.space import Array, Space
from hearthwatch_tuner.samplers.surrogate import Surrogate, nearest_the_best
from hearthwatch_tuner.samplers.swarm import ranking

DRAWS = 128  # Candidates for each trial.
SCATTER = (0.1, 2.0)  # The least and greatest step, as multiples of the leading trials' spread.
INHERITED = 0.6  # The greatest chance that a candidate takes a parameter from the best trial.
REDRAWN = 0.6  # How many of a candidate's parameters are drawn afresh, on average.
TRIALS_PER_SCOUT = 4
CATEGORY_SCOUTS = 0.7  # The share of scouts that are kept for categories, if there are any.
OPTIMISM = 0.7  # The deviations of doubt that count in a candidate's favour.


def refine(
    moves: Array, history: History, space: Space, rng: np.random.Generator, screen: bool
) -> Array:
    """One point for each trial, from `DRAWS` draws of its move."""
    ranked = history.points[ranking(history.costs)]
    candidates = space.snap(_scout(_scatter(moves, ranked, space, rng), ranked, space, rng))
    guesses = _guess(candidates, history) if screen else np.zeros(moves.shape[:-1])
    return _pick(candidates, guesses, history, space, rng)


def _scatter(moves: Array, ranked: Array, space: Space, rng: np.random.Generator) -> Array:
    """Without this a small population shrinks onto its best member within a few generations."""
    draws, trials, _ = moves.shape
    variances = ranked[: 2 * trials].var(0)
    usual = variances.mean(where=space.ordered) if space.ordered.any() else 0
    spread = np.sqrt((variances + usual) / 2)
    scale = SCATTER[0] * (SCATTER[1] / SCATTER[0]) ** rng.random((draws, trials, 1))
    moved = moves + scale * spread * rng.standard_normal(moves.shape)
    inherit, redraw = rng.random((2, draws, trials, len(space)))[..., space.owners]
    moved = np.where(inherit < INHERITED * rng.random((draws, trials, 1)), ranked[0], moved)
    return np.where(redraw < REDRAWN / len(space), rng.random(moves.shape), moved)


def _scout(candidates: Array, ranked: Array, space: Space, rng: np.random.Generator) -> Array:
    """The last trials each change one parameter in every candidate, so no guess can veto it."""
    scouting, trials = candidates.copy(), candidates.shape[1]
    categories = np.unique(space.owners[~space.ordered])
    for trial in range(trials - trials // TRIALS_PER_SCOUT, trials):
        among_categories = categories.size and rng.random() < CATEGORY_SCOUTS
        columns = space.owners == rng.choice(categories if among_categories else len(space))
        value = rng.random(columns.sum())
        if len(value) > 1:  # The category that the better trials have tried least.
            uses = ranked[: 5 * trials, columns].sum(0)
            value = np.eye(len(value))[(uses + value).argmin()]
        scouting[:, trial, columns] = value
    return scouting


def _guess(candidates: Array, history: History) -> Array:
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


def _pick(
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
