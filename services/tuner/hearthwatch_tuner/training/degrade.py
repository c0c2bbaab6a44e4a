"""Makes any picture look as if a cheap camera took it.

In public fire data the fires are soft video frames and the rest crisp photos. Degrading every
class alike keeps sharpness from giving the label away.
"""

from typing import Any

import cv2
import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

Picture = NDArray[Any]


def degrade(picture: Picture, rng: Generator, grey_share: float) -> Picture:
    return _compress(_soften(_caption(_relight(picture, rng, grey_share), rng), rng), rng)


def _relight(picture: Picture, rng: Generator, grey_share: float) -> Picture:
    levels = np.linspace(0, 1, 256)[:, None] ** np.exp(rng.normal(0, 0.2))
    gain = np.exp(rng.normal(0, 0.18))
    if rng.random() < 0.12:  # A dim room, or an exposure that blooms flames to white.
        gain = rng.uniform(0.35, 0.7) if rng.random() < 0.5 else rng.uniform(1.5, 2.6)
    levels = (levels * gain * np.exp(rng.normal(0, 0.04, 3))).clip(0, 1)
    if rng.random() < 0.25:  # Haze, or a dirty lens.
        levels += (rng.uniform(0.3, 0.85) - levels) * rng.uniform(0.05, 0.4)
    picture = cv2.LUT(picture, (levels * 255).astype(np.uint8)[None])
    saturation = 0.0 if rng.random() < grey_share else rng.uniform(0.55, 1.35)  # 0 is night vision.
    grey = np.tile([0.299, 0.587, 0.114], (3, 1))
    return cv2.transform(picture, saturation * np.eye(3) + (1 - saturation) * grey)


def _caption(picture: Picture, rng: Generator) -> Picture:
    """Cameras print the time, and fire footage from the news has banners."""
    if rng.random() < 0.12:
        text = "".join(rng.choice(list("0123456789:/- CAMH"), rng.integers(5, 18)))
        side = len(picture)
        place = int(rng.integers(side // 2)), int(side * rng.choice([0.07, 0.96]))
        cv2.putText(
            picture, text, place, cv2.FONT_HERSHEY_SIMPLEX, rng.uniform(0.3, 0.6), (255,) * 3
        )
    return picture


def _soften(picture: Picture, rng: Generator) -> Picture:
    size = picture.shape[1::-1]
    if rng.random() < 0.5:
        scale = rng.uniform(0.35, 0.95)
        small = cv2.resize(picture, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
        picture = cv2.resize(_compress(small, rng), size)
    if rng.random() < 0.15:
        picture = cv2.GaussianBlur(picture, (0, 0), rng.uniform(0.5, 1.6))
    if rng.random() < 0.06:  # Motion.
        picture = cv2.blur(picture, (int(rng.integers(3, 9)), int(rng.integers(1, 4))))
    if rng.random() < 0.3:
        noise = rng.standard_normal((size[1], size[0], 1), np.float32) * rng.uniform(2, 10)
        picture = (picture + noise).clip(0, 255).astype(np.uint8)
    return picture


def _compress(picture: Picture, rng: Generator) -> Picture:
    if rng.random() < 0.5:
        return picture
    _, data = cv2.imencode(".jpg", picture, [cv2.IMWRITE_JPEG_QUALITY, int(rng.integers(25, 90))])
    return np.asarray(cv2.imdecode(data, cv2.IMREAD_COLOR))
