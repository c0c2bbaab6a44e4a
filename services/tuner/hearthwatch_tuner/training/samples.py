"""Composes training crops from labelled stills."""

from collections import defaultdict
from itertools import product
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
from numpy.random import Generator
from torch.utils.data import Dataset

from hearthwatch_media.frames import Size
from hearthwatch_tuner.datasets.model import Still, Stills
from hearthwatch_tuner.parallel import on_all_cores
from hearthwatch_tuner.training import paste
from hearthwatch_tuner.training.degrade import Picture, degrade
from hearthwatch_tuner.training.segments import segment, segmented_copies
from hearthwatch_vision.recipes import DetectorRecipe

cv2.setNumThreads(1)  # Each loader worker is one core's work already.

_SLOTS = 20
"""The most boxes that a crop keeps."""


View = tuple[Picture, list[tuple[str, Picture]], set[str]]
"""A picture, its boxes, and the classes of which only a sliver remains in it."""


def _blank(size: Size, grey: int) -> Picture:
    return np.full((size[1], size[0], 3), grey, np.uint8)


class Sample(NamedTuple):
    number: int
    picture: Picture
    boxes: Picture
    classes: Picture
    labelled: Picture
    unboxed: Picture


class Samples(Dataset[Sample]):
    """Indexed by (still's number, seed), so that a sample is the same in any worker."""

    def __init__(self, stills: Stills, recipe: DetectorRecipe) -> None:
        self._plan, self._classes = recipe.training, stills.classes
        self._side = recipe.training.crop
        copies = segmented_copies(stills.items) if self._plan.segmented_copies else []
        self.stills = stills.items + [copy for copy, _ in copies]
        self._kept = dict(enumerate((hazard for _, hazard in copies), len(stills.items)))
        """For each segmented copy, the hazard that it keeps."""
        self._decoded: dict[Path, Picture] = {}
        self._alike = defaultdict(list)
        for number, still in enumerate(self.stills):
            if not still.unboxed:
                self._alike[still.labelled].append(number)
        self._usual_side = float(np.sqrt(recipe.network.input_pixels))
        self._clear = [still for still in stills.items if self.is_clear(still)]
        self._cutouts = {
            hazard: [(s, box) for s in stills.items for name, box in s.boxes if name == hazard]
            for hazard in ("fire", "smoke")
        }

    def is_clear(self, still: Still) -> bool:
        return not still.shows and still.labelled >= set(self._classes)

    def preload(self, room: int) -> None:
        """Keeps decoded pictures in about `room` bytes. A GPU would otherwise wait for them."""
        sizes = [0]

        def load(still: Still) -> None:
            if sizes[0] < room:
                self._decoded[still.path] = picture = np.asarray(still.read())
                sizes[0] += picture.nbytes

        on_all_cores(load, list({still.path: still for still in self.stills}.values()))

    def _read(self, still: Still) -> Picture:
        kept = self._decoded.get(still.path)
        return np.asarray(still.read()) if kept is None else kept

    def __getitem__(self, key: tuple[int, int]) -> Sample:
        rng = np.random.default_rng(key)
        still = self.stills[key[0]]
        if self._plan.mosaic_share and not still.unboxed and rng.random() < self._plan.mosaic_share:
            picture, found, unsure = self._mosaic(key[0], rng)
        else:
            picture, found, unsure = self._view(key[0], rng, (self._side, self._side))
            if self.is_clear(still) and key[0] not in self._kept:
                picture = self._add_look_alike(picture, rng)
                if rng.random() < self._plan.paste_share:
                    found = self._add_hazard(picture, rng)
        boxes, classes = np.zeros((_SLOTS, 4), np.float32), np.full(_SLOTS, -1)
        for slot, (name, box) in enumerate(found[:_SLOTS]):
            boxes[slot], classes[slot] = box, self._classes.index(name)
        unsure |= {name for name, _ in found[_SLOTS:]}
        return Sample(
            key[0],
            degrade(picture, rng, self._plan.grey_share) if self._plan.degrade else picture,
            boxes,
            classes,
            np.array([name in still.labelled - unsure for name in self._classes]),
            np.array([name in still.unboxed for name in self._classes]),
        )

    def _mosaic(self, number: int, rng: Generator) -> View:
        """Four pictures that have the same classes labelled, around a random point."""
        picture, found, unsure = _blank((self._side, self._side), 0), [], set()
        x, y = (self._side * rng.uniform(0.3, 0.7, 2)).astype(int).tolist()
        alike = self._alike[self.stills[number].labelled]
        for (x0, x1), (y0, y1) in product(((0, x), (x, self._side)), ((0, y), (y, self._side))):
            part, boxes, slivers = self._view(number, rng, (x1 - x0, y1 - y0), zoom=0.65)
            picture[y0:y1, x0:x1] = part
            found += [(name, box + np.array([x0, y0] * 2)) for name, box in boxes]
            unsure |= slivers
            number = alike[rng.integers(len(alike))]
        return picture, found, unsure

    def _view(self, number: int, rng: Generator, window: Size, zoom: float = 1.0) -> View:
        still, frame = self.stills[number], np.array(window)
        source = self._read(still)
        size = np.array(source.shape[1::-1])
        scaled = (zoom * self._scaled_size(still, size, rng)).round().clip(8).astype(int)
        shrinking = scaled.prod() < size.prod()
        method = cv2.INTER_AREA if shrinking else cv2.INTER_LINEAR
        source = cv2.resize(source, scaled.tolist(), interpolation=method)
        if (hazard := self._kept.get(number)) and (rule := self._plan.segmented_copies):
            source = source * segment(source, hazard, rule)[..., None]
        boxes = np.array([box for _, box in still.boxes]).reshape(-1, 4) * np.tile(scaled, 2)
        if rng.random() < 0.5:
            source = source[:, ::-1]
            boxes[:, [0, 2]] = scaled[0] - boxes[:, [2, 0]]

        spare = frame - scaled
        offset = rng.integers(np.minimum(spare, 0), np.maximum(spare, 0) + 1)
        if len(boxes):  # Keep the middle of one box in view.
            middle = boxes[rng.integers(len(boxes))].reshape(2, 2).mean(0)
            wanted = offset.clip(32 - middle, frame - 32 - middle).astype(int)
            offset = wanted.clip(np.minimum(spare, 0), np.maximum(spare, 0))
        picture = self._backdrop(window, rng) if (spare > 0).any() else _blank(window, 0)
        (x0, y0), (x1, y1) = offset.clip(0), (offset + scaled).clip(max=frame)
        picture[y0:y1, x0:x1] = source[y0 - offset[1] :, x0 - offset[0] :][: y1 - y0, : x1 - x0]

        found, unsure = [], set()
        for (name, _), box in zip(still.boxes, boxes + np.tile(offset, 2), strict=True):
            visible = box.clip(0, np.tile(frame, 2))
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
        return np.asarray(shape * scale)

    def _backdrop(self, size: Size, rng: Generator) -> Picture:
        if self._clear and rng.random() < 0.6:
            return cv2.resize(self._any_clear(rng), size)
        return _blank(size, 0 if rng.random() < 0.7 else int(rng.integers(256)))

    def _any_clear(self, rng: Generator) -> Picture:
        return self._read(self._clear[rng.integers(len(self._clear))])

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
        source = self._read(still)
        x0, y0, x1, y1 = (np.clip(box, 0, 1) * np.tile(source.shape[1::-1], 2)).astype(int)
        if min(x1 - x0, y1 - y0) < 12:
            return []
        blend = paste.paste_flame if hazard == "fire" else paste.paste_smoke
        pasted = blend(picture, source[y0:y1, x0:x1], rng)
        return [(hazard, np.array(pasted))] if pasted else []
