"""What a trial measures, and how the best settings become a bundle. None of it reads `test`."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from hearthwatch_tuner.datasets.examples import Examples
from hearthwatch_tuner.datasets.model import Stills
from hearthwatch_tuner.datasets.names import DataError
from hearthwatch_tuner.datasets.scenes import folds, scenes_of
from hearthwatch_tuner.datasets.splits import examples_for, training_splits
from hearthwatch_tuner.evaluation.evaluate import evaluate_data
from hearthwatch_tuner.evaluation.stills import StillFigures
from hearthwatch_tuner.training.classifiers import fit_top, train_classifier
from hearthwatch_tuner.training.detectors import Extras, boxed_stills
from hearthwatch_tuner.training.features import Features
from hearthwatch_tuner.training.fitting import Batches, Watcher, balanced_error, outputs_of
from hearthwatch_tuner.training.train import detector_bundle, train
from hearthwatch_vision.bundles import Bundle
from hearthwatch_vision.recipes import ClassifierRecipe, DetectorRecipe, Recipe
from hearthwatch_vision.recipes.classifiers import Classifier
from hearthwatch_vision.recipes.loading import changed

_NO_VALIDATION = "too few scenes to validate on: add pictures, or a val split"


class RecipeObjective:
    def __init__(self, recipe: Recipe, data: Path) -> None:
        self._recipe, self._data = recipe, data

    def build(self, settings: Mapping[str, Any], out: Path, watcher: Watcher) -> Bundle:
        return train(changed(self._recipe, settings), self._data, out, progress=watcher.progress)


class ClassifierObjective(RecipeObjective):
    """1 less the mean recall, of a classifier or of a detector's second look at its boxes."""

    def __init__(self, recipe: Recipe, data: Path, examples: Examples | None = None) -> None:
        super().__init__(recipe, data)
        if examples is None:
            stills, val = training_splits(recipe, data)
            examples = examples_for(recipe, stills.items, val)
        if not examples.val:
            raise DataError(_NO_VALIDATION)
        self._examples = examples
        self._held: tuple[object, Batches, Batches] | None = None

    def error(self, settings: Mapping[str, Any], watcher: Watcher) -> float:
        recipe = changed(self._recipe, settings)
        spec, within = (recipe, "") if isinstance(recipe, Classifier) else (recipe.boxes, "boxes.")
        assert spec is not None
        features = Features(spec, self._examples, within, watcher.progress)
        if spec.training.end_to_end:
            val = features.pictures(self._examples.val)
            network = train_classifier(spec, self._examples, watcher, within)
            return balanced_error(outputs_of(network, val), val)
        if self._held is None or self._held[0] != features.identity:
            both = features.maps(self._examples.train), features.maps(self._examples.val)
            self._held = features.identity, *both
        _, training, val = self._held
        top = fit_top(spec, len(self._examples.classes), training, val, watcher)
        return balanced_error(outputs_of(top, val), val)


class DetectorObjective(RecipeObjective):
    """1 less the mAP at 0.5. Each trial trains a whole detector."""

    def error(self, settings: Mapping[str, Any], watcher: Watcher) -> float:
        recipe = changed(self._recipe, settings)
        assert isinstance(recipe, DetectorRecipe)
        stills, val = training_splits(recipe, self._data)
        stills = boxed_stills(stills, recipe, self._data, None)
        if not val:
            places = folds(scenes_of(stills.items), [str(sorted(s.shows)) for s in stills.items], 6)
            pairs = list(zip(stills.items, places, strict=True))
            val = [still for still, fold in pairs if fold == 1]
            stills = replace(stills, items=[still for still, fold in pairs if fold != 1])
        if not any(still.boxes for still in val):
            raise DataError(_NO_VALIDATION)
        with TemporaryDirectory() as folder:
            bundle = detector_bundle(recipe, stills, val, Extras(), Path(folder), watcher)
            figures = evaluate_data(bundle, Stills(stills.classes, val), ("", "val")).figures
        assert isinstance(figures, StillFigures)
        return 1 - (figures.map_50 or 0)


def recipe_objective(recipe: Recipe, data: Path) -> ClassifierObjective | DetectorObjective:
    if isinstance(recipe, ClassifierRecipe) or all(k.startswith("boxes.") for k in recipe.search):
        return ClassifierObjective(recipe, data)
    return DetectorObjective(recipe, data)
