"""Pigeon-Inspired Optimization (Duan and Qiao): fly by compass, then by landmarks."""

import math
from collections.abc import Iterator

import numpy as np

from hearthwatch_tuner.samplers.history import capped
from hearthwatch_tuner.samplers.population import PopulationSampler
from hearthwatch_tuner.samplers.space import Array, Indices
from hearthwatch_tuner.samplers.swarm import Generation, Settings, Swarm, merit, ranking

COMPASS_FACTOR = 0.2  # The paper's R.
COMPASS_SHARE = 0.75
SMALLEST_FLOCK = 2
EPSILON = 1e-12


class Flock(Swarm):
    def __init__(
        self, settings: Settings, points: Array, costs: Array, origin: Array, maximize: bool
    ) -> None:
        super().__init__(settings, points, costs, origin, maximize)
        self.velocities = np.zeros_like(points)
        self._flying: Indices = np.arange(len(points))

    @staticmethod
    def schedule(settings: Settings) -> Iterator[Generation]:
        start = size = settings.size
        while True:
            by_compass = settings.progress(start) < COMPASS_SHARE
            halving = settings.published and not by_compass
            size = max(math.ceil(size / 2), SMALLEST_FLOCK) if halving else settings.size
            yield Generation("compass" if by_compass else "landmark", start, size)
            start += size

    def propose(self, generation: Generation, rng: np.random.Generator, draws: int) -> Array:
        r = rng.random((draws, generation.size, 1 if self.settings.published else len(self.elite)))
        if generation.kind == "compass":
            iteration = generation.start % self.settings.horizon / self.settings.size
            inertia = self.velocities * math.exp(-COMPASS_FACTOR * iteration)
            return np.asarray(self.points + inertia + r * (self.elite - self.points))
        leaders = self._leaders(generation)
        pigeons = self.points[np.resize(leaders, generation.size)]
        return pigeons + r * (self._centre(self.points[leaders], self.costs[leaders]) - pigeons)

    def _leaders(self, generation: Generation) -> Indices:
        """The better half of the pigeons that are still flying."""
        count = generation.size if self.settings.published else math.ceil(generation.size / 2)
        return self._flying[ranking(self.costs[self._flying])[:count]]

    def _centre(self, points: Array, costs: Array) -> Array:
        if not self.settings.published:
            return np.asarray(np.average(points, axis=0, weights=merit(costs)))
        scores = -capped(costs) if self.maximize else capped(costs)
        scores = scores - min(scores.min(), 0) + EPSILON  # The paper's scores are never negative.
        mean = np.average(points, axis=0, weights=scores if self.maximize else 1 / scores)
        # The paper divides this mean by the flock's size once more, which drags it towards zero.
        return np.asarray(self.origin + (mean - self.origin) / len(points))

    def _settle(self, generation: Generation, points: Array, costs: Array) -> None:
        if generation.kind == "compass":
            self.velocities = points - self.points
            self.points, self.costs = points.copy(), costs.copy()
            self._flying = np.arange(len(points))
            return
        self.velocities = np.zeros_like(self.points)
        if self.settings.published:
            self._flying = self._leaders(generation)
            self.points[self._flying], self.costs[self._flying] = points, costs
        else:
            self._keep_best(points, costs)


class PigeonSampler(PopulationSampler):
    """Pigeon-Inspired Optimization. `PopulationSampler` describes the arguments."""

    swarm = Flock
