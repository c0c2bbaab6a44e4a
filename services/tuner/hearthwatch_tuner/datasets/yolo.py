"""YOLO data sets: a text file of boxes beside each picture, or in a parallel `labels` folder."""

import math
from pathlib import Path
from typing import Any

import yaml

from hearthwatch_core.geometry import Box
from hearthwatch_media.folders import STILL_SUFFIXES, media_files
from hearthwatch_tuner.datasets.model import SPLIT_NAMES, Still, Stills
from hearthwatch_tuner.datasets.names import DataError, class_name
from hearthwatch_tuner.datasets.sheets import read_text


def read_description(path: Path) -> dict[str, Any]:
    """A `data.yaml`, with its keys in lower case."""
    try:
        content = yaml.load(read_text(path), yaml.BaseLoader)  # As text: a class may be "no".
    except (yaml.YAMLError, RecursionError) as error:
        raise DataError(f"{path} is not valid YAML: {error}") from error
    described = {k.lower(): v for k, v in content.items()} if isinstance(content, dict) else {}
    if not isinstance(described.get("names"), list | dict):
        raise DataError(f"{path} needs `names`, the list of classes")
    return described


def read_yolo(path: Path, split: str) -> Stills | None:
    """One split of the set that a `data.yaml` describes, or None if it has no such split."""
    described = read_description(path)
    names = described["names"]
    numbered = names.items() if isinstance(names, dict) else enumerate(names)
    classes = {str(number): class_name(str(name)) for number, name in numbered}
    entries = next((described[key] for key in SPLIT_NAMES[split] if described.get(key)), None)
    if entries in (None, "null", "~"):
        return None
    places = [
        _locate(path, str(described.get("path", "")), str(entry))
        for entry in (entries if isinstance(entries, list) else [entries])
    ]
    return read_yolo_pictures([file for place in places for file in _pictures(place)], classes)


def _locate(description: Path, root: str, entry: str) -> Path:
    """Exports often name folders of the machine they were made on, so shorter tails are tried."""
    root, entry = root.replace("\\", "/"), entry.replace("\\", "/")
    parts = [part for part in Path(entry).parts if part not in ("..", "/")]
    tails = [description.parent.joinpath(*parts[start:]) for start in range(len(parts))]
    for place in (description.parent / root / entry, *tails):
        if place.exists():
            return place
    raise DataError(f"{description}: cannot find {entry}")


def _pictures(place: Path) -> list[Path]:
    if place.is_dir():
        return list(media_files(place, STILL_SUFFIXES))
    return [place.parent / line.strip() for line in read_text(place).splitlines() if line.strip()]


def read_yolo_pictures(pictures: list[Path], classes: dict[str, str]) -> Stills:
    """A picture with no label file has nothing in it, as in YOLO itself."""
    files = [_label_file(picture) for picture in pictures]
    if not any(files):
        raise DataError("found no label files, beside the pictures or in a `labels` folder")
    names = tuple(dict.fromkeys(classes.values()))
    items = [
        Still(picture, _boxes(file, classes) if file else (), frozenset(names))
        for picture, file in zip(pictures, files, strict=True)
    ]
    return Stills(names, items)


def _label_file(picture: Path) -> Path | None:
    beside = picture.with_suffix(".txt")
    before, found, after = f"/{beside}".rpartition("/images/")
    parallel = Path(f"{before}/labels/{after}"[1:]) if found else beside
    return next((file for file in (parallel, beside) if file.is_file()), None)


def _boxes(file: Path, classes: dict[str, str]) -> tuple[tuple[str, Box], ...]:
    boxes = []
    for number, line in enumerate(read_text(file).splitlines(), 1):
        if fields := line.replace(",", ".").split():
            try:
                boxes.append((classes[str(int(float(fields[0])))], _box(fields[1:])))
            except (KeyError, ValueError, OverflowError):
                raise DataError(
                    f"{file}, line {number}: expected a class's number, then centre x, centre y,"
                    " width and height as fractions"
                ) from None
    return tuple(boxes)


def _box(fields: list[str]) -> Box:
    values = [float(field) for field in fields]
    if not all(math.isclose(value, 0.5, abs_tol=0.6) for value in values):
        raise ValueError
    if len(values) >= 6 and len(values) % 2 == 0:  # An outline.
        return min(values[::2]), min(values[1::2]), max(values[::2]), max(values[1::2])
    x, y, width, height = values
    return x - width / 2, y - height / 2, x + width / 2, y + height / 2
