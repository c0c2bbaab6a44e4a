"""Kůdela's test: an error over ten times lower for an optimum in one place means a pull to it."""

from statistics import geometric_mean

import numpy as np
import pytest

from hearthwatch.samplers import PigeonSampler, SeaHorseSampler

ELSEWHERE = np.array([3.1, -2.4, 1.7, -3.6])


def sphere(optimum, offset=0):
    def objective(trial):
        x = [trial.suggest_float(f"x{axis}", offset - 5, offset + 5) for axis in range(4)]
        return ((np.array(x) - offset - optimum) ** 2).sum()

    return objective


@pytest.fixture
def typical_error(search):
    def measure(sampler, objective, **options):
        studies = (search(sampler(seed=seed, **options), objective, 64) for seed in range(8))
        return geometric_mean(study.best_value for study in studies)

    return measure


@pytest.mark.parametrize("screen", [True, False])
def test_the_centre_is_not_favoured(sampler, screen, typical_error):
    centred, shifted = (typical_error(sampler, sphere(o), screen=screen) for o in (0, ELSEWHERE))
    assert shifted < 10 * centred


def test_where_zero_lies_changes_nothing(sampler, search):
    near, far = (search(sampler(seed=0), sphere(ELSEWHERE, by), 32) for by in (0, 100))
    assert [t.value for t in far.trials] == pytest.approx([t.value for t in near.trials])


@pytest.mark.parametrize("published", [SeaHorseSampler, PigeonSampler])
def test_the_published_rules_drift_to_zero(published, typical_error):
    options = {"published": True, "n_trials": 64}
    at_zero, shifted = (typical_error(published, sphere(o), **options) for o in (0, ELSEWHERE))
    assert shifted > 10 * at_zero
