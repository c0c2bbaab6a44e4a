"""Works out what kind of data set a path holds, and where a split of it is."""

import re
from collections.abc import Sequence
from pathlib import Path

from hearthwatch_media.folders import STILL_SUFFIXES, media_files
from hearthwatch_tuner.datasets.clips import Clip
from hearthwatch_tuner.datasets.coco import read_coco
from hearthwatch_tuner.datasets.folders import read_class_folders, read_list
from hearthwatch_tuner.datasets.model import SPLIT_NAMES, Stills, from_sources
from hearthwatch_tuner.datasets.names import DataError, class_name
from hearthwatch_tuner.datasets.sheets import read_text
from hearthwatch_tuner.datasets.voc import read_voc
from hearthwatch_tuner.datasets.yolo import read_yolo, read_yolo_pictures

DataSet = Stills | list[Clip]
WHOLE = "all"

_LISTS = (".json", ".csv", ".tsv")
_DESCRIPTIONS = (".yaml", ".yml")


def read_data(path: Path, splits: Sequence[str]) -> tuple[str, DataSet]:
    """The first of `splits` that the set has, with its name. `WHOLE` takes a set without splits."""
    if not path.exists():
        raise DataError(f"there is no {path}")
    named = [split for split in splits if split != WHOLE]
    for split in named:
        if found := _read_split(path, split):
            return split, found
    others = [s for s in SPLIT_NAMES.keys() - set(named) if _read_split(path, s)]
    if others or WHOLE not in splits:
        has = f"; it has {', '.join(sorted(others))}" if others else ""
        raise DataError(f"{path} has no {' or '.join(named)} split{has}")
    if found := _read_whole(path):
        return WHOLE, found
    raise DataError(
        f"{path} is not a CSV list, a COCO, YOLO or VOC data set, or a folder for each class"
    )


def read_stills(path: Path, *splits: str) -> Stills:
    _, found = read_data(path, splits)
    if not isinstance(found, Stills):
        raise DataError(f"{path} holds clips, where stills are needed")
    return found


def read_optional_split(path: Path, split: str, sources: Sequence[str] = ()) -> DataSet | None:
    """A split that the set may not have."""
    found = _read_split(path, split)
    if not isinstance(found, Stills):
        return found
    items = from_sources(found.items, sources)
    return Stills(found.classes, items) if items else None


def _files(folder: Path, suffixes: Sequence[str]) -> list[Path]:
    entries = sorted(folder.iterdir()) if folder.is_dir() else []
    return [f for f in entries if f.suffix.lower() in suffixes and not f.name.startswith(".")]


def _read_split(path: Path, split: str) -> DataSet | None:
    if path.is_file():
        if path.suffix.lower() in _DESCRIPTIONS:
            return read_yolo(path, split)
        return None if path.suffix.lower() == ".json" else read_list(path, split) or None
    if descriptions := _files(path, _DESCRIPTIONS):
        return read_yolo(descriptions[0], split)
    if (path / "ImageSets/Main").is_dir():
        return read_voc(path, split)
    folders = sorted(entry for entry in path.iterdir() if entry.is_dir())
    lists = _files(path, _LISTS)
    named = [
        (entry, name)
        for entry in (*lists, *_files(path / "annotations", _LISTS), *folders)
        for name, spellings in SPLIT_NAMES.items()
        if set(re.findall("[a-z]+", entry.stem.lower())) & set(spellings)
    ]
    if not named and len(lists) == 1:
        return _read_split(lists[0], split)
    return next((_read_whole(entry) for entry, name in named if name == split), None)


def _read_whole(path: Path) -> DataSet | None:
    if path.is_file():
        return read_coco(path) if path.suffix.lower() == ".json" else read_list(path)
    lists = _files(path, _LISTS) + _files(path / "annotations", _LISTS)
    if len(lists) > 1:
        raise DataError(f"{path} has several lists: name one of {', '.join(f.name for f in lists)}")
    if lists:
        return _read_whole(lists[0])
    if boxed := read_voc(path):
        return boxed
    for names in (path / "classes.txt", path / "labels/classes.txt", path.parent / "classes.txt"):
        if names.is_file():
            lines = filter(str.strip, read_text(names).splitlines())
            classes = {str(number): class_name(line) for number, line in enumerate(lines)}
            return read_yolo_pictures(list(media_files(path, STILL_SUFFIXES)), classes)
    return read_class_folders(path)
