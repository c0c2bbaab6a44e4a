"""What all three samplers promise."""

import math
import pickle
import statistics
import subprocess
import sys
from functools import partial

import optuna
import pytest
from optuna.distributions import CategoricalDistribution, FloatDistribution, IntDistribution
from optuna.trial import TrialState, create_trial

SPACE = {
    "x": FloatDistribution(-5, 5),
    "rate": FloatDistribution(1e-5, 1e-1, log=True),
    "dropout": FloatDistribution(0, 0.5, step=0.1),
    "units": IntDistribution(1, 256, log=True),
    "kind": CategoricalDistribution(["a", None, 3]),
    "fixed": IntDistribution(2, 2),
}


def error(params):
    return (
        (params["x"] - 2) ** 2
        + (math.log10(params["rate"]) + 2) ** 2
        + (params["dropout"] - 0.3) ** 2
        + math.log10(params["units"] / 40) ** 2
        + (params["kind"] is not None)
    )


def mixed(trial):
    trial.suggest_float("x", -5, 5)
    trial.suggest_float("rate", 1e-5, 1e-1, log=True)
    trial.suggest_float("dropout", 0, 0.5, step=0.1)
    trial.suggest_int("units", 1, 256, log=True)
    trial.suggest_categorical("kind", ["a", None, 3])
    trial.suggest_int("fixed", 2, 2)
    return error(trial.params)


def bowl(trial):
    return (trial.suggest_float("x", -5, 5) - 2) ** 2 + (trial.suggest_float("y", -5, 5) + 3) ** 2


def crash():
    raise MemoryError


def prune():
    raise optuna.TrialPruned


MISHAPS = [crash, prune, lambda: math.nan, lambda: math.inf, lambda: -math.inf, lambda: 1e308]


