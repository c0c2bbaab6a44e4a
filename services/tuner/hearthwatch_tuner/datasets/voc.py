"""Pascal VOC: an XML file of boxes for each picture."""

from collections.abc import Sequence
from pathlib import Path
from xml.etree import ElementTree

from hearthwatch_core.geometry import Box
from hearthwatch_media.folders import STILL_SUFFIXES, media_files
from hearthwatch_tuner.datasets.model import SPLIT_NAMES, Still, Stills
from hearthwatch_tuner.datasets.names import DataError, class_name
from hearthwatch_tuner.datasets.sheets import read_text


def read_voc(root: Path, split: str | None = None) -> Stills | None:
    """All of `root`, or the part that `ImageSets/Main` lists for `split`. None if it has none."""
    files = list(media_files(root, frozenset({".xml"})))
    if split:
        lists = [root / f"ImageSets/Main/{name}.txt" for name in SPLIT_NAMES[split]]
        lines = [line for file in lists if file.is_file() for line in read_text(file).splitlines()]
        listed = {line.strip() for line in lines}
        files = [file for file in files if file.stem in listed]
    if not files:
        return None
    # By the XML file's own name: the one written inside is often stale.
    pictures = list(media_files(root, STILL_SUFFIXES))
    beside = {picture.with_suffix(""): picture for picture in pictures}
    by_name = {p.stem: p for p in pictures if not p.parent.name.startswith("Segmentation")}
    read = []
    for file in files:
        picture = beside.get(file.with_suffix("")) or by_name.get(file.stem)
        if picture is None:
            raise DataError(f"{file}: there is no picture of the same name")
        read.append((picture, _boxes(file, picture)))
    classes = tuple(sorted({name for _, boxes in read for name, _ in boxes}))
    return Stills(classes, [Still(path, tuple(boxes), frozenset(classes)) for path, boxes in read])


def _boxes(file: Path, picture: Path) -> Sequence[tuple[str, Box]]:
    try:
        root = ElementTree.fromstring(read_text(file).strip())
        width, height = (_number(root, f"size/{side}", 0) for side in ("width", "height"))
        if not width or not height:  # Labelling tools write 0 when they failed to read it.
            width, height = Still(picture).read(at_least=2**16).size
        return [
            (
                class_name(thing.findtext("name", "")),
                (
                    _number(thing, "bndbox/xmin") / width,
                    _number(thing, "bndbox/ymin") / height,
                    _number(thing, "bndbox/xmax") / width,
                    _number(thing, "bndbox/ymax") / height,
                ),
            )
            for thing in root.findall("object")
        ]
    except (ElementTree.ParseError, ValueError) as error:
        raise DataError(f"{file} is not a VOC annotation: {error}") from error


def _number(element: ElementTree.Element, path: str, default: float | None = None) -> float:
    text = element.findtext(path) or default
    if text is None:
        raise ValueError(f"an object has no {path}")
    return float(str(text).replace(",", "."))
