"""Composes training crops from labelled stills."""

from typing import NamedTuple

import cv2
import numpy as np
from numpy.random import Generator
from torch.utils.data import Dataset

from hearthwatch_tuner.datasets.model import Still, Stills
from hearthwatch_tuner.training import paste
from hearthwatch_tuner.training.degrade import Picture, degrade
from hearthwatch_vision.recipes import Recipe

cv2.setNumThreads(1)  # Each loader worker is one core's work already.

_SLOTS = 12
"""The most boxes that a crop keeps."""


class Sample(NamedTuple):
    number: int
    picture: Picture
    boxes: Picture
    classes: Picture
    labelled: Picture
    unboxed: Picture


class Samples(Dataset[Sample]):
    """Indexed by (still's number, seed), so that a sample is the same in any worker."""

    def __init__(self, stills: Stills, recipe: Recipe) -> None:
        self._stills, self._classes = stills.items, stills.classes
        self._side, self._paste_share = recipe.training.crop, recipe.training.paste_share
        self._degrades = recipe.training.degrade
        self._usual_side = float(np.sqrt(recipe.network.input_pixels))
        self._clear = [still for still in stills.items if self.is_clear(still)]
        self._cutouts = {
            hazard: [(s, box) for s in stills.items for name, box in s.boxes if name == hazard]
            for hazard in ("fire", "smoke")
        }

    def is_clear(self, still: Still) -> bool:
        return not still.shows and still.labelled >= set(self._classes)

    def __getitem__(self, key: tuple[int, int]) -> Sample:
        rng = np.random.default_rng(key)
        still = self._stills[key[0]]
        picture, found, unsure = self._view(still, rng)
        if self.is_clear(still):
            picture = self._add_look_alike(picture, rng)
            if rng.random() < self._paste_share:
                found = self._add_hazard(picture, rng)
        boxes, classes = np.zeros((_SLOTS, 4), np.float32), np.full(_SLOTS, -1)
        for slot, (name, box) in enumerate(found[:_SLOTS]):
            boxes[slot], classes[slot] = box, self._classes.index(name)
        unsure |= {name for name, _ in found[_SLOTS:]}
        return Sample(
            key[0],
            degrade(picture, rng) if self._degrades else picture,
            boxes,
            classes,
            np.array([name in still.labelled - unsure for name in self._classes]),
            np.array([name in still.unboxed for name in self._classes]),
        )

    def _view(
        self, still: Still, rng: Generator
    ) -> tuple[Picture, list[tuple[str, Picture]], set[str]]:
        """A random view, its boxes, and the classes of which only a sliver remains in it."""
        source = np.asarray(still.read())
        size = np.array(source.shape[1::-1])
        scaled = self._scaled_size(still, size, rng)
        shrinking = scaled.prod() < size.prod()
        method = cv2.INTER_AREA if shrinking else cv2.INTER_LINEAR
        source = cv2.resize(source, scaled.tolist(), interpolation=method)
        boxes = np.array([box for _, box in still.boxes]).reshape(-1, 4) * np.tile(scaled, 2)
        if rng.random() < 0.5:
            source = source[:, ::-1]
            boxes[:, [0, 2]] = scaled[0] - boxes[:, [2, 0]]

        spare = self._side - scaled
        offset = rng.integers(np.minimum(spare, 0), np.maximum(spare, 0) + 1)
        if len(boxes):  # Keep the middle of one box in view.
            middle = boxes[rng.integers(len(boxes))].reshape(2, 2).mean(0)
            wanted = offset.clip(32 - middle, self._side - 32 - middle).astype(int)
            offset = wanted.clip(np.minimum(spare, 0), np.maximum(spare, 0))
        picture = self._backdrop(rng) if (spare > 0).any() else self._blank(0)
        (x0, y0), (x1, y1) = offset.clip(0), (offset + scaled).clip(max=self._side)
        picture[y0:y1, x0:x1] = source[y0 - offset[1] :, x0 - offset[0] :][: y1 - y0, : x1 - x0]

        found, unsure = [], set()
        for (name, _), box in zip(still.boxes, boxes + np.tile(offset, 2), strict=True):
            visible = box.clip(0, self._side)
            sides = visible[2:] - visible[:2]
            if sides.min() >= 3 and sides.prod() > 0.3 * (box[2:] - box[:2]).prod():
                found.append((name, visible))
            elif sides.min() > 0:
                unsure.add(name)
        return picture, found, unsure

    def _scaled_size(self, still: Still, size: Picture, rng: Generator) -> Picture:
        stretch = np.exp(rng.uniform(-0.2, 0.2))
        shape = size * [stretch, 1 / stretch]
        if still.unboxed:  # The hazard could be anywhere, so almost all must stay in view.
            scale = self._side * rng.uniform(1, 1.25) / shape.max()
        else:
            zoom = rng.uniform(0.35, 0.7) if rng.random() < 0.15 else rng.uniform(0.72, 1.25)
            if not still.boxes and rng.random() < 0.12:  # A face or a pet right at the lens.
                zoom *= rng.uniform(1.3, 2.2)
            scale = zoom * self._usual_side / np.sqrt(shape.prod())
        return np.asarray((shape * scale).round().clip(8).astype(int))

    def _blank(self, grey: int) -> Picture:
        return np.full((self._side, self._side, 3), grey, np.uint8)

    def _backdrop(self, rng: Generator) -> Picture:
        if self._clear and rng.random() < 0.6:
            return cv2.resize(self._any_clear(rng), (self._side, self._side))
        return self._blank(0 if rng.random() < 0.7 else int(rng.integers(256)))

    def _any_clear(self, rng: Generator) -> Picture:
        return np.asarray(self._clear[rng.integers(len(self._clear))].read())

    def _add_look_alike(self, picture: Picture, rng: Generator) -> Picture:
        draw = rng.random()
        if draw < 0.1:
            paste.paste_lights(picture, rng)
        elif draw < 0.17:
            paste.paste_warm_object(picture, self._any_clear(rng), rng)
        elif draw < 0.25:
            paste.paste_blurred_object(picture, self._any_clear(rng), rng)
        elif draw < 0.33:  # Everything coloured becomes red, orange or yellow.
            return np.ascontiguousarray(np.sort(picture, axis=2)[..., ::-1])
        return picture

    def _add_hazard(self, picture: Picture, rng: Generator) -> list[tuple[str, Picture]]:
        hazard = "fire" if rng.random() < 0.7 else "smoke"
        cutouts = self._cutouts[hazard]
        if not cutouts:
            return []
        still, box = cutouts[rng.integers(len(cutouts))]
        source = np.asarray(still.read())
        x0, y0, x1, y1 = (np.clip(box, 0, 1) * np.tile(source.shape[1::-1], 2)).astype(int)
        if min(x1 - x0, y1 - y0) < 12:
            return []
        blend = paste.paste_flame if hazard == "fire" else paste.paste_smoke
        pasted = blend(picture, source[y0:y1, x0:x1], rng)
        return [(hazard, np.array(pasted))] if pasted else []
