import optuna
import pytest

from hearthwatch.samplers import GlowwormSampler, PigeonSampler, SeaHorseSampler

optuna.logging.set_verbosity(optuna.logging.ERROR)


@pytest.fixture(params=[SeaHorseSampler, PigeonSampler, GlowwormSampler], scope="session")
def sampler(request):
    return request.param


@pytest.fixture(scope="session")
def search():
    def run(sampler, objective, trials, **options):
        study = optuna.create_study(sampler=sampler, **options)
        study.optimize(objective, n_trials=trials, catch=MemoryError)
        return study

    return run
