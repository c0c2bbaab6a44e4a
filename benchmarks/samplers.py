"""The swarm samplers beside TPE, random search and mealpy's SHO, at equal evaluations.

Prints each searcher's median error on each problem. mealpy pins an old NumPy, so give it an
environment of its own and name that interpreter with --mealpy.
"""

import argparse
import json
import subprocess
import time
from dataclasses import dataclass
from pathlib import Path

import numpy as np

SWARMS = {"sho": "SeaHorseSampler", "pio": "PigeonSampler", "ogso": "GlowwormSampler"}
VARIANTS = {"": {}, "unscreened": {"screen": False}, "published": {"published": True}}
MEALPY_POPULATIONS = (6, 10, 20)


def sphere(z):
    return z @ z


def rosenbrock(z):
    z = z + 1
    return (100 * (z[1:] - z[:-1] ** 2) ** 2 + (1 - z[:-1]) ** 2).sum()


def rastrigin(z):
    return (z**2 + 10 - 10 * np.cos(2 * np.pi * z)).sum()


def ackley(z):
    bowl = 20 * np.exp(-0.2 * np.sqrt((z**2).mean()))
    return 20 + np.e - bowl - np.exp(np.cos(2 * np.pi * z).mean())


# Each is 0 at z = 0, and is searched this far either side of the origin.
FUNCTIONS = {sphere: 5.12, rosenbrock: 5.0, rastrigin: 5.12, ackley: 32.768}
FUNCTIONS = {function.__name__: (function, bound) for function, bound in FUNCTIONS.items()}


@dataclass
class Problem:
    """A function whose optimum, and rotation if it has one, are drawn anew for each seed."""

    name: str
    form: str
    dimensions: int
    seed: int

    def __post_init__(self):
        self.function, self.bound = FUNCTIONS[self.name]
        self.rng = np.random.default_rng([self.seed, *self.name.encode()])
        self.optimum = self.rng.uniform(-0.8, 0.8, self.dimensions) * self.bound
        self.rotation = np.eye(self.dimensions)
        if self.form == "centred":
            self.optimum *= 0
        if self.form == "rotated":
            self.rotation = np.linalg.qr(self.rng.standard_normal(self.rotation.shape))[0]

    def error(self, x):
        return float(self.function(self.rotation @ (np.asarray(x) - self.optimum)))

    def objective(self, trial):
        suggest = self._mixed if self.form == "mixed" else self._float
        error = self.error([suggest(trial, axis) for axis in range(self.dimensions)])
        trial.set_user_attr("error", error)
        return error * (np.exp(0.2 * self.rng.standard_normal()) if self.form == "noisy" else 1)

    def _float(self, trial, axis):
        return trial.suggest_float(f"x{axis}", -self.bound, self.bound)

    def _mixed(self, trial, axis):
        """A float, a log float, an integer and a category in turn. Each can reach the optimum."""
        name, best, step = f"x{axis}", self.optimum[axis], self.bound / 8
        if axis % 4 == 1:
            return self.bound * (np.log10(trial.suggest_float(name, 1e-5, 1e-1, log=True)) + 3) / 2
        if axis % 4 == 2:
            return best + step * (trial.suggest_int(name, -8, 8) - round(best / step))
        if axis % 4 == 3:
            offsets = np.random.default_rng([self.seed, axis]).permutation([0, 1, -2, 3, -4])
            return best + step * offsets["abcde".index(trial.suggest_categorical(name, [*"abcde"]))]
        return self._float(trial, axis)


def motionless(**options):
    """The control: all that the samplers share, around a swarm whose rule never moves it."""
    from hearthwatch_tuner.samplers import SeaHorseSampler

    class Still(SeaHorseSampler.swarm):
        def propose(self, generation, rng, draws):
            return np.array([self.points] * draws)

    return type("StillSampler", (SeaHorseSampler,), {"swarm": Still})(**options)


