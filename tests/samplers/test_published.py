"""A step of each paper's rule, worked on paper with every random number fixed."""

from itertools import islice

import numpy as np
import pytest
from pytest import approx

from hearthwatch_tuner.samplers.glowworm import Glow
from hearthwatch_tuner.samplers.pigeon import Flock
from hearthwatch_tuner.samplers.seahorse import Herd
from hearthwatch_tuner.samplers.swarm import Generation, Settings

SETTINGS = Settings(seed=0, size=4, horizon=40, published=True)


class Fixed:
    def __init__(self, uniform, normal=0.0):
        self.random = lambda shape: np.full(shape, uniform)
        self.standard_normal = lambda shape: np.full(shape, normal)


def column(*values):
    return np.array(values, float)[:, None]


def swarm(kind, scores=(1, 3, 5, 7), maximize=False, zero=0.0):
    costs = np.array(scores, float) * (-1 if maximize else 1)
    return kind(SETTINGS, column(0.4, 0.8, 0.2, 0.6), costs, np.array([zero]), maximize)


def step(swarm, kind, rng, start=4, size=4):
    return swarm.propose(Generation(kind, start, size), rng, 1)[0, :, 0]


def settle(swarm, kind, points, costs):
    swarm.absorb(Generation(kind, 4, len(points)), column(*points), np.array(costs, float))


@pytest.mark.parametrize(
    ("uniform", "normal", "expected"),
    [
        # Spiral: angle pi/4, radius 0.052003, xyz = 5.5225e-5, Levy = 0.006966 * 8 / 4 = 0.013931,
        # so X' = 0.8 + 0.013931 * (0.4 - 0.4 xyz) = 0.805572, and X'' = 0.4 - 0.5 * X' / 8.
        (0.125, 8, 0.3496517),
        # Drift: X' = 0.8 + 0.6 * 0.05 * 3 * (0.8 - 3 * 0.4) = 0.764, X'' = 0.4 - 0.5 * 0.6 * X'.
        (0.6, 3, 0.1708),
        # Drift and miss: X' = 0.8 + 0.95 * 0.05 * 0.4 = 0.819, X'' = X' - 0.5 * 0.95 * 0.4.
        (0.95, 1, 0.629),
    ],
)
def test_a_sea_horse_moves_and_hunts(uniform, normal, expected):
    halfway = step(swarm(Herd), "hunt", Fixed(uniform, normal), start=20)  # Alpha is 0.5.
    assert halfway[1] == approx(expected, abs=1e-7)


def test_sea_horses_pair_by_rank_and_the_best_survive():
    herd = swarm(Herd)
    settle(herd, "hunt", [0.1, 0.3, 0.5, 0.9], [9, 8, 6, 2])
    assert step(herd, "breed", Fixed(0.25), size=2) == approx([0.45, 0.2])
    settle(herd, "breed", [0.45, 0.2], [7, 10])
    assert herd.points == approx(column(0.9, 0.5, 0.45, 0.3))
    assert herd.elite == approx([0.4])


def test_pigeons_keep_some_velocity_and_turn_to_the_best():
    flock = swarm(Flock)
    assert step(flock, "compass", Fixed(0.5)) == approx([0.4, 0.6, 0.3, 0.5])
    settle(flock, "compass", [0.4, 0.6, 0.3, 0.5], [1, 2, 0, 2])
    # 0.6 - 0.2 * exp(-0.2 * 2) + 0.5 * (0.3 - 0.6)
    assert step(flock, "compass", Fixed(0.5), start=8)[1] == approx(0.315936)


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({}, [0.325, 0.525]),  # The centre is (0.4 / 1 + 0.8 / 3) / (2 * 4 / 3) = 0.25.
        ({"zero": 0.9}, [0.55, 0.75]),  # Halfway from the mean, 0.5, to zero.
        ({"maximize": True, "scores": (3, 1, 0, 0)}, [0.325, 0.525]),  # (3 * 0.4 + 0.8) / (2 * 4)
    ],
)
def test_the_better_half_of_the_pigeons_fly_to_the_centre(options, expected):
    assert step(swarm(Flock, **options), "landmark", Fixed(0.5), size=2) == approx(expected)


@pytest.mark.parametrize(("uniform", "last"), [(0.7, 0.63), (0.9, 0.57)])
def test_glowworms_step_towards_a_brighter_neighbour(uniform, last):
    # The last sees the others as brighter by 3.6, 2.4 and 1.2: chances of 1/2, 1/3 and 1/6.
    glow = swarm(Glow)
    assert step(glow, "glow", Fixed(uniform)) == approx([0.4, 0.77, 0.23, last])


def test_glowworms_update_their_luciferin_and_range():
    glow = swarm(Glow)
    glow.ranges[:] = 0.3
    assert step(glow, "glow", Fixed(0.5))[1] == 0.8  # The only brighter one is out of range.
    settle(glow, "glow", [0.4, 0.8, 0.23, 0.57], [1, 3, 9, 9])
    assert glow.luciferin == approx([2.4, 1.2, 0, -1.2])  # 0.6 * 5 - 0.6 * cost
    assert glow.ranges == approx([0.7, 0.7, 0.62, 0.54])  # 0.3 + 0.08 * (5 - neighbours)
    assert glow.points == approx(column(0.4, 0.8, 0.23, 0.57))


def test_glowworms_oppose_the_space_at_first_and_later_their_own_bounds():
    glow = swarm(Glow)
    assert step(glow, "mirror", None) == approx([0.6, 0.2, 0.8, 0.4])
    settle(glow, "mirror", [0.5, 0.1, 0.7, 0.3], [2, 9, 0, 9])
    assert step(glow, "jump", None) == approx([0.5, 0.8, 0.7, 0.4])  # From 0.7, 0.4, 0.5, 0.8.


def test_the_generations_have_the_papers_sizes():
    settings = Settings(seed=0, size=12, horizon=64, published=True)
    assert [g.size for g in islice(Herd.schedule(settings), 4)] == [12, 6, 12, 6]
    assert [g.size for g in islice(Flock.schedule(settings), 7)] == [12, 12, 12, 6, 3, 2, 2]
    kinds = [g.kind for g in islice(Glow.schedule(settings), 2000)]
    assert kinds[0] == "mirror"
    assert kinds.count("jump") / kinds.count("glow") == approx(0.3, abs=0.04)
