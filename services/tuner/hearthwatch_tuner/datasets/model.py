"""What every data set is read into."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from PIL import Image

from hearthwatch_core.geometry import Box
from hearthwatch_media.limits import MediaError
from hearthwatch_media.stills import read_still
from hearthwatch_tuner.datasets.names import DataError

SPLIT_NAMES = {
    "train": ("train", "training"),
    "val": ("val", "valid", "validation"),
    "test": ("test", "testing"),
}


@dataclass(frozen=True)
class Still:
    path: Path
    boxes: tuple[tuple[str, Box], ...] = ()
    labelled: frozenset[str] = frozenset()
    """Classes whose every instance has a box. Any other may be visible without one."""
    unboxed: frozenset[str] = frozenset()
    """At least one of these is visible, with no box to say where."""
    source: str = ""
    setting: str = ""
    """`indoor`, `outdoor`, or empty where the data does not say."""
    label: str = ""
    """The whole picture's class, where the data gives one."""
    burning: str = ""
    scene: str = ""
    """Stills of one scene stay on one side of any split."""

    @property
    def shows(self) -> frozenset[str]:
        return self.unboxed | {name for name, _ in self.boxes}

    @cached_property
    def checksum(self) -> str:
        try:
            with self.path.open("rb") as file:
                return hashlib.file_digest(file, "sha256").hexdigest()
        except OSError as error:
            raise DataError(f"{self.path}: {error.strerror}") from error

    def read(self, at_least: int = 720) -> Image.Image:
        try:
            return read_still(self.path, at_least)
        except MediaError as error:
            raise DataError(f"{self.path}: {error}") from error


@dataclass(frozen=True)
class Stills:
    classes: tuple[str, ...]
    items: list[Still]


def from_sources(stills: Sequence[Still], sources: Sequence[str]) -> list[Still]:
    return [still for still in stills if not sources or still.source in sources]
