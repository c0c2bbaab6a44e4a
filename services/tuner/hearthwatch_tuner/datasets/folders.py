"""Data sets without boxes: a folder for each class, or a list of files and labels."""

from pathlib import Path

from hearthwatch_core.hazards import HAZARDS
from hearthwatch_media.folders import STILL_SUFFIXES, VIDEO_SUFFIXES, media_files
from hearthwatch_tuner.datasets.clips import (
    Clip,
    clip_in,
    hazards_in_label,
    list_rows,
    rows_of_split,
)
from hearthwatch_tuner.datasets.model import Still, Stills
from hearthwatch_tuner.datasets.names import DataError, classes_in_label, label_name


def _still(path: Path, label: str, setting: str = "", scene: str = "") -> Still:
    shown = classes_in_label(label)
    labelled = frozenset(() if shown else HAZARDS)
    return Still(path, (), labelled, shown, setting=setting, label=label_name(label), scene=scene)


def read_list(path: Path, split: str | None = None) -> Stills | list[Clip]:
    """A CSV file of clips or of stills."""
    rows = rows_of_split(path, split) if split else list_rows(path)
    stills = [file for _, file, _ in rows if file.suffix.lower() in STILL_SUFFIXES]
    if not stills:
        return [clip_in(*row) for row in rows]
    if len(stills) < len(rows):
        raise DataError(f"{path} mixes videos with stills such as {stills[0].name}")
    labels: dict[Path, str] = {}
    for where, file, row in rows:
        if not (label := label_name(row.get("label", ""))):
            raise DataError(f"{where}: the label is empty")
        if labels.setdefault(file, label) != label:
            raise DataError(f"{where}: an earlier row calls the same file {labels[file]!r}")
    items = [_still(f, r["label"], r.get("setting", "").lower(), r["scene"]) for _, f, r in rows]
    return Stills(HAZARDS, items)


def read_class_folders(root: Path) -> Stills | list[Clip] | None:
    folders = sorted(f for f in root.iterdir() if f.is_dir() and not f.name.startswith((".", "__")))
    stills = {folder: list(media_files(folder, STILL_SUFFIXES)) for folder in folders}
    if any(stills.values()):
        items = [_still(file, folder.name) for folder, files in stills.items() for file in files]
        return Stills(HAZARDS, items)
    return [
        Clip(file, hazards_in_label(folder.name, str(folder)), scene=str(file))
        for folder in folders
        for file in media_files(folder, VIDEO_SUFFIXES)
    ] or None
