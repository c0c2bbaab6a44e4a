"""One picture from any source, converted only when somebody looks at it."""

import math
from dataclasses import dataclass
from typing import Protocol

import numpy as np
from numpy.typing import NDArray
from PIL import Image

Pixels = NDArray[np.uint8]
Size = tuple[int, int]
"""Width and height."""


class Frame(Protocol):
    @property
    def time(self) -> float:
        """Seconds: media time for a file, the monotonic clock for a camera."""

    @property
    def size(self) -> Size:
        """The size as a viewer sees it: upright, with square pixels."""

    def rgb(self, size: Size) -> Pixels: ...

    def grey(self, size: Size) -> Pixels: ...


@dataclass(frozen=True)
class ImageFrame:
    """A frame backed by an upright RGB image."""

    image: Image.Image
    time: float = 0.0

    @property
    def size(self) -> Size:
        return self.image.size

    def rgb(self, size: Size) -> Pixels:
        return np.asarray(self.image.resize(size, Image.Resampling.BILINEAR, reducing_gap=3))

    def grey(self, size: Size) -> Pixels:
        return np.asarray(self.image.resize(size, Image.Resampling.BOX).convert("L"))


def fit_within(size: Size, longest: int) -> Size:
    """Shrinks to at most `longest` a side, with the even sides that video encoders need."""
    scale = min(1.0, longest / max(size))
    return max(2, round(size[0] * scale / 2) * 2), max(2, round(size[1] * scale / 2) * 2)


def input_size(size: Size, pixels: int) -> Size:
    """About `pixels` in area and close to the picture's shape, in multiples of 32."""
    aspect = min(max(size[0] / size[1], 1 / 8), 8)
    height = max(1, round(math.sqrt(pixels / aspect) / 32)) * 32
    return max(1, pixels // height // 32) * 32, height
