"""From data sets to a model bundle."""

import shutil
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import torch

from hearthwatch_core.hazards import HAZARDS
from hearthwatch_nets.detector import Detector
from hearthwatch_nets.export import export_files, load_detector
from hearthwatch_tuner.datasets.clips import is_held_out, read_clips
from hearthwatch_tuner.datasets.find import WHOLE, read_stills
from hearthwatch_tuner.datasets.model import DataError, Still, Stills
from hearthwatch_tuner.training.clip_frames import extract_frames
from hearthwatch_tuner.training.loop import Progress, Trainer, blend
from hearthwatch_tuner.training.teacher import with_smoke_filled_in
from hearthwatch_vision.bundles import Bundle, open_bundle, write_bundle
from hearthwatch_vision.recipes import Recipe

_LEAST_CLEAR_SHARE, _MOST_REPEATS = 0.03, 20


def train(
    recipe: Recipe,
    data: Path,
    out: Path,
    *,
    clips: Sequence[Path] = (),
    clear: Sequence[Path] = (),
    start_from: str | None = None,
    progress: Progress = lambda *_: None,
) -> Bundle:
    """Trains on the `train` split of `data`, on frames of `clips`, and on hazard-free `clear`."""
    work = out / "unfinished"
    work.mkdir(parents=True, exist_ok=True)
    parent = open_bundle(start_from) if start_from else None
    stills = _gather(recipe, _training_split(data, parent), clips, clear, work)
    torch.manual_seed(recipe.training.seed)
    detector = _starting_point(recipe, stills.classes, parent)
    trained = Trainer(detector, stills, recipe).run(work / "checkpoint.pt", progress)
    if parent and recipe.training.parent_share:
        blend(trained.cpu(), load_detector(parent), recipe.training.parent_share)
    bundle = write_bundle(out, recipe, stills.classes, export_files(trained), parent)
    shutil.rmtree(work)
    return bundle


def _training_split(data: Path, parent: Bundle | None) -> Stills:
    stills = read_stills(data, "train", WHOLE)
    boxed = {name for still in stills.items for name, _ in still.boxes}
    if not boxed:
        raise DataError(f"{data} has no boxes, and a detector needs some to learn from")
    if parent is None:
        return stills
    classes = parent.manifest.classes
    if unknown := boxed - set(classes):
        raise DataError(f"{data} has classes that the model lacks: {', '.join(sorted(unknown))}")
    if missing := set(classes) - boxed:
        raise DataError(
            f"{data} has no {' or '.join(sorted(missing))} box: the model would unlearn it"
        )
    return Stills(classes, stills.items)


def _gather(
    recipe: Recipe, stills: Stills, clips: Sequence[Path], clear: Sequence[Path], work: Path
) -> Stills:
    if recipe.training.teacher and "smoke" in stills.classes:
        stills = with_smoke_filled_in(stills, recipe.training.teacher, work / "teacher.json")
    items = [fixed for still in stills.items for fixed in _corrected(still, recipe, stills.classes)]
    for path in clear:
        more = read_stills(path, "train", WHOLE).items
        if burning := next((still for still in more if still.shows & set(HAZARDS)), None):
            raise DataError(f"{burning.path} is labelled with a hazard, so it is not clear")
        # A handful of false alarms would otherwise drown among thousands of pictures.
        repeats = max(
            1, min(_MOST_REPEATS, int(_LEAST_CLEAR_SHARE * len(stills.items) / len(more)))
        )
        items += [replace(s, boxes=(), labelled=frozenset(stills.classes)) for s in more] * repeats
    share = recipe.training.held_out_clip_share
    kept = [clip for path in clips for clip in read_clips(path) if not is_held_out(clip, share)]
    items += extract_frames(kept, stills.classes, work / "frames")
    excluded = recipe.training.excluded_sources
    return Stills(stills.classes, [still for still in items if still.source not in excluded])


def _corrected(still: Still, recipe: Recipe, classes: tuple[str, ...]) -> list[Still]:
    if still.path.stem in recipe.training.mislabelled_as_hazard:
        # What fooled a labeller makes the hardest negative there is.
        return [Still(still.path, labelled=frozenset(classes), source=still.source)] * 6
    if still.source in recipe.training.loosely_boxed_sources and still.boxes:
        return [Still(still.path, unboxed=still.shows, source=still.source)]
    return [still]


def _starting_point(recipe: Recipe, classes: tuple[str, ...], bundle: Bundle | None) -> Detector:
    if bundle is None:
        return Detector(recipe.network, len(classes), pretrained=True)
    if bundle.manifest.recipe.network != recipe.network:
        raise DataError(f"{bundle.folder} has another network than the recipe")
    return load_detector(bundle)
