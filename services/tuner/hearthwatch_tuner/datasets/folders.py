"""Data sets without boxes: a folder for each class, or a list of files and labels."""

from pathlib import Path

from hearthwatch_core.hazards import HAZARDS
from hearthwatch_media.folders import STILL_SUFFIXES, VIDEO_SUFFIXES, media_files
from hearthwatch_tuner.datasets.clips import Clip, hazards_in_label, read_clips
from hearthwatch_tuner.datasets.model import DataError, Still, Stills


def labelled_still(path: Path, shown: frozenset[str], setting: str = "") -> Still:
    labelled = frozenset(() if shown else HAZARDS)
    return Still(path, labelled=labelled, unboxed=shown, setting=setting)


def read_list(path: Path) -> Stills | list[Clip]:
    """A CSV file of clips or of stills."""
    rows = read_clips(path)
    stills = [row for row in rows if row.path.suffix.lower() in STILL_SUFFIXES]
    if not stills:
        return rows
    if len(stills) < len(rows):
        raise DataError(f"{path} mixes videos with stills such as {stills[0].path.name}")
    return Stills(HAZARDS, [labelled_still(row.path, row.hazards, row.setting) for row in rows])


def read_class_folders(root: Path) -> Stills | list[Clip] | None:
    folders = sorted(f for f in root.iterdir() if f.is_dir() and not f.name.startswith((".", "__")))
    stills = {folder: list(media_files(folder, STILL_SUFFIXES)) for folder in folders}
    if any(stills.values()):
        items = []
        for folder, files in stills.items():
            items += [
                labelled_still(file, hazards_in_label(folder.name, str(folder))) for file in files
            ]
        return Stills(HAZARDS, items)
    return [
        Clip(file, hazards_in_label(folder.name, str(folder)), scene=str(file))
        for folder in folders
        for file in media_files(folder, VIDEO_SUFFIXES)
    ] or None
