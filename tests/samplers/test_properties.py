import numpy as np
import optuna
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from optuna.distributions import CategoricalDistribution, FloatDistribution, IntDistribution
from scipy.optimize import approx_fprime

from hearthwatch_tuner.samplers.space import Space
from hearthwatch_tuner.samplers.surrogate import Surrogate

lows, counts, widths = st.integers(-1000, 1000), st.integers(1, 50), st.floats(1e-3, 1e6)
distributions = st.one_of(
    st.builds(lambda low, width: FloatDistribution(low, low + width), lows, widths),
    st.builds(lambda low, by: FloatDistribution(low, low * (1 + by), log=True), widths, widths),
    st.builds(lambda low, n: FloatDistribution(low / 10, (low + n) / 10, step=0.1), lows, counts),
    st.builds(lambda low, n, by: IntDistribution(low, low + n * by, step=by), lows, counts, counts),
    st.builds(lambda low, n: IntDistribution(low, low + n, log=True), counts, counts),
    st.builds(lambda n: CategoricalDistribution(["a", None, 2.5, True][:n]), st.integers(2, 4)),
)
spaces = st.dictionaries(st.text(max_size=3), distributions, min_size=1, max_size=4)
seeds = st.integers(0, 2**64)


def allowed(params, space):
    return all(d._contains(d.to_internal_repr(params[name])) for name, d in space.items())


@given(spaces, seeds)
def test_any_point_stands_for_allowed_values_that_encode_back_to_it(distributions, seed):
    space, rng = Space(distributions), np.random.default_rng(seed)
    point = space.snap(rng.uniform(-0.5, 1.5, space.width))
    params = space.decode(point)
    assert allowed(params, distributions)
    assert space.encode([params], rng)[0] == pytest.approx(point, abs=1e-6)


def test_the_ends_of_a_stepped_range_are_as_likely_as_the_rest():
    space = Space({"n": IntDistribution(2, 8, step=2)})
    values = [space.decode(np.array([(cell + 0.5) / 12]))["n"] for cell in range(12)]
    assert values == [2, 2, 2, 4, 4, 4, 6, 6, 6, 8, 8, 8]


@pytest.mark.filterwarnings("error::RuntimeWarning")
@settings(max_examples=25)
@given(
    space=spaces,
    scores=st.lists(st.floats(), min_size=24, max_size=24),
    options=st.fixed_dictionaries(
        {
            "seed": seeds,
            "population_size": st.integers(4, 7),
            "n_trials": st.none() | st.integers(1, 30),
            "published": st.booleans(),
        }
    ),
    direction=st.sampled_from(["minimize", "maximize"]),
)
def test_any_scores_lead_to_allowed_values(sampler, space, scores, options, direction):
    study = optuna.create_study(sampler=sampler(**options), direction=direction)
    for score in scores:
        trial = study.ask(space)
        assert allowed(trial.params, space)
        if trial.number >= options["population_size"]:  # Optuna would hide a bad move by redrawing.
            assert trial.relative_params == trial.params
        if not np.isnan(score):
            study.tell(trial, score)


@settings(max_examples=10)
@given(seeds)
def test_the_surrogates_gradient_is_that_of_its_misfit(seed):
    rng = np.random.default_rng(seed)
    misfit, logs = Surrogate(rng.random((12, 3)), rng.random(12))._misfit, rng.uniform(-2, 1, 4)
    assert misfit(logs)[1] == pytest.approx(approx_fprime(logs, lambda x: misfit(x)[0]), abs=1e-3)


def test_the_surrogate_sees_past_parameters_that_do_not_matter():
    known, unknown = np.random.default_rng(0).random((2, 30, 8))
    guesses, _ = Surrogate(known, (known[:, 0] - 0.3) ** 2).predict(unknown)
    assert np.corrcoef(guesses, (unknown[:, 0] - 0.3) ** 2)[0, 1] > 0.9
