"""Adds a hub detector's boxes to pictures, for classes that nobody labelled in them."""

import json
import os
import random
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import torch

from hearthwatch_media.frames import ImageFrame, Pixels, input_size
from hearthwatch_nets.devices import best_device
from hearthwatch_nets.hub import HubDetector
from hearthwatch_tuner.datasets.find import WHOLE, read_stills
from hearthwatch_tuner.datasets.model import Still
from hearthwatch_tuner.datasets.names import hazard_of
from hearthwatch_tuner.parallel import Progress, on_all_cores
from hearthwatch_vision.detections import Detections
from hearthwatch_vision.runtime import suppress

CLASSES = "person chair table couch bed television plant toilet sink oven fridge dog cat".split()
_SURE = defaultdict(lambda: 0.85, table=0.25, couch=0.7, person=0.9)
"""DETR knows only dining tables, and gives other tables low scores."""
_DOUBTFUL_FROM = 0.6
"""Of that score. A class with a box in between stays unlabelled in its picture."""
_MOST_PER_SOURCE, _EMPTY_SHARE = 800, 0.15
_PIXELS, _AT_ONCE = 640 * 480, 512


def label(paths: Sequence[Path], out: Path, repository: str, progress: Progress) -> int:
    """Writes the training stills of `paths` as one COCO file, and returns how many it has."""
    rng, by_source = random.Random(0), defaultdict(list)
    for path in paths:
        for still in read_stills(path, "train", WHOLE).items:
            by_source[still.source or str(path)].append(still)
    stills = [
        s for same in by_source.values() for s in rng.sample(same, min(len(same), _MOST_PER_SOURCE))
    ]
    network, labelled = HubDetector(repository).to(best_device()), []
    for start in range(0, len(stills), _AT_ONCE):
        some = stills[start : start + _AT_ONCE]
        found = dict(_detect(network, on_all_cores(_picture, some)))
        labelled += [_with_boxes(still, found[number]) for number, still in enumerate(some)]
        progress(len(labelled), len(stills))
    kept = [still for still in labelled if still.boxes or rng.random() < _EMPTY_SHARE]
    _write_coco(kept, out)
    return len(kept)


def _picture(still: Still) -> Pixels:
    frame = ImageFrame(still.read())
    return frame.rgb(input_size(frame.size, _PIXELS))


@torch.no_grad()
def _detect(network: HubDetector, pictures: list[Pixels]) -> Iterator[tuple[int, Detections]]:
    by_shape, batch_size = defaultdict(list), 16 if best_device().type == "cuda" else 1
    for number, picture in enumerate(pictures):
        by_shape[picture.shape].append(number)
    for (height, width, _), numbers in by_shape.items():
        for batch in np.array_split(numbers, -(-len(numbers) // batch_size)):
            stacked = torch.tensor(np.stack([pictures[n] for n in batch]), device=best_device())
            boxes, scores, _ = (part.cpu().numpy() for part in network(stacked))
            boxes = (boxes / np.array([width, height] * 2, np.float32)).clip(0, 1)
            for number, *outputs in zip(batch.tolist(), boxes, scores, strict=True):
                yield number, suppress(outputs[0], outputs[1], network.classes)


def _with_boxes(still: Still, found: Detections) -> Still:
    rows = [row for row in found if row.label in CLASSES and row.label not in still.labelled]
    doubtful = {r.label for r in rows if _DOUBTFUL_FROM <= r.score / _SURE[r.label] < 1}
    added = tuple((row.label, row.box) for row in rows if row.score >= _SURE[row.label])
    own = tuple(pair for pair in still.boxes if not hazard_of(pair[0]))
    labelled = {name for name in still.labelled if not hazard_of(name)} | set(CLASSES) - doubtful
    return replace(still, boxes=own + added, labelled=frozenset(labelled))


def _write_coco(stills: list[Still], out: Path) -> None:
    """Boxes are in thousandths, so no picture need be opened for its size."""
    names = sorted({name for still in stills for name, _ in still.boxes})
    out.parent.mkdir(parents=True, exist_ok=True)
    images = [
        {"id": number, "file_name": os.path.relpath(still.path, out.parent), "width": 1000}
        | {"height": 1000, "labelled": sorted(still.labelled), "source": still.source}
        for number, still in enumerate(stills)
    ]
    annotations = [
        {
            "image_id": number,
            "category_id": names.index(name),
            "bbox": [round(1000 * side, 1) for side in (x0, y0, x1 - x0, y1 - y0)],
        }
        for number, still in enumerate(stills)
        for name, (x0, y0, x1, y1) in still.boxes
    ]
    categories = [{"id": number, "name": name} for number, name in enumerate(names)]
    about = {"description": "Partly model-labelled"}
    content = {
        "info": about,
        "categories": categories,
        "images": images,
        "annotations": annotations,
    }
    out.write_text(json.dumps(content))
