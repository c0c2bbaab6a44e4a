"""The part of a data set that a recipe trains and validates on."""

from pathlib import Path

from hearthwatch_tuner.datasets.examples import (
    Examples,
    box_examples,
    split_examples,
    whole_examples,
)
from hearthwatch_tuner.datasets.find import WHOLE, read_optional_split, read_stills
from hearthwatch_tuner.datasets.model import Still, Stills, from_sources
from hearthwatch_tuner.datasets.names import DataError
from hearthwatch_vision.recipes import ClassifierRecipe, Recipe


def training_splits(recipe: Recipe, path: Path) -> tuple[Stills, list[Still]]:
    """`train`, or all of a set without splits, and `val` if there is one. Never `test`."""
    whole = read_stills(path, "train", WHOLE)
    train = from_sources(whole.items, recipe.data.sources)
    if not train:
        raise DataError(f"{path} has no stills from {', '.join(recipe.data.sources) or 'anywhere'}")
    val = read_optional_split(path, "val", recipe.data.sources)
    return Stills(whole.classes, train), val.items if isinstance(val, Stills) else []


def examples_for(recipe: Recipe, train: list[Still], val: list[Still]) -> Examples:
    if isinstance(recipe, ClassifierRecipe):
        make = whole_examples
    else:
        make = box_examples
        train = [still for still in train if still.source not in recipe.training.excluded_sources]
    return split_examples(make(train, recipe.data), make(val, recipe.data), recipe.data)
