"""A small Gaussian process that guesses which of a generation's candidates will score best."""

import numpy as np
from scipy.linalg import cho_factor, cho_solve
from scipy.optimize import minimize
from scipy.spatial.distance import cdist

from hearthwatch_tuner.samplers.space import Array

MOST_POINTS = 80  # Only the trials nearest the best are fitted, so the cost has a ceiling.
FIT_STEPS = 15
OUTLIER = 100  # Times the median excess over the best. Anything worse, like a penalty, is capped.
# Normal priors on the logarithms of the length scales and of the noise: mean, deviation, bounds.
LENGTH_PRIOR = (0.5, 0.8, (-2.0, 5.0))
NOISE_PRIOR = (-7.0, 4.0, (-16.0, 1.0))


def _matern(a: Array, b: Array) -> tuple[Array, Array]:
    """The Matérn 5/2 kernel, and its slope against half the squared distance, negated."""
    distance = np.sqrt(5) * cdist(a, b)
    decay = np.exp(-distance)
    return (1 + distance + distance**2 / 3) * decay, 5 / 3 * (1 + distance) * decay


def _tamed(costs: Array) -> Array:
    """Standardised costs, with a long tail of bad ones drawn in so that it hides nothing."""
    excess = costs - costs.min()
    typical = np.median(excess[excess > 0])
    tamed = np.log1p(np.minimum(excess, OUTLIER * typical) / typical)
    return np.asarray((tamed - tamed.mean()) / tamed.std())


def nearest_the_best(points: Array, costs: Array) -> tuple[Array, Array]:
    distances = np.linalg.norm(points - points[costs.argmin()], axis=1)
    near = np.argsort(distances, kind="stable")[:MOST_POINTS]
    return points[near], costs[near]


class Surrogate:
    """Learns a length scale for each coordinate, and the noise. The costs must not all be equal."""

    def __init__(self, points: Array, costs: Array) -> None:
        self._centre, self._unit = points.mean(0), max(np.sqrt(points.var(0).mean()), 1e-12)
        self._points, self._targets = (points - self._centre) / self._unit, _tamed(costs)
        means, deviations, bounds = zip(*[LENGTH_PRIOR] * points.shape[1], NOISE_PRIOR, strict=True)
        self._means, self._deviations = np.array(means), np.array(deviations)
        self._logs = minimize(
            self._misfit,
            self._means,
            jac=True,
            method="L-BFGS-B",
            bounds=bounds,
            options={"maxiter": FIT_STEPS, "ftol": 1e-3},
        ).x

    def _solve(self, logs: Array) -> tuple[Array, Array, Array, float]:
        scaled = self._points / np.exp(logs[:-1])
        kernel, slope = _matern(scaled, scaled)
        identity = np.eye(len(scaled))
        factor = cho_factor(kernel + np.exp(logs[-1]) * identity, check_finite=False)
        inverse = cho_solve(factor, identity, check_finite=False)
        return scaled, slope, inverse, np.log(factor[0].diagonal()).sum()

    def _misfit(self, logs: Array) -> tuple[float, Array]:
        """The negative log posterior and its gradient, with the amplitude at its best value."""
        scaled, slope, inverse, half_log_determinant = self._solve(logs)
        weights = inverse @ self._targets
        amplitude = self._targets @ weights / len(weights)
        residual = inverse - np.outer(weights, weights) / amplitude
        pull = residual * slope
        by_length = pull.sum(1) @ scaled**2 - (scaled * (pull @ scaled)).sum(0)
        gradient = np.append(by_length, np.exp(logs[-1]) * residual.trace() / 2)
        surprise = (logs - self._means) / self._deviations
        misfit = len(weights) / 2 * np.log(amplitude) + half_log_determinant
        return misfit + surprise @ surprise / 2, gradient + surprise / self._deviations

    def predict(self, points: Array) -> tuple[Array, Array]:
        """The expected cost of each point, on a scale of its own, and the doubt about it."""
        scaled, _, inverse, _ = self._solve(self._logs)
        weights = inverse @ self._targets
        asked = (points - self._centre) / self._unit / np.exp(self._logs[:-1])
        kernel, _ = _matern(asked, scaled)
        unexplained = (1 - ((kernel @ inverse) * kernel).sum(1)).clip(0)
        return kernel @ weights, np.sqrt(unexplained * (self._targets @ weights) / len(weights))
