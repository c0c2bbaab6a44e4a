"""What the three algorithms share: a population that is replayed one generation at a time."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from hearthwatch_tuner.samplers.space import Array, Indices


@dataclass(frozen=True)
class Settings:
    seed: int
    size: int
    horizon: int  # The trials that a schedule spans. Past them it starts again.
    published: bool

    def rng(self, purpose: str, number: int = 0) -> np.random.Generator:
        return np.random.default_rng([self.seed, number, *purpose.encode(errors="replace")])

    def progress(self, start: int) -> float:
        return start % self.horizon / self.horizon


@dataclass(frozen=True)
class Generation:
    """A run of trial numbers that depend on earlier trials only, and so can run at once."""

    kind: str
    start: int
    size: int

    @property
    def stop(self) -> int:
        return self.start + self.size


class Swarm(ABC):
    """A population in the unit cube, begun from the first generation's points and costs."""

    def __init__(
        self, settings: Settings, points: Array, costs: Array, origin: Array, maximize: bool
    ) -> None:
        self.settings, self.origin, self.maximize = settings, origin, maximize
        self.points, self.costs = points.copy(), costs.copy()
        self.elite: Array = points[costs.argmin()]
        self._elite_cost = costs.min()

    @staticmethod
    @abstractmethod
    def schedule(settings: Settings) -> Iterator[Generation]:
        """Every generation after the first, without end."""

    @abstractmethod
    def propose(self, generation: Generation, rng: np.random.Generator, draws: int) -> Array:
        """Independent draws of the generation's moves, shaped (draws, trials, coordinates)."""

    @abstractmethod
    def _settle(self, generation: Generation, points: Array, costs: Array) -> None:
        """Updates the population with what the generation tried."""

    def absorb(self, generation: Generation, points: Array, costs: Array) -> None:
        if costs.min() < self._elite_cost:
            self.elite, self._elite_cost = points[costs.argmin()], costs.min()
        self._settle(generation, points, costs)

    def _keep_best(self, points: Array, costs: Array) -> Indices:
        """Keeps the best of the population and the newcomers, and says which of both they were."""
        costs = np.concatenate([self.costs, costs])
        kept = ranking(costs)[: self.settings.size]
        self.points, self.costs = np.concatenate([self.points, points])[kept], costs[kept]
        return kept


def ranking(costs: Array) -> Indices:
    """Indices from best to worst, the earlier first among equals."""
    return np.argsort(costs, kind="stable")


def merit(costs: Array) -> Array:
    """Ranks from 1 for the best down towards 0, which no offset or unit of the score changes."""
    return 1 - ranking(costs).argsort() / len(costs)
