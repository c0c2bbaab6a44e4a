"""Model bundles: a folder with a manifest, an ONNX graph and safetensors weights."""

import hashlib
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, ValidationError

from hearthwatch_core.errors import HearthwatchError
from hearthwatch_vision.recipes import Recipe
from hearthwatch_vision.rules import DEFAULT_RULES, Rule

SHIPPED = Path(__file__).parent / "models"
DEFAULT_MODEL = "fire-smoke"
MANIFEST, GRAPH, WEIGHTS = "manifest.json", "model.onnx", "weights.safetensors"


class Manifest(BaseModel):
    format: Literal[1] = 1
    version: str
    recipe: Recipe
    classes: tuple[str, ...]
    thresholds: dict[str, float]
    """For each hazard, the score from which a single still is reported."""
    rules: dict[str, Rule]
    """For each hazard, what counts as evidence in video."""
    sha256: dict[str, str]


@dataclass(frozen=True)
class Bundle:
    folder: Path
    manifest: Manifest

    def read(self, name: str) -> bytes:
        """One of the bundle's files, checked against the manifest."""
        try:
            content = (self.folder / name).read_bytes()
        except OSError as error:
            raise HearthwatchError(f"model {self.folder}: {name}: {error.strerror}") from error
        if hashlib.sha256(content).hexdigest() != self.manifest.sha256.get(name):
            raise HearthwatchError(f"model {self.folder}: {name} does not match its checksum")
        return content


def open_bundle(name_or_folder: str | Path = DEFAULT_MODEL) -> Bundle:
    shipped = {path.parent.name: path.parent for path in SHIPPED.glob(f"*/{MANIFEST}")}
    folder = shipped.get(str(name_or_folder), Path(name_or_folder))
    if not (folder / MANIFEST).is_file():
        raise HearthwatchError(
            f"no model {str(name_or_folder)!r}: give a folder that holds {MANIFEST},"
            f" or one of {', '.join(sorted(shipped))}"
        )
    try:
        return Bundle(folder, Manifest.model_validate_json((folder / MANIFEST).read_bytes()))
    except ValidationError as error:
        raise HearthwatchError(f"model {folder}: {MANIFEST} cannot be used: {error}") from error


def write_bundle(
    folder: Path,
    recipe: Recipe,
    classes: tuple[str, ...],
    files: dict[str, bytes],
    parent: Bundle | None = None,
) -> Bundle:
    """The version is part of the graph's checksum. A fine-tuned model keeps its parent's rules."""
    folder.mkdir(parents=True, exist_ok=True)
    for name, content in files.items():
        (folder / name).write_bytes(content)
    sums = {name: hashlib.sha256(content).hexdigest() for name, content in files.items()}
    rules = {hazard: rule for hazard, rule in DEFAULT_RULES.items() if hazard in classes}
    manifest = Manifest(
        version=sums[GRAPH][:12],
        recipe=recipe,
        classes=classes,
        thresholds=parent.manifest.thresholds if parent else dict.fromkeys(rules, 0.5),
        rules=parent.manifest.rules if parent else rules,
        sha256=sums,
    )
    return write_manifest(folder, manifest)


def write_manifest(folder: Path, manifest: Manifest) -> Bundle:
    (folder / MANIFEST).write_text(manifest.model_dump_json(indent=2) + "\n")
    return Bundle(folder, manifest)
