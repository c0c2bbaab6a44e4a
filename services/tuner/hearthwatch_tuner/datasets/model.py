"""What every data set is read into."""

import re
from dataclasses import dataclass
from pathlib import Path

from PIL import Image

from hearthwatch_core.errors import HearthwatchError
from hearthwatch_core.geometry import Box
from hearthwatch_media.limits import MediaError
from hearthwatch_media.stills import read_still

SPLIT_NAMES = {
    "train": ("train", "training"),
    "val": ("val", "valid", "validation"),
    "test": ("test", "testing"),
}

_CLEAR = {"none", "normal", "neutral", "clear", "negative", "background", "default", "quiet"}
_SPELLINGS = {"flame": "fire", "flames": "fire", "fires": "fire", "wildfire": "fire"}


class DataError(HearthwatchError):
    """A data set that cannot be used as it is."""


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

    @property
    def shows(self) -> frozenset[str]:
        return self.unboxed | {name for name, _ in self.boxes}

    def read(self, at_least: int = 720) -> Image.Image:
        try:
            return read_still(self.path, at_least)
        except MediaError as error:
            raise DataError(f"{self.path}: {error}") from error


@dataclass(frozen=True)
class Stills:
    classes: tuple[str, ...]
    items: list[Still]


def class_name(text: str) -> str:
    """One spelling for a class, whatever its letter case and spacing."""
    name = re.sub(r"[\s_-]+", "_", text.strip().lower())
    return _SPELLINGS.get(name, name)


def classes_in_label(label: str) -> frozenset[str]:
    """The classes in a label such as `Fire`, `fire+smoke` or `no_fire` (which has none)."""
    name = re.sub(r"_(images?|pictures?)$", "", class_name(label))
    if name in _CLEAR or re.match(r"(no|non|not)_?(fire|smoke|flame|wildfire)", name):
        return frozenset()
    parts = re.split(r"_?[+&/,;]_?|_and_|(?<=fire)_(?=smoke)", name)
    return frozenset(class_name(part) for part in parts if part)
