"""Measures a model as a user feels it."""

from enum import StrEnum


class Condition(StrEnum):
    ORIGINAL = "original"
    DEGRADED = "degraded"
    """Shrunk to 256 pixels, at JPEG quality 40."""
    GREYSCALE = "greyscale"
    HELD = "held"
    """Each still without a hazard is held as a noisy 10 s clip."""
