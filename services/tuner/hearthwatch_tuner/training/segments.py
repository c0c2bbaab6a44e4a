"""Copies of stills that are black but for what has the colours of flame, or of smoke."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from hearthwatch_tuner.datasets.model import Still
from hearthwatch_tuner.datasets.names import hazard_of
from hearthwatch_tuner.training.degrade import Picture
from hearthwatch_vision.recipes.detectors import Segmentation

_WARMTH = np.array([0.7, 0.3, -1.0], np.float32)
"""The weights of red, green and blue in the grey that brings back dim flames."""
_SMOKE_LEVELS = 25, 235


def segment(picture: Picture, hazard: str, rule: Segmentation) -> NDArray[np.bool_]:
    colours = picture.astype(np.float32)
    red, green, blue = np.moveaxis(colours, 2, 0)
    if hazard == "smoke":
        low, high = (
            np.minimum(np.minimum(red, green), blue),
            np.maximum(np.maximum(red, green), blue),
        )
        is_grey = high - low < rule.smoke_spread
        return np.asarray(is_grey & (low >= _SMOKE_LEVELS[0]) & (high <= _SMOKE_LEVELS[1]))
    in_ratio = (red > rule.red_to_blue * blue) & (red > rule.red_to_green * green)
    in_ratio &= blue >= rule.blue_to_green * green
    dim = (colours @ _WARMTH >= rule.dark_warmth) & (red > green)
    return np.asarray(in_ratio | (red >= rule.bright_red) | dim)


def segmented_copies(stills: list[Still]) -> list[tuple[Still, str]]:
    """Each copy, with the hazard it keeps. Some are of clear stills, or black would mean fire."""
    copies = []
    for number, still in enumerate(stills):
        shown = {hazard for name, _ in still.boxes if (hazard := hazard_of(name))}
        if not still.shows and number % 4 == 0:
            shown = {"smoke" if number % 12 == 0 else "fire"}
        for hazard in sorted(shown):
            # Lamps, sunshine and reflections survive the flame rule.
            names = still.labelled | still.shows
            kept = {name for name in names if (hazard_of(name) or "fire") == hazard}
            boxes = tuple(pair for pair in still.boxes if pair[0] in kept)
            copy = replace(still, boxes=boxes, labelled=still.labelled & kept, unboxed=frozenset())
            copies.append((copy, hazard))
    return copies
