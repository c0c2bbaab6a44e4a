"""What classes are called, and which of them are hazards."""

import re
from collections.abc import Collection, Mapping

from hearthwatch_core.errors import HearthwatchError
from hearthwatch_core.hazards import HAZARDS
from hearthwatch_core.text import one_line

CLEAR = "none"
_CLEAR = {CLEAR, "normal", "neutral", "clear", "negative", "background", "default", "quiet", "safe"}
_SPELLINGS = {"flame": "fire", "flames": "fire", "fires": "fire", "wildfire": "fire"}
_BURNING_THINGS = {"building", "house", "vehicle", "car"}
_NOT_HAZARDS = set(
    "extinguisher extinguishers detector alarm hydrant truck engine fighter exit escape door"
    " blanket hose sign fake like false".split()
)
_LOOK_ALIKES = set(
    "lamp light haze sun sunshine sunlight sunset reflect reflection cloud fog steam".split()
)


class DataError(HearthwatchError):
    """A data set that cannot be used as it is."""


def _plain(text: str) -> str:
    return re.sub(r"[\s_-]+", "_", one_line(text).lower())


def class_name(text: str) -> str:
    """One spelling for a box's class, whatever its letter case and spacing."""
    return _SPELLINGS.get(_plain(text), _plain(text))


def label_name(text: str) -> str:
    """One spelling for a whole picture's class. `Normal Images 2` is `normal`."""
    return re.sub(r"_(images?|pictures?)(_?\d+)?$", "", _plain(text))


def is_clear(name: str) -> bool:
    negated = re.search(r"(^|_)(no|non|not|without)_?(fire|smoke|flame|wildfire|burning)", name)
    return name in _CLEAR or bool(negated and not _hazard_in(name[: negated.start()]))


def same_class(name: str) -> str:
    """For comparing classes from different data sets."""
    return CLEAR if is_clear(name) else name


def _hazard_in(name: str) -> str | None:
    """`forest_fire` and `smoke_white` are. `fire_extinguisher` and `fake_fire` are not."""
    words = set(re.findall(r"[^\W\d_]+", name))
    if words & _NOT_HAZARDS:
        return None
    if any(
        re.fullmatch(r"(wild|bush|forest)?fires?|flames?|blaze|burning", word) for word in words
    ):
        return "fire"
    return "smoke" if words & {"smoke", "smokes", "smoky"} else None


def classes_in_label(label: str) -> frozenset[str]:
    """The classes in a label such as `Fire`, `fire+smoke` or `no_fire` (which has none)."""
    name = label_name(label)
    if is_clear(name):
        return frozenset()
    parts = re.split(r"_?[+&/,;]_?|_and_|(?<=fire)_?(?=smoke)|_(?=(?:no|without)_)", name)
    return frozenset(_hazard_in(part) or part for part in parts if part and not is_clear(part))


def hazard_of(name: str) -> str | None:
    """The gravest hazard that a class's name speaks of."""
    return next((hazard for hazard in HAZARDS if hazard in classes_in_label(name)), None)


def _is_harmless(name: str) -> bool:
    words = {word.removesuffix("s") for word in name.split("_")}
    return name == "0" or bool(words & (_LOOK_ALIKES | _NOT_HAZARDS))


def _kind_of_fire(name: str, classes: Collection[str]) -> str:
    is_the_only_other = sum(not is_clear(other) for other in classes) == 1
    if name in _BURNING_THINGS or (is_the_only_other and not name.isdigit()):
        return "fire"
    raise DataError(
        f"is the class {name!r} a hazard? Say so with --set hazards.{name}=fire, =smoke or =none"
    )


def hazards_among(
    classes: Collection[str], stated: Mapping[str, str], *, whole_pictures: bool
) -> dict[str, str]:
    """Which classes stand for fire or smoke. `stated` is what the recipe says of them."""
    known = {name: stated.get(name) or hazard_of(name) for name in classes}
    if whole_pictures and (any(map(is_clear, classes)) or all(map(str.isdigit, classes))):
        # Beside a class for "nothing burns", any other is a kind of fire or a look-alike.
        for name in classes:
            if not (known[name] or is_clear(name) or _is_harmless(name)):
                known[name] = _kind_of_fire(name, classes)
    return {name: hazard for name, hazard in known.items() if hazard and hazard != CLEAR}