def search_with_optuna(searcher, problem, trials):
    import optuna

    from hearthwatch import samplers

    optuna.logging.set_verbosity(optuna.logging.WARNING)
    name, _, variant = searcher.partition("-")
    peers = {"tpe": optuna.samplers.TPESampler, "random": optuna.samplers.RandomSampler}
    make = {**peers, "motionless": motionless}.get(name) or getattr(samplers, SWARMS[name])
    budget = {"n_trials": trials} if variant == "published" else {}
    study = optuna.create_study(sampler=make(seed=problem.seed, **VARIANTS[variant], **budget))
    study.optimize(problem.objective, n_trials=trials)
    return study.best_trial.user_attrs["error"]


def search_with_mealpy(problem, trials, population):
    from mealpy import FloatVar, SeaHO

    errors = []

    def objective(x):
        errors.append(problem.error(x))
        return errors[-1]

    upper = np.full(problem.dimensions, problem.bound)
    task = {"obj_func": objective, "bounds": FloatVar(-upper, upper), "log_to": None}
    epochs = -(-(trials - population) // (population * 3 // 2))
    SeaHO.OriginalSeaHO(epoch=epochs, pop_size=population).solve(task, seed=problem.seed)
    assert len(errors) >= trials
    return min(errors[:trials])


def median_error(searcher, name, form, dimensions, trials, first_seed, seeds):
    problems = [Problem(name, form, dimensions, first_seed + index) for index in range(seeds)]
    if searcher == "mealpy":  # It gets whichever population suits it best on this problem.
        runs = [[search_with_mealpy(p, trials, n) for p in problems] for n in MEALPY_POPULATIONS]
        return np.median(runs, axis=1).min()
    return np.median([search_with_optuna(searcher, problem, trials) for problem in problems])


def measure(searcher, case, mealpy):
    """The median errors, and the CPU milliseconds that a trial took."""
    if searcher == "mealpy":
        call = f"[float(median_error('mealpy', name, *{case})) for name in FUNCTIONS]"
        command = [mealpy, "-c", f"from samplers import *; print({call})"]
        return json.loads(subprocess.check_output(command, cwd=Path(__file__).parent)), None
    start = time.process_time()
    errors = [median_error(searcher, name, *case) for name in FUNCTIONS]
    *_, trials, _, seeds = case
    return errors, (time.process_time() - start) * 1000 / (len(FUNCTIONS) * trials * seeds)


def main():
    ours = [f"{name}-{variant}".strip("-") for variant in VARIANTS for name in SWARMS]
    everyone = [*ours, "motionless", "tpe", "random"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--searchers", nargs="*", choices=everyone, default=everyone)
    parser.add_argument("--mealpy", metavar="PYTHON", type=Path, help="adds mealpy's SHO")
    forms = ["shifted", "centred", "rotated", "mixed", "noisy"]
    parser.add_argument("--form", choices=forms, default="shifted")
    parser.add_argument("--dimensions", type=int, default=6)
    parser.add_argument("--trials", type=int, default=120)
    parser.add_argument("--first-seed", type=int, default=0)
    parser.add_argument("--seeds", type=int, default=20)
    options = parser.parse_args()
    if options.mealpy and options.form in ("mixed", "noisy"):
        parser.error("mealpy is run on the shifted, centred and rotated forms only")
    case = (options.form, options.dimensions, options.trials, options.first_seed, options.seeds)
    print("| Searcher |", " | ".join(FUNCTIONS), "| CPU ms a trial |")
    print("|---" * (len(FUNCTIONS) + 2) + "|")
    for searcher in options.searchers + ["mealpy"] * bool(options.mealpy):
        errors, cost = measure(searcher, case, options.mealpy and options.mealpy.absolute())
        cells = [searcher, *(f"{error:.3g}" for error in errors), f"{cost:.1f}" if cost else ""]
        print("|", " | ".join(cells), "|", flush=True)


if __name__ == "__main__":
    main()
