"""COCO JSON, with some optional fields for each picture."""

from collections import defaultdict
from pathlib import Path

from pydantic import BaseModel, PositiveFloat, ValidationError

from hearthwatch_core.geometry import Box
from hearthwatch_tuner.datasets.model import Still, Stills
from hearthwatch_tuner.datasets.names import DataError, class_name, classes_in_label, label_name


class _Category(BaseModel):
    id: int
    name: str


class _Picture(BaseModel):
    id: int | str
    file_name: str
    width: PositiveFloat
    height: PositiveFloat
    label: str = ""
    burning: str | None = None
    scene: int | str = ""
    labelled: list[str] | None = None
    source: str = ""
    setting: str = ""


class _Annotation(BaseModel):
    image_id: int | str
    category_id: int
    bbox: tuple[float, float, float, float]


class _File(BaseModel):
    categories: list[_Category]
    images: list[_Picture]
    annotations: list[_Annotation] = []


def read_coco(path: Path) -> Stills:
    try:
        content = _File.model_validate_json(path.read_text("utf-8-sig", "replace"))
    except ValidationError as error:
        first = error.errors()[0]
        place = ".".join(map(str, first["loc"]))
        raise DataError(f"{path} is not COCO JSON: {place} {first['msg']}") from error
    names = {category.id: class_name(category.name) for category in content.categories}
    pictures = {picture.id: picture for picture in content.images}
    boxes: dict[int | str, list[tuple[str, Box]]] = defaultdict(list)
    for number, annotation in enumerate(content.annotations):
        picture = pictures.get(annotation.image_id)
        if picture is None or annotation.category_id not in names:
            raise DataError(f"{path}: annotations.{number} names an unknown image or category")
        x, y, w, h = annotation.bbox
        width, height = picture.width, picture.height
        box = (x / width, y / height, (x + w) / width, (y + h) / height)
        boxes[picture.id].append((names[annotation.category_id], box))
    classes = tuple(dict.fromkeys(names.values()))
    # COCO itself keeps annotations/instances_val2017.json beside val2017/.
    twin = path.parent.parent / path.stem.rpartition("_")[2]
    folders = [path.parent, path.parent / "images", twin, path.parent.parent / "images"]
    return Stills(classes, [_still(folders, p, boxes[p.id], classes) for p in content.images])


def _still(
    folders: list[Path], picture: _Picture, boxes: list[tuple[str, Box]], classes: tuple[str, ...]
) -> Still:
    name = picture.file_name.replace("\\", "/")
    places = [folder / name for folder in folders]
    labelled = classes if picture.labelled is None else map(class_name, picture.labelled)
    unboxed = classes_in_label(picture.label) - {name for name, _ in boxes}
    return Still(
        path=next((place for place in places if place.is_file()), places[0]),
        boxes=tuple(boxes),
        labelled=frozenset(labelled) - unboxed,
        unboxed=unboxed,
        source=picture.source,
        setting=picture.setting,
        label=label_name(picture.label),
        burning=label_name(picture.burning or ""),
        scene=str(picture.scene),
    )
