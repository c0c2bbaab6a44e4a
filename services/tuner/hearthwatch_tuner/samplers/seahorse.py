"""The Sea-Horse Optimizer (Zhao, Zhang, Ma and Wang): move, hunt, then breed."""

import math
from collections.abc import Iterator

import numpy as np

from hearthwatch_tuner.samplers.population import PopulationSampler
from hearthwatch_tuner.samplers.space import Array
from hearthwatch_tuner.samplers.swarm import Generation, Settings, Swarm, ranking

SPIRAL = 0.05  # The paper's u and v.
DRIFT = 0.05  # Its l.
CATCH_RATE = 0.9
LEVY_SCALE = 0.01
LEVY_INDEX = 1.5
LEVY_SIGMA = (
    math.gamma(1 + LEVY_INDEX)
    * math.sin(math.pi * LEVY_INDEX / 2)
    / (math.gamma((1 + LEVY_INDEX) / 2) * LEVY_INDEX * 2 ** ((LEVY_INDEX - 1) / 2))
) ** (1 / LEVY_INDEX)


def _either(chance: float, first: Array, second: Array, rng: np.random.Generator) -> Array:
    """For each sea horse, its row of `first` with this chance, and otherwise of `second`."""
    return np.asarray(np.where(rng.random((*first.shape[:-1], 1)) < chance, first, second))


def move(horses: Array, elite: Array, rng: np.random.Generator) -> Array:
    """Half spiral after the elite in Lévy steps, and half drift with the waves."""
    shape = horses.shape
    angle = 2 * np.pi * rng.random(shape)
    helix = (SPIRAL * np.exp(angle * SPIRAL)) ** 3 * np.cos(angle) * np.sin(angle) * angle
    a, b, beta = rng.standard_normal((3, *shape))
    levy = LEVY_SCALE * LEVY_SIGMA * a / np.abs(b) ** (1 / LEVY_INDEX)
    spiral = levy * ((elite - horses) * helix + elite)
    drift = rng.random(shape) * DRIFT * beta * (horses - beta * elite)
    return horses + _either(0.5, spiral, drift, rng)


def hunt(horses: Array, elite: Array, progress: float, rng: np.random.Generator) -> Array:
    alpha = (1 - progress) ** (2 * progress)
    r = rng.random(horses.shape)
    caught = alpha * (elite - r * horses) + (1 - alpha) * elite
    missed = (1 - alpha) * (horses - r * elite) + alpha * horses
    return _either(CATCH_RATE, caught, missed, rng)


class Herd(Swarm):
    @staticmethod
    def schedule(settings: Settings) -> Iterator[Generation]:
        start = size = settings.size
        stages = [("hunt", size), ("breed", size // 2)] if settings.published else [("both", size)]
        while True:
            for kind, trials in stages:
                yield Generation(kind, start, trials)
                start += trials

    def propose(self, generation: Generation, rng: np.random.Generator, draws: int) -> Array:
        size = generation.size
        children = {"hunt": 0, "breed": size, "both": size // 3}[generation.kind]
        herd = self.points[ranking(self.costs)]
        hunters = self._hunters(herd, (draws, size - children), generation.start, rng)
        fathers, mothers = herd[:children], herd[len(herd) // 2 :][:children]
        share = rng.random((draws, children, 1))
        return np.concatenate([hunters, share * fathers + (1 - share) * mothers], axis=1)

    def _hunters(
        self, herd: Array, shape: tuple[int, int], start: int, rng: np.random.Generator
    ) -> Array:
        # The rules multiply positions, so they pull towards whatever those are measured from. The
        # paper measures from zero. Measuring from another sea horse favours no place.
        if self.settings.published:
            origin = np.broadcast_to(self.origin, (*shape, herd.shape[1]))
        else:
            origin = herd[(np.arange(shape[1]) + rng.integers(1, len(herd), shape)) % len(herd)]
        elite = self.elite - origin
        moved = move(herd[: shape[1]] - origin, elite, rng).clip(-origin, 1 - origin)
        return origin + hunt(moved, elite, self.settings.progress(start), rng)

    def _settle(self, generation: Generation, points: Array, costs: Array) -> None:
        if generation.kind == "hunt":
            self.points, self.costs = points, costs
        else:
            self._keep_best(points, costs)


class SeaHorseSampler(PopulationSampler):
    """The Sea-Horse Optimizer. `PopulationSampler` describes the arguments."""

    swarm = Herd
