"""What a scan reports."""

from typing import Literal

from pydantic import BaseModel

from hearthwatch_core.geometry import Box


class FoundIncident(BaseModel):
    hazard: str
    first_seen_s: float
    alarm_s: float
    confidence: float
    box: Box


class ScanResult(BaseModel):
    path: str
    media: Literal["video", "image"] | None = None
    """None for a file that could not be opened."""
    seconds: float = 0.0
    scores: dict[str, float] = {}
    error: str | None = None
    incidents: list[FoundIncident] = []
