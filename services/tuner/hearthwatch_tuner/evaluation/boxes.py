"""How well each class is boxed, in the pictures where all of it is labelled."""

import math
from collections.abc import Sequence

import numpy as np
from faster_coco_eval import COCO, COCOeval_faster
from numpy.typing import NDArray

from hearthwatch_core.geometry import Box, intersection_over_union
from hearthwatch_tuner.datasets.model import Still
from hearthwatch_vision.detections import Detections, distinct

Pairs = Sequence[tuple[Still, Detections]]


def matches(pairs: Pairs, name: str) -> tuple[NDArray[np.float64], NDArray[np.bool_], int]:
    """The score of each box found, whether it is right at an overlap of 0.5, and the true count."""
    scores, right, count = [], [], 0
    for still, found in pairs:
        if name in still.labelled:
            waiting = [box for other, box in still.boxes if other == name]
            count += len(waiting)
            for row in distinct(row for row in found if row.label == name):
                overlaps = [intersection_over_union(row.box, box) for box in waiting]
                scores.append(row.score)
                right.append(max(overlaps, default=0) >= 0.5)
                if right[-1]:
                    del waiting[int(np.argmax(overlaps))]
    return np.array(scores), np.array(right, bool), count


def average_precision(pairs: Pairs, name: str) -> tuple[float, float] | None:
    """At an overlap of 0.5, and COCO's mean from 0.5 to 0.95."""
    scored = {number: pair for number, pair in enumerate(pairs, 1) if name in pair[0].labelled}
    truth = [
        _entry(number, box)
        for number, (still, _) in scored.items()
        for other, box in still.boxes
        if other == name
    ]
    if not truth:
        return None
    found = [
        _entry(number, detection.box) | {"score": detection.score}
        for number, (_, detections) in scored.items()
        for detection in detections
        if detection.label == name
    ]
    if not found:
        return 0.0, 0.0
    coco = COCO(
        {
            "images": [{"id": number} for number in scored],
            "categories": [{"id": 1}],
            "annotations": [entry | {"id": n, "iscrowd": 0} for n, entry in enumerate(truth, 1)],
        }
    )
    evaluation = COCOeval_faster(coco, coco.loadRes(found), "bbox", print_function=lambda *_: None)
    evaluation.run()
    return float(evaluation.stats[1]), float(evaluation.stats[0])


def _entry(image_id: int, box: Box) -> dict[str, object]:
    x0, y0, x1, y1 = (1000 * side for side in box)
    size = [x1 - x0, y1 - y0]
    return {
        "image_id": image_id,
        "category_id": 1,
        "bbox": [x0, y0, *size],
        "area": math.prod(size),
    }
