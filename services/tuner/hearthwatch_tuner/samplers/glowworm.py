"""Glowworm Swarm Optimization (Krishnanand and Ghose) with opposition-based learning."""

import itertools
import math
from collections.abc import Iterator

import numpy as np

from hearthwatch_tuner.samplers.history import capped
from hearthwatch_tuner.samplers.population import PopulationSampler
from hearthwatch_tuner.samplers.space import Array
from hearthwatch_tuner.samplers.swarm import Generation, Settings, Swarm, merit

DECAY = 0.4  # The paper's rho.
GAIN = 0.6  # Its gamma.
RANGE_GAIN = 0.08  # Its beta.
WANTED_NEIGHBOURS = 5
FIRST_LUCIFERIN = 5.0
STEP = 0.03  # Of a parameter's range.
JUMP_RATE = 0.3
REACH = 1.5  # By default a step goes up to this share of the way to the neighbour.


class Glow(Swarm):
    def __init__(
        self, settings: Settings, points: Array, costs: Array, origin: Array, maximize: bool
    ) -> None:
        super().__init__(settings, points, costs, origin, maximize)
        self._sight = math.sqrt(points.shape[1])  # The paper's r_s: the cube's diagonal.
        self.ranges = np.full(len(points), self._sight)
        self.luciferin = np.full(len(points), FIRST_LUCIFERIN)

    @staticmethod
    def schedule(settings: Settings) -> Iterator[Generation]:
        size, rng = settings.size, settings.rng("jumps")
        yield Generation("mirror", size, size)
        kind = "mirror"
        for start in itertools.count(2 * size, size):
            kind = "jump" if kind == "glow" and rng.random() < JUMP_RATE else "glow"
            yield Generation(kind, start, size)

    def propose(self, generation: Generation, rng: np.random.Generator, draws: int) -> Array:
        points = self.points
        if generation.kind != "glow":
            ends = 1 if generation.kind == "mirror" else points.min(0) + points.max(0)
            return np.array([ends - points] * draws)
        odds = self._attraction(self._brightness()).cumsum(1)
        chosen = (odds > rng.random((draws, len(points), 1)) * odds[:, -1:]).argmax(-1)
        way = np.where(odds[:, -1:] > 0, points[chosen] - points, 0)
        if not self.settings.published:
            return np.asarray(points + REACH * rng.random(way.shape) * way)
        length = np.linalg.norm(way, axis=-1, keepdims=True)
        return np.asarray(points + STEP * way / np.where(length > 0, length, 1))

    def _brightness(self) -> Array:
        fitness = -capped(self.costs) if self.settings.published else merit(self.costs)
        return np.asarray((1 - DECAY) * self.luciferin + GAIN * fitness)

    def _attraction(self, brightness: Array) -> Array:
        """For each glowworm, how much brighter each one within its range is."""
        distances = np.linalg.norm(self.points[:, None] - self.points, axis=-1)
        in_range = distances < self.ranges[:, None]
        return np.where(in_range, brightness - brightness[:, None], 0).clip(0)

    def _settle(self, generation: Generation, points: Array, costs: Array) -> None:
        if generation.kind != "glow":
            parents = self._keep_best(points, costs) % len(points)
            self.luciferin, self.ranges = self.luciferin[parents], self.ranges[parents]
            return
        self.luciferin = self._brightness()
        lacking = WANTED_NEIGHBOURS - np.count_nonzero(self._attraction(self.luciferin), axis=1)
        self.ranges = (self.ranges + RANGE_GAIN * lacking).clip(0, self._sight)
        moved = self.settings.published | (costs <= self.costs)
        self.points[moved], self.costs[moved] = points[moved], costs[moved]


class GlowwormSampler(PopulationSampler):
    """Oppositional Glowworm Swarm Optimization. `PopulationSampler` describes the arguments."""

    swarm = Glow
