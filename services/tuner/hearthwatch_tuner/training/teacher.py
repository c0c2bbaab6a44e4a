"""A heavier model that says whether there is smoke in pictures where nobody boxed any.

Most flame pictures have no smoke labels. Left alone, the detector learns to see smoke above any
flame, and then a candle raises a smoke alarm.
"""

import random
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from pydantic import TypeAdapter
from sklearn.linear_model import LogisticRegression

from hearthwatch_core.geometry import Box, grown
from hearthwatch_media.frames import ImageFrame
from hearthwatch_nets.backbones import PatchFeatures
from hearthwatch_tuner.datasets.model import Still, Stills

_GRID = 12
_EXAMPLES = 600
"""Of pictures with smoke, and again of pictures without."""
_SURELY_NONE, _SURELY_SMOKE = 0.5, 0.97

Verdicts = dict[str, list[Box]]
"""By path: no box for "no smoke", or one. Pictures that the teacher is unsure of are left out."""


def with_smoke_filled_in(stills: Stills, backbone: str, cache: Path) -> Stills:
    adapter = TypeAdapter(Verdicts)
    if not cache.exists():
        cache.write_bytes(adapter.dump_json(_verdicts(stills.items, backbone)))
    verdicts = adapter.validate_json(cache.read_bytes())

    def filled(still: Still) -> Still:
        if (boxes := verdicts.get(str(still.path))) is None:
            return still
        added = tuple(("smoke", box) for box in boxes)
        return replace(still, boxes=still.boxes + added, labelled=still.labelled | {"smoke"})

    return Stills(stills.classes, [filled(still) for still in stills.items])


def _verdicts(items: Sequence[Still], backbone: str) -> Verdicts:
    unknown = [s for s in items if s.boxes and "smoke" not in s.labelled | s.shows]
    known = [still for still in items if "smoke" in still.labelled]
    groups = [[s for s in known if ("smoke" in s.shows) is smoky] for smoky in (True, False)]
    if not unknown or not all(groups):
        return {}
    network, rng = PatchFeatures(backbone, _GRID), random.Random(0)
    examples = [s for group in groups for s in rng.sample(group, min(_EXAMPLES, len(group)))]
    probe = _fit(examples, network)
    verdicts: Verdicts = {}
    for still, patches in zip(unknown, _features(unknown, network), strict=True):
        chances = probe.predict_proba(patches)[:, 1]
        score = np.sort(chances)[-6:].mean()
        if score < _SURELY_NONE:
            verdicts[str(still.path)] = []
        elif score > _SURELY_SMOKE:
            rows, columns = np.nonzero(chances.reshape(_GRID, _GRID) > 0.8)
            x0, y0, x1, y1 = columns.min(), rows.min(), columns.max() + 1, rows.max() + 1
            verdicts[str(still.path)] = [(x0 / _GRID, y0 / _GRID, x1 / _GRID, y1 / _GRID)]
    return verdicts


def _features(stills: Sequence[Still], network: PatchFeatures) -> Iterator[NDArray[np.float32]]:
    for start in range(0, len(stills), 16):
        batch = [ImageFrame(still.read()).rgb(network.size) for still in stills[start : start + 16]]
        yield from network(np.stack(batch))


def _fit(examples: Sequence[Still], network: PatchFeatures) -> LogisticRegression:
    """Learns from the middles of smoke boxes against patches well outside them, flames included."""
    rng, rows, labels = np.random.default_rng(0), [], []
    for still, patches in zip(examples, _features(examples, network), strict=True):
        smoke = [box for name, box in still.boxes if name == "smoke"]
        flames = _covered([box for name, box in still.boxes if name == "fire"], -0.15)
        outside = ~_covered(smoke, 0.15)
        for mask, label in ((_covered(smoke, -0.2) & ~flames, 1), (outside, 0), (flames, 0)):
            chosen = rng.permutation(patches[mask])[:20]
            rows.append(chosen)
            labels += [label] * len(chosen)
    return LogisticRegression(C=0.003, max_iter=200).fit(np.concatenate(rows), labels)


def _covered(boxes: Sequence[Box], growth: float) -> NDArray[np.bool_]:
    ys, xs = (np.mgrid[:_GRID, :_GRID].reshape(2, -1) + 0.5) / _GRID
    mask = np.zeros(_GRID**2, bool)
    for x0, y0, x1, y1 in (grown(box, growth) for box in boxes):
        mask |= (x0 <= xs) & (xs <= x1) & (y0 <= ys) & (ys <= y1)
    return mask
