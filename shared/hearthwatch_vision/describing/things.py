"""What can be named, and where it is from the person who holds the camera."""

import math
import re
from typing import NamedTuple

from hearthwatch_core.geometry import Box, centre
from hearthwatch_media.frames import Size

_FOCAL_LENGTH = 0.75
"""In long sides of the picture: a phone's main lens, about 26 mm."""
_NEAR_M = 2.5


class Kind(NamedTuple):
    rank: int
    """Lower is said first."""
    height_m: float
    name: str = ""
    also: tuple[str, ...] = ()
    """Other words that people ask for it by."""


HAZARD, DOOR, STAIRS, PERSON, OBSTACLE, OTHER = range(6)
KINDS = {
    "fire": Kind(HAZARD, 0, also=("flame", "burning")),
    "smoke": Kind(HAZARD, 0),
    "door": Kind(
        DOOR,
        2.0,
        also=("doorway", "exit", "way out", "entrance", "fire exit", "fire door", "fire escape"),
    ),
    "stairs": Kind(STAIRS, 1.5, also=("stair", "step", "staircase", "stairway")),
    "person": Kind(PERSON, 1.6, also=("anyone", "anybody", "someone", "somebody", "who")),
    "table": Kind(OBSTACLE, 0.75, also=("desk",)),
    "chair": Kind(OBSTACLE, 0.9, also=("seat", "armchair", "sit")),
    "couch": Kind(OBSTACLE, 0.9, also=("sofa", "settee")),
    "bed": Kind(OBSTACLE, 1.0),
    "bench": Kind(OBSTACLE, 0.7),
    "bicycle": Kind(OBSTACLE, 1.0, also=("bike",)),
    "suitcase": Kind(OBSTACLE, 0.6),
    "dog": Kind(OBSTACLE, 0.5),
    "cat": Kind(OBSTACLE, 0.3),
    "plant": Kind(OTHER, 0.5),
    "television": Kind(OTHER, 0.55, also=("tv", "telly")),
    "toilet": Kind(OTHER, 0.75, also=("loo",)),
    "sink": Kind(OTHER, 0.2, also=("basin",)),
    "oven": Kind(OTHER, 0.85, also=("stove", "cooker", "hob")),
    "fridge": Kind(OTHER, 1.7, also=("refrigerator",)),
    "cabinet_door": Kind(OTHER, 0.7, "cupboard door", ("cupboard", "cabinet", "cabinet door")),
    "refrigerator_door": Kind(OTHER, 1.1, "fridge door", ("refrigerator door",)),
    "phone": Kind(OTHER, 0.1, also=("mobile",)),
    "remote_control": Kind(OTHER, 0.1, also=("remote",)),
    "cup": Kind(OTHER, 0.1, also=("mug",)),
}
_UNLISTED = Kind(OTHER, 0.25)
_PLURALS = {"person": "people", "knife": "knives", "couch": "couches", "bench": "benches"}
_NOT_ASKED_FOR = re.compile(
    r"\b(fire|smoke) (alarm|detector|extinguisher|blanket|place)|\b(can|could|will|would) \w+"
    r" (please )?(tell|help|say|show)\b|\bdoor (handle|key|bell|mat)"
)
_GENERAL = re.compile(
    r"\b(describe|around|ahead|in front|way|path|clear|safe|danger\w*|obstacles?|anything|walk"
    r"|what (s|is) (t?here|this|in)|what (do|can) you see|where am i)\b"
)
UNCOUNTED = ("fire", "smoke", "stairs")


def kind_of(label: str) -> Kind:
    return KINDS.get(label, _UNLISTED)


def noun(label: str, *, many: bool = False) -> str:
    name = kind_of(label).name or label.replace("_", " ")
    return _PLURALS.get(name, f"{name}s") if many and label not in UNCOUNTED else name


def _words(question: str) -> str:
    return " ".join(re.findall(r"[^\W\d_]+", question.casefold()))


def asked_for(question: str, labels: set[str]) -> str | None:
    """The thing that a question names first. "Cupboard door" outranks "door"."""
    text, found = _NOT_ASKED_FOR.sub("", _words(question)), []
    for label in labels | KINDS.keys():
        for word in (noun(label), noun(label, many=True), *kind_of(label).also):
            if match := re.search(rf"\b{re.escape(word)}s?\b", text):
                found.append((match.start(), -len(word), label))
    return min(found)[2] if found else None


def is_general(question: str) -> bool:
    """Whether it asks about the whole scene, if it names no thing."""
    return not _words(question) or bool(_GENERAL.search(_words(question)))


def clock(box: Box, size: Size) -> int:
    """12 is where the camera points. A phone sees from about 11 to 1."""
    sideways = (centre(box)[0] - 0.5) * size[0] / (_FOCAL_LENGTH * max(size))
    return round(math.degrees(math.atan(sideways)) / 30) % 12 or 12


def is_near(label: str, box: Box, size: Size) -> bool | None:
    """From how tall it looks beside how tall such things are. A flame has no usual height."""
    if not (height_m := kind_of(label).height_m):
        return None
    seen = max(box[3] - box[1], 1e-3) * size[1] / (_FOCAL_LENGTH * max(size))
    runs_out_of_view = box[3] > 0.97 and box[3] - box[1] > 0.15
    return runs_out_of_view or height_m / seen < _NEAR_M