def unreliable(trial):
    value = mixed(trial)
    return MISHAPS[trial.number // 3 % len(MISHAPS)]() if trial.number % 3 == 0 else value


def proposals(study):
    return [trial.params for trial in study.trials]


def rebuilt(study, sampler):
    copy = optuna.create_study(sampler=sampler)
    copy.add_trials(
        create_trial(params=t.params, distributions=t.distributions, value=t.value, state=t.state)
        for t in study.trials
    )
    return copy


@pytest.fixture(params=[{}, {"screen": False}, {"published": True}], ids=str)
def variant(request, sampler):
    return partial(sampler, **request.param)


def test_finds_the_best_of_a_mixed_space(sampler, search):
    study = search(sampler(seed=0), mixed, 120)
    assert study.best_value < 0.02
    assert study.best_params["kind"] is None


def test_maximising_mirrors_minimising(sampler, search):
    high = search(sampler(seed=0), lambda trial: -mixed(trial), 40, direction="maximize")
    assert proposals(high) == proposals(search(sampler(seed=0), mixed, 40))


def test_the_seed_decides_the_search(variant, search):
    first, again, *others = (
        proposals(search(variant(seed=seed), mixed, 20)) for seed in (1, 1, 2, None, None)
    )
    assert first == again
    assert len({str(run) for run in (first, *others)}) == 4


def test_resumes_from_storage_in_mid_generation(variant, search, tmp_path):
    stored = {"storage": f"sqlite:///{tmp_path}/s.db", "study_name": "s", "load_if_exists": True}
    make = partial(variant, seed=3, population_size=4)
    search(make(), unreliable, 7, **stored)
    resumed = search(make(), unreliable, 7, **stored)
    assert proposals(resumed) == proposals(search(make(), unreliable, 14))


def test_a_generation_asked_at_once_matches_one_trial_at_a_time(sampler, search):
    study = optuna.create_study()
    for _ in range(5):
        study = rebuilt(study, sampler(seed=4, population_size=5))
        for trial in reversed([study.ask(SPACE) for _ in range(study.sampler.population_size)]):
            study.tell(trial, error(trial.params))
    assert proposals(study) == proposals(search(sampler(seed=4, population_size=5), mixed, 25))


def test_a_late_result_is_used_as_soon_as_it_arrives(sampler):
    study = optuna.create_study(sampler=sampler(seed=0, population_size=4))
    late = study.ask(SPACE)
    study.optimize(mixed, n_trials=12)
    ignorant = rebuilt(study, sampler(seed=0, population_size=4))
    study.tell(late, -10)
    informed = rebuilt(study, sampler(seed=0, population_size=4))
    assert study.ask(SPACE).params == informed.ask(SPACE).params != ignorant.ask(SPACE).params


def test_asking_far_ahead_of_any_result_repeats_nothing(sampler):
    study = optuna.create_study(sampler=sampler(seed=0))
    assert len({str(study.ask(SPACE).params) for _ in range(40)}) == 40


@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize("mishap", [*MISHAPS, lambda: 0.0])
def test_goes_on_when_no_trial_has_a_useful_score(variant, mishap, search):
    study = search(variant(seed=0, n_trials=24), lambda trial: (mixed(trial), mishap())[1], 36)
    assert all(trial.params.keys() == SPACE.keys() for trial in study.trials)


@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize("mishap", MISHAPS)
def test_leaves_a_region_that_gives_no_score(sampler, mishap, search):
    def objective(trial):
        value = bowl(trial)
        return mishap() if trial.params["x"] < 0 else value

    late = search(sampler(seed=0), objective, 80).trials[40:]
    assert sum(trial.params["x"] < 0 for trial in late) < 10
    assert min(trial.value for trial in late if trial.params["x"] >= 0) < 0.2


def test_a_pruned_trials_flattering_score_does_not_lead(sampler, search):
    def objective(trial):
        value = bowl(trial)
        if trial.params["x"] < 0:
            trial.report(-100, step=0)
            prune()
        return value

    assert search(sampler(seed=0), objective, 80).best_value < 0.2


def test_builds_on_an_enqueued_trial(sampler):
    good = {f"x{axis}": 0.9 for axis in range(10)}
    study = optuna.create_study(sampler=sampler(seed=0))
    study.enqueue_trial(good)
    study.optimize(lambda t: sum((t.suggest_float(n, 0, 1) - 0.9) ** 2 for n in good), n_trials=40)
    assert study.trials[0].params == good
    assert statistics.median(trial.value for trial in study.trials[-8:]) < 0.4  # Random: 2.4.


@pytest.mark.filterwarnings("ignore:Fixed parameter")
def test_an_enqueued_trial_may_lie_outside_the_range(variant):
    study = optuna.create_study(sampler=variant(seed=0))
    study.enqueue_trial({"x": 50})
    study.optimize(lambda trial: -bowl(trial), n_trials=24)
    assert all(-5 <= trial.params["x"] <= 5 for trial in study.trials[1:])


def test_tunes_a_conditional_parameter(sampler, search):
    def objective(trial):
        if trial.suggest_categorical("model", ["flat", "bowl"]) == "flat":
            return 30 + trial.suggest_float("z", 0, 1)
        return bowl(trial)

    assert search(sampler(seed=0), objective, 80).best_value < 0.01


def test_respects_a_range_that_depends_on_another_parameter(variant, search):
    def objective(trial):
        return -trial.suggest_int("part", 0, trial.suggest_int("whole", 0, 9))

    assert all(p["part"] <= p["whole"] for p in proposals(search(variant(seed=0), objective, 40)))


def test_repeats_no_setting_until_a_small_space_is_used_up(sampler, search):
    def objective(trial):
        return trial.suggest_int("n", 1, 12) + trial.suggest_categorical("m", [0, 5, 9])

    tried = [str(params) for params in proposals(search(sampler(seed=0), objective, 48))]
    assert len(set(tried[:36])) == 36


def test_keeps_improving_past_its_budget(sampler, search):
    values = [trial.value for trial in search(sampler(seed=0, n_trials=20), bowl, 100).trials]
    assert min(values) < min(values[:20]) / 100


def test_works_in_threads_under_hyperband(sampler):
    def objective(trial):
        value = bowl(trial)
        for step in range(9):
            trial.report(value + 1 / (step + 1), step)
            if trial.should_prune():
                prune()
        return value

    pruner = optuna.pruners.HyperbandPruner(max_resource=9)
    study = optuna.create_study(sampler=sampler(seed=0), pruner=pruner)
    study.optimize(objective, n_trials=60, n_jobs=3)
    assert {trial.state for trial in study.trials} == {TrialState.COMPLETE, TrialState.PRUNED}


def test_a_pickled_study_goes_on_alike(sampler, search):
    study = search(sampler(), mixed, 10)
    assert pickle.loads(pickle.dumps(study)).ask(SPACE).params == study.ask(SPACE).params


@pytest.mark.parametrize(
    "option",
    [{"population_size": size} for size in (3, 257, 4.5)] + [{"n_trials": 0}, {"seed": -1}],
    ids=str,
)
def test_refuses_a_bad_option_by_name(sampler, option):
    with pytest.raises(ValueError, match=next(iter(option))):
        sampler(**option)


def test_refuses_several_objectives(sampler, search):
    with pytest.raises(ValueError, match="one objective"):
        search(sampler(), lambda trial: (bowl(trial), 1), 1, directions=["minimize"] * 2)


def test_refuses_a_space_too_wide_to_model(sampler, search):
    with pytest.raises(ValueError, match="at most 1024"):
        search(sampler(), lambda trial: trial.suggest_categorical("c", range(1025)), 1)


def test_the_first_generation_covers_every_part_of_each_range(sampler, search):
    def objective(trial):
        return trial.suggest_int("n", 0, 7) + trial.suggest_categorical("c", range(8))

    first = proposals(search(sampler(seed=0, population_size=8), objective, 8))
    assert {p["n"] for p in first} == {p["c"] for p in first} == set(range(8))


def test_imports_stay_light():
    code = """if True:
        import sys, hearthwatch
        assert "optuna" not in sys.modules
        import hearthwatch.samplers
        assert "torch" not in sys.modules
    """
    subprocess.run([sys.executable, "-c", code], check=True)
