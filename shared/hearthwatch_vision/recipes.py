"""Recipes: typed descriptions of a model and of how it is trained."""

from pathlib import Path
from typing import Any, Literal

import yaml
from pydantic import BaseModel, ConfigDict, Field, ValidationError

from hearthwatch_core.errors import HearthwatchError

BUILT_IN = Path(__file__).parent / "recipe_files"


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)


class Network(Section):
    backbone: str = "mobilenetv3_large_100.ra_in1k"
    """A timm model name, with its weights' tag."""
    width: int = Field(64, ge=8, le=512)
    """Channels in the neck and heads."""
    input_pixels: int = Field(448 * 256, ge=64 * 64, le=2048 * 2048)
    """Pictures are scaled to about this area, keeping their shape."""


class Training(Section):
    epochs: int = Field(8, ge=1)
    batch_size: int = Field(32, ge=2)
    crop: int = Field(256, ge=64, multiple_of=32)
    learning_rate: float = Field(2e-3, gt=0)
    backbone_rate_share: float = Field(0.25, ge=0)
    """The backbone learns at this share of the rate."""
    frozen_stride: int = Field(4, ge=0)
    """Backbone layers up to this stride keep their pretrained weights."""
    hard_negative_boost: float = Field(6.0, ge=0)
    """A clear picture is drawn 1 + boost x (its last false score) times as often."""
    paste_share: float = Field(0.2, ge=0, le=1)
    """The share of clear pictures that get a flame or smoke pasted in."""
    degrade: bool = True
    """Vary exposure, colour, sharpness, noise and compression, for every class alike."""
    parent_share: float = Field(0.0, ge=0, lt=1)
    """After fine-tuning, the weights move this share of the way back, to forget less."""
    teacher: str | None = None
    """A timm vision transformer that labels smoke in pictures that have no smoke labels."""
    held_out_clip_share: float = Field(0.0, ge=0, lt=1)
    """The share of clip scenes kept out of training, for calibration."""
    excluded_sources: tuple[str, ...] = ()
    loosely_boxed_sources: tuple[str, ...] = ()
    """Their boxes are used only to say what a picture shows."""
    mislabelled_as_hazard: tuple[str, ...] = ()
    """File names, without the suffix, of pictures that are really clear."""
    seed: int = 0


class Recipe(Section):
    name: str = Field(pattern=r"^[\w.-]+$")
    kind: Literal["detector"] = "detector"
    network: Network = Network()
    training: Training = Training()


def load_recipe(name_or_file: str, overrides: list[str] | None = None) -> Recipe:
    """Loads a built-in recipe or a YAML file. Overrides read `section.key=value`."""
    built_in = {path.stem: path for path in BUILT_IN.glob("*.yaml")}
    path = built_in.get(name_or_file, Path(name_or_file))
    if not path.is_file():
        names = ", ".join(sorted(built_in))
        raise HearthwatchError(f"no recipe {name_or_file!r}: give a YAML file or one of {names}")
    try:
        values = Recipe.model_validate(yaml.safe_load(path.read_bytes())).model_dump()
        for override in overrides or []:
            _apply(values, override)
        return Recipe.model_validate(values)
    except (yaml.YAMLError, ValidationError) as error:
        raise HearthwatchError(f"recipe {name_or_file}: {error}") from error


def _apply(values: dict[str, Any], override: str) -> None:
    key, equals, text = override.partition("=")
    section, _, name = key.strip().rpartition(".")
    target = values.get(section) if section else values
    if not equals or not isinstance(target, dict):
        raise HearthwatchError(f"{override!r} should look like training.epochs=10")
    target[name] = yaml.safe_load(text)
