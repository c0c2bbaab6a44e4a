"""Splits stills so that pictures of one scene stay on one side."""

import random
from collections import Counter, defaultdict
from collections.abc import Sequence

import numpy as np
from scipy.sparse.csgraph import connected_components
from sklearn.neighbors import radius_neighbors_graph

from hearthwatch_media.frames import ImageFrame
from hearthwatch_tuner.datasets.model import Still
from hearthwatch_tuner.parallel import on_all_cores

_ALIKE = 0.93
"""The correlation of two thumbnails from which they are taken for one scene."""


def _outline(still: Still) -> np.ndarray:
    grey = ImageFrame(still.read(at_least=64)).grey((12, 12)).astype(np.float32).ravel()
    grey -= grey.mean()
    return grey / max(float(np.linalg.norm(grey)), 1e-6)


def scenes_of(stills: Sequence[Still]) -> list[str]:
    """As the data names them, or else by which pictures look alike."""
    unnamed = list({still.path: still for still in stills if not still.scene}.values())
    found = {}
    if unnamed:
        near = radius_neighbors_graph(on_all_cores(_outline, unnamed), np.sqrt(2 - 2 * _ALIKE))
        groups = connected_components(near, directed=False)[1]
        found = {still.path: f"alike {group}" for still, group in zip(unnamed, groups, strict=True)}
    return [still.scene or found[still.path] for still in stills]


def folds(scenes: Sequence[str], labels: Sequence[str], count: int, seed: int = 0) -> list[int]:
    """A fold for each item. Each scene goes, largest first, where its classes are rarest so far."""
    contents: dict[str, Counter[str]] = defaultdict(Counter)
    for scene, label in zip(scenes, labels, strict=True):
        contents[scene][label] += 1
    order = random.Random(seed).sample(list(contents), len(contents))
    held, place = [Counter[str]() for _ in range(count)], {}
    for scene in sorted(order, key=lambda scene: -contents[scene].total()):
        own = contents[scene]
        crowding = [sum(fold[label] * n for label, n in own.items()) for fold in held]
        place[scene] = crowding.index(min(crowding))
        held[place[scene]] += own
    return [place[scene] for scene in scenes]
