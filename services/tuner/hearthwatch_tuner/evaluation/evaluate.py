"""From a model and a data set to figures."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from hearthwatch_core.hazards import HAZARDS, Sensitivity
from hearthwatch_tuner.datasets.find import WHOLE, DataSet, read_data
from hearthwatch_tuner.datasets.model import Still, Stills, from_sources
from hearthwatch_tuner.datasets.names import DataError, hazard_of
from hearthwatch_tuner.evaluation import Condition
from hearthwatch_tuner.evaluation.clips import ClipFigures, clip_figures, run_clip, run_held
from hearthwatch_tuner.evaluation.outcomes import Outcome, common_figures
from hearthwatch_tuner.evaluation.stills import StillFigures, run_still, still_figures
from hearthwatch_tuner.parallel import Progress, on_all_cores
from hearthwatch_vision.bundles import Bundle, Manifest
from hearthwatch_vision.runtime import Detector


@dataclass(frozen=True)
class Evaluation:
    figures: ClipFigures | StillFigures
    outcomes: Sequence[Outcome]


def evaluate(
    bundle: Bundle,
    path: Path,
    split: str | None = None,
    condition: Condition = Condition.ORIGINAL,
    sensitivity: Sensitivity = Sensitivity.NORMAL,
    progress: Progress = lambda *_: None,
    sources: Sequence[str] = (),
) -> Evaluation:
    split, data = read_data(path, [split] if split else ["test", "val", WHOLE])
    if isinstance(data, Stills):
        data = Stills(data.classes, from_sources(data.items, sources))
        _require_common_classes(bundle.manifest, data, path)
    return evaluate_data(bundle, data, (str(path), split), condition, sensitivity, progress)


def evaluate_data(
    bundle: Bundle,
    data: DataSet,
    name: tuple[str, str],
    condition: Condition = Condition.ORIGINAL,
    sensitivity: Sensitivity = Sensitivity.NORMAL,
    progress: Progress = lambda *_: None,
) -> Evaluation:
    """`name` is that of the data set and of its split."""
    detector, manifest = Detector(bundle), bundle.manifest
    about = {
        "model": f"{manifest.recipe.name} {manifest.version}",
        "data": name[0],
        "split": name[1],
        "condition": condition,
        "sensitivity": sensitivity,
    }
    if isinstance(data, Stills):
        items = [with_hazards_named(still, manifest) for still in data.items]
        hazards = frozenset(
            h for still in items for h in still.labelled | still.shows if h in HAZARDS
        )
        hazards = hazards or frozenset(HAZARDS)
        if condition is not Condition.HELD:
            stills = on_all_cores(
                lambda s: run_still(detector, s, condition, sensitivity, hazards), items, progress
            )
            scored = [outcome for outcome in stills if outcome.is_scored]
            values = about | common_figures(scored) | still_figures(stills, manifest)
            return Evaluation(StillFigures.model_validate(values), scored)
        items = [s for s in items if s.labelled >= hazards and not s.shows & hazards]
        items = [replace(still, boxes=(), unboxed=frozenset()) for still in items]
        clips = on_all_cores(lambda still: run_held(detector, still, sensitivity), items, progress)
    elif condition is Condition.HELD:
        raise DataError("the held condition needs stills, and this is a list of clips")
    elif not manifest.rules:
        raise DataError("the model has no class that is fire or smoke, so clips cannot test it")
    else:
        clips = on_all_cores(
            lambda c: run_clip(detector, c, condition, sensitivity), data, progress
        )
    values = about | common_figures(clips) | clip_figures(clips)
    return Evaluation(ClipFigures.model_validate(values), clips)


def with_hazards_named(still: Still, manifest: Manifest) -> Still:
    """Calls each hazard `fire` or `smoke`, as the model does."""

    def named(name: str) -> str:
        return (
            manifest.hazards.get(name) or (name not in manifest.classes and hazard_of(name)) or name
        )

    unboxed, labelled = frozenset(map(named, still.unboxed)), frozenset(map(named, still.labelled))
    if still.label in manifest.classes:
        own = manifest.hazards.get(still.label)
        unboxed = unboxed if own else unboxed - set(HAZARDS)
        labelled |= frozenset(() if own or still.boxes else HAZARDS)
    boxes = tuple((named(name), box) for name, box in still.boxes)
    return replace(still, boxes=boxes, labelled=labelled, unboxed=unboxed)


def _require_common_classes(manifest: Manifest, data: Stills, path: Path) -> None:
    known = {*manifest.classes, *manifest.rules}
    items = [with_hazards_named(still, manifest) for still in data.items]
    for still in items:
        if still.label and still.unboxed - known - {
            *HAZARDS,
            *manifest.recipe.data.ignored_classes,
        }:
            raise DataError(
                f"{still.path}: the label {still.label!r} is not fire, smoke, fire+smoke or none,"
                " nor one of the model's classes"
            )
    if not any(known & (still.labelled | still.shows | {still.label}) for still in items):
        raise DataError(
            f"{path} has no class named {' or '.join(manifest.reported)},"
            f" only {', '.join(data.classes)}"
        )
