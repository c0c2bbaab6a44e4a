"""Recipes: typed descriptions of a model and of how it is trained."""

from typing import Annotated

from pydantic import Field

from hearthwatch_vision.recipes.classifiers import ClassifierRecipe
from hearthwatch_vision.recipes.detectors import DetectorRecipe, HubRecipe

Recipe = Annotated[DetectorRecipe | ClassifierRecipe, Field(discriminator="kind")]

__all__ = ["ClassifierRecipe", "DetectorRecipe", "HubRecipe", "Recipe"]
