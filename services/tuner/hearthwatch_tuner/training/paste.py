"""Puts flames, smoke and their look-alikes into clear pictures.

Public fire pictures are mostly of forests and cars, and the product mostly sees rooms.
"""

import cv2
import numpy as np
from numpy.random import Generator

from hearthwatch_tuner.training.degrade import Picture

PixelBox = tuple[int, int, int, int]


def paste_flame(picture: Picture, flame: Picture, rng: Generator) -> PixelBox | None:
    """Blends in the bright, warm part of `flame`, unless too little or too much of it is so."""
    patch = _resized(flame, len(picture) * np.exp(rng.uniform(np.log(0.06), np.log(0.5))), picture)
    red, blue = patch[..., 0], patch[..., 2]
    warm = np.maximum((red - blue - 30) / 50, (patch.min(2) - 215) / 30).clip(0, 1)
    alpha = ((red - 140) / 80).clip(0, 1) * warm
    if not 0.12 < alpha.mean() < 0.75 or (red - blue)[alpha > 0.5].sum() < 8 * alpha.size:
        return None
    alpha = cv2.GaussianBlur(alpha * _feather(patch, 6), (0, 0), 0.7)
    return _blend(picture, patch, alpha, rng, least_change=22)


def paste_smoke(picture: Picture, smoke: Picture, rng: Generator) -> PixelBox | None:
    """Blends in a ragged plume with the texture of `smoke`."""
    patch = _resized(smoke, len(picture) * rng.uniform(0.3, 0.7), picture)
    if (patch.max(2) - patch.min(2)).mean() > 25:  # Mostly sky or trees.
        return None
    alpha = (_feather(patch, 1.6) * 1.7 - 0.9 * _billows(patch, rng)).clip(0, 1)
    return _blend(picture, patch, alpha * rng.uniform(0.75, 1), rng, least_change=18)


def paste_lights(picture: Picture, rng: Generator) -> None:
    """Adds lamps or headlights: as bright and warm as a flame, but smooth."""
    height, width = picture.shape[:2]
    ys, xs = np.ogrid[:height, :width]
    tint = np.array([255, rng.uniform(110, 250), rng.uniform(30, 200)], np.float32)
    radius, stretch = np.exp(rng.uniform(np.log(2), np.log(13))), rng.uniform(0.7, 1.5)
    light = np.zeros((height, width), np.float32)
    x, y = rng.uniform(0, width), rng.uniform(0, height)
    for _ in range(rng.integers(1, 5)):
        distance = ((xs - x) * stretch) ** 2 + ((ys - y) / stretch) ** 2
        light += 1 / (1 + distance / radius**2) ** 1.5
        x, y = x + rng.uniform(3, 8) * radius, y + rng.normal(0, radius)
    dusk = rng.uniform(0.3, 1)
    picture[:] = (picture * dusk + light[..., None] * tint * rng.uniform(2, 6)).clip(0, 255)


def paste_warm_object(picture: Picture, other: Picture, rng: Generator) -> None:
    """Blends in part of a clear picture, dyed orange, so that a seam is no sign of fire."""
    patch = _resized(other, len(picture) * rng.uniform(0.1, 0.5), picture)
    dye = np.array([1.5, rng.uniform(0.4, 1.2), rng.uniform(0.1, 0.5)], np.float32)
    brightness = patch.mean(2)
    alpha = cv2.GaussianBlur((brightness > np.median(brightness)) * _feather(patch, 6), (0, 0), 0.7)
    _blend(picture, (brightness[..., None] * dye).clip(0, 255), alpha, rng)


def paste_blurred_object(picture: Picture, other: Picture, rng: Generator) -> None:
    """Adds something that is moving fast or is close to the lens: soft like smoke, but solid."""
    patch = _resized(other, len(picture) * rng.uniform(0.3, 0.9), picture)
    patch += (patch.mean(2, keepdims=True) - patch) * rng.uniform(0, 0.9)
    outline = (_feather(patch, 1.6) > 0.45 * _billows(patch, rng, detail=0)).astype(np.float32)
    smear = int(rng.integers(2, 18)), int(rng.integers(2, 7))
    _blend(picture, cv2.blur(patch, smear), cv2.blur(outline, smear), rng)


def _resized(patch: Picture, side: float, picture: Picture) -> Picture:
    height, width = patch.shape[:2]
    scale = min(side / np.sqrt(height * width), 2.5, len(picture) / max(height, width))
    size = max(4, int(width * scale)), max(4, int(height * scale))
    return cv2.resize(patch, size, interpolation=cv2.INTER_AREA).astype(np.float32)


def _feather(patch: Picture, steepness: float) -> Picture:
    ys, xs = (np.linspace(-1, 1, n, dtype=np.float32) for n in patch.shape[:2])
    return np.asarray(((1 - np.hypot(ys[:, None], xs) / 1.15) * steepness).clip(0, 1))


def _billows(patch: Picture, rng: Generator, detail: float = 1) -> Picture:
    """Fractal noise between 0 and 1."""
    size = patch.shape[1::-1]
    octaves = [
        cv2.resize(rng.random((n, n), np.float32), size, interpolation=cv2.INTER_CUBIC) * weight
        for n, weight in ((4, 0.5), (8, 0.3 * detail), (16, 0.13 * detail), (32, 0.07 * detail))
    ]
    return np.asarray(np.sum(octaves, axis=0).clip(0, 1) + 0.25 * (1 - _feather(patch, 5)))


def _blend(
    picture: Picture, patch: Picture, alpha: Picture, rng: Generator, least_change: float = 0
) -> PixelBox | None:
    """Blends at a random place, unless the patch would hardly show there."""
    height, width = patch.shape[:2]
    x = int(rng.integers(0, picture.shape[1] - width + 1))
    y = int(rng.integers(0, picture.shape[0] - height + 1))
    region = picture[y : y + height, x : x + width]
    change = (patch - region) * alpha[..., None]
    if np.abs(change.mean(2)).mean() < least_change:
        return None
    region[:] = region + change
    return x, y, x + width, y + height
