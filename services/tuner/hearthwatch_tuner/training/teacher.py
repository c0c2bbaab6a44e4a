"""A heavier model that says whether a class is in pictures where nobody labelled it.

Most flame pictures have no smoke labels. Left alone, the detector learns to see smoke above any
flame, and then a candle raises a smoke alarm. In the same way, a detector that has seen stairs
only among pictures of stairs sees them everywhere.
"""

import random
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import torch
from numpy.typing import NDArray
from pydantic import TypeAdapter
from sklearn.linear_model import LogisticRegression

from hearthwatch_core.geometry import Box, grown
from hearthwatch_media.frames import ImageFrame
from hearthwatch_nets.backbones import PatchFeatures
from hearthwatch_nets.devices import best_device
from hearthwatch_tuner.datasets.model import Still, Stills
from hearthwatch_tuner.parallel import on_all_cores

_GRID = 12
_EXAMPLES = 600
"""Of pictures with the class, and again of pictures without."""
_SURELY_NONE, _SURELY_SMOKE = 0.5, 0.97
_MOSTLY_LABELLED = 0.75

Verdicts = dict[str, dict[str, list[Box]]]
"""By path and class: no box for "not there", or one. What the teacher is unsure of is left out."""


def with_gaps_filled_in(stills: Stills, backbone: str, cache: Path) -> Stills:
    adapter = TypeAdapter(Verdicts)
    if not cache.exists():
        cache.write_bytes(adapter.dump_json(_verdicts(stills, backbone)))
    verdicts = adapter.validate_json(cache.read_bytes())

    def filled(still: Still) -> Still:
        found = verdicts.get(str(still.path), {})
        added = tuple((name, box) for name, boxes in found.items() for box in boxes)
        return replace(still, boxes=still.boxes + added, labelled=still.labelled.union(found))

    return Stills(stills.classes, [filled(still) for still in stills.items])


def _verdicts(stills: Stills, backbone: str) -> Verdicts:
    boxed = [still for still in stills.items if still.boxes]
    gaps = {
        name: examples
        for name in stills.classes
        if sum(name in s.labelled | s.shows for s in boxed) < _MOSTLY_LABELLED * len(boxed)
        and (examples := _examples(stills.items, name))
    }
    if not gaps:
        return {}
    network = PatchFeatures(backbone).to(best_device())
    probes = {name: _fit(examples, name, network) for name, examples in gaps.items()}
    unknown = [still for still in boxed if probes.keys() - still.labelled - still.shows]
    verdicts: Verdicts = {str(still.path): {} for still in unknown}
    for still, patches in zip(unknown, _features(unknown, network), strict=True):
        for name in sorted(probes.keys() - still.labelled - still.shows):
            boxes = _judge(probes[name].predict_proba(patches)[:, 1], name)
            if boxes is not None:
                verdicts[str(still.path)][name] = boxes
    return verdicts


def _judge(chances: NDArray[np.float32], name: str) -> list[Box] | None:
    """Its grid is too coarse to box anything with edges."""
    score = np.sort(chances)[-6:].mean()
    if name != "smoke" or score <= _SURELY_SMOKE:
        return [] if score < _SURELY_NONE else None
    rows, columns = np.nonzero(chances.reshape(_GRID, _GRID) > 0.8)
    x0, y0, x1, y1 = columns.min(), rows.min(), columns.max() + 1, rows.max() + 1
    return [(x0 / _GRID, y0 / _GRID, x1 / _GRID, y1 / _GRID)]


def _examples(items: Sequence[Still], name: str) -> list[Still]:
    known, rng = [still for still in items if name in still.labelled], random.Random(0)
    groups = [[s for s in known if (name in s.shows) is shown] for shown in (True, False)]
    # A class that has only ever been labelled where it shows is rare, so most others lack it.
    rest = [replace(still, boxes=()) for still in items if name not in still.labelled | still.shows]
    groups[1] = groups[1] or rest
    if not all(groups):
        return []
    return [s for group in groups for s in rng.sample(group, min(_EXAMPLES, len(group)))]


def _features(stills: Sequence[Still], network: PatchFeatures) -> Iterator[NDArray[np.float32]]:
    size = (_GRID * network.patch,) * 2
    for start in range(0, len(stills), 64):
        batch = on_all_cores(lambda s: ImageFrame(s.read()).rgb(size), stills[start : start + 64])
        yield from network(torch.tensor(np.stack(batch), device=best_device()), _GRID).cpu().numpy()


def _fit(examples: Sequence[Still], name: str, network: PatchFeatures) -> LogisticRegression:
    """Learns from the middles of its boxes against patches well outside them, or in others."""
    rng, rows, labels = np.random.default_rng(0), [], []
    for still, patches in zip(examples, _features(examples, network), strict=True):
        own = [box for other, box in still.boxes if other == name]
        others = _covered([box for other, box in still.boxes if other != name], -0.15)
        outside = ~_covered(own, 0.15)
        for mask, label in ((_covered(own, -0.2) & ~others, 1), (outside, 0), (others, 0)):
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
