"""The Optuna side of a swarm: replay the study, and hand each trial its generation's move."""

import secrets
from typing import Any, ClassVar

import numpy as np
from optuna import Study
from optuna.distributions import BaseDistribution
from optuna.samplers import BaseSampler
from optuna.study import StudyDirection
from optuna.trial import FrozenTrial

from hearthwatch_tuner.samplers import refinement
from hearthwatch_tuner.samplers.history import History, read_history
from hearthwatch_tuner.samplers.space import Array, Space
from hearthwatch_tuner.samplers.swarm import Generation, Settings, Swarm

POPULATION_SIZES = range(4, 257)
ASSUMED_GENERATIONS = 15  # What a schedule spans when the budget is not given.


class PopulationSampler(BaseSampler):
    """A swarm search whose proposals follow from the seed and the earlier generations alone.

    Args:
        seed: Makes the search repeatable. Give the same one to resume a stored study.
        population_size: The trials in a generation, which can run in parallel.
        n_trials: The budget that the schedule is spread over. It stops nothing.
        published: Follows the paper's rule, with its faults and none of the refinements.
        screen: Lets a surrogate model choose among draws of each move.
    """

    swarm: ClassVar[type[Swarm]]

    def __init__(
        self,
        *,
        seed: int | None = None,
        population_size: int = 8,
        n_trials: int | None = None,
        published: bool = False,
        screen: bool = True,
    ) -> None:
        if population_size not in POPULATION_SIZES:
            least, most = POPULATION_SIZES[0], POPULATION_SIZES[-1]
            raise ValueError(f"population_size must be a whole number from {least} to {most}.")
        if n_trials is not None and n_trials < 1:
            raise ValueError("n_trials must be at least 1.")
        if seed is not None and seed < 0:
            raise ValueError("seed must not be negative.")
        self._settings = Settings(
            seed=secrets.randbits(64) if seed is None else seed,
            size=int(population_size),
            horizon=n_trials or ASSUMED_GENERATIONS * population_size,
            published=published,
        )
        self._screen = screen
        # The latest generation's moves and all that they follow from, to plan each only once.
        self._planned: tuple[object, Array] = (None, np.empty(0))

    @property
    def population_size(self) -> int:
        return self._settings.size

    def infer_relative_search_space(
        self, study: Study, trial: FrozenTrial
    ) -> dict[str, BaseDistribution]:
        """Every parameter of the earlier generations, conditional ones too, at its latest range."""
        if len(study.directions) > 1:
            raise ValueError(f"{type(self).__name__} searches one objective only.")
        found: dict[str, BaseDistribution] = {}
        for earlier in _trials_before(study, self._generations(trial.number)[-1].start):
            found.update(earlier.distributions)
        return {name: found[name] for name in sorted(found) if not found[name].single()}

    def sample_relative(
        self, study: Study, trial: FrozenTrial, search_space: dict[str, BaseDistribution]
    ) -> dict[str, Any]:
        if not search_space:
            return {}
        generations = self._generations(trial.number)
        start, space = generations[-1].start, Space(search_space)
        maximize = study.direction == StudyDirection.MAXIMIZE
        rng = self._settings.rng("gaps")
        history = read_history(_trials_before(study, start), start, space, maximize, rng)
        inputs = (search_space, maximize, history.fingerprint())
        known, moves = self._planned
        if known != inputs:
            moves = self._plan(generations, history, space, maximize)
            self._planned = (inputs, moves)
        return space.decode(moves[trial.number - start])

    def sample_independent(
        self,
        study: Study,
        trial: FrozenTrial,
        param_name: str,
        param_distribution: BaseDistribution,
    ) -> Any:
        """A parameter that no earlier generation had. By default, from a Latin hypercube."""
        size, space = self.population_size, Space({param_name: param_distribution})
        block, member = divmod(trial.number, size)
        rng = self._settings.rng(f"first {param_name}", block)
        shares = rng.random(size)
        if not self._settings.published:
            shares = (rng.permutation(size) + shares) / size
        point = shares[member : member + 1]
        if space.width > 1:  # The categories divide the range between them.
            point = np.eye(space.width)[int(shares[member] * space.width)]
        return space.decode(point)[param_name]

    def _generations(self, number: int) -> list[Generation]:
        """The generations up to the one that holds this trial."""
        generations = [Generation("first", 0, self.population_size)]
        schedule = self.swarm.schedule(self._settings)
        while generations[-1].stop <= number:
            generations.append(next(schedule))
        return generations

    def _plan(
        self, generations: list[Generation], history: History, space: Space, maximize: bool
    ) -> Array:
        first, *past, current = generations
        points, costs, settings = history.points, history.costs, self._settings
        swarm = self.swarm(
            settings, points[: first.stop], costs[: first.stop], space.origin, maximize
        )
        for generation in past:
            rows = slice(generation.start, generation.stop)
            swarm.absorb(generation, points[rows], costs[rows])
        rng = settings.rng("moves", current.start)
        if settings.published:
            return space.snap(swarm.propose(current, rng, 1)[0])
        moves = swarm.propose(current, rng, refinement.DRAWS)
        return refinement.refine(moves, history, space, rng, self._screen)


def _trials_before(study: Study, number: int) -> list[FrozenTrial]:
    return [trial for trial in study.get_trials(deepcopy=False) if trial.number < number]
