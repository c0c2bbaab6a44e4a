"""A folder for each class, of stills or of clips."""

from pathlib import Path

from hearthwatch_core.hazards import HAZARDS
from hearthwatch_media.folders import STILL_SUFFIXES, VIDEO_SUFFIXES, media_files
from hearthwatch_tuner.datasets.clips import Clip, hazards_in_label
from hearthwatch_tuner.datasets.model import Still, Stills


def read_class_folders(root: Path) -> Stills | list[Clip] | None:
    folders = sorted(f for f in root.iterdir() if f.is_dir() and not f.name.startswith((".", "__")))
    stills = {folder: list(media_files(folder, STILL_SUFFIXES)) for folder in folders}
    if any(stills.values()):
        items = []
        for folder, files in stills.items():
            shown = hazards_in_label(folder.name, str(folder)) if files else frozenset[str]()
            labelled = frozenset(() if shown else HAZARDS)
            items += [Still(file, labelled=labelled, unboxed=shown) for file in files]
        return Stills(HAZARDS, items)
    return [
        Clip(file, hazards_in_label(folder.name, str(folder)), scene=str(file))
        for folder in folders
        for file in media_files(folder, VIDEO_SUFFIXES)
    ] or None
