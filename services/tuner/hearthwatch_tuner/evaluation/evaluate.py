"""From a model and a data set to figures."""

import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TypeVar

from hearthwatch_core.hazards import HAZARDS, Sensitivity
from hearthwatch_tuner.datasets.find import WHOLE, read_data
from hearthwatch_tuner.datasets.model import DataError, Stills
from hearthwatch_tuner.evaluation import Condition
from hearthwatch_tuner.evaluation.clips import ClipFigures, clip_figures, run_clip, run_held
from hearthwatch_tuner.evaluation.outcomes import Outcome, common_figures
from hearthwatch_tuner.evaluation.stills import StillFigures, run_still, still_figures
from hearthwatch_vision.bundles import Bundle
from hearthwatch_vision.runtime import Detector

T = TypeVar("T")
U = TypeVar("U")
Progress = Callable[[int, int], None]


@dataclass(frozen=True)
class Evaluation:
    figures: ClipFigures | StillFigures
    outcomes: Sequence[Outcome]


def on_all_cores(
    run: Callable[[T], U], items: Sequence[T], progress: Progress = lambda *_: None
) -> list[U]:
    """Decoding and inference release the interpreter's lock, so threads are enough."""
    results = []
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        for result in pool.map(run, items):
            results.append(result)
            progress(len(results), len(items))
    return results


def evaluate(
    bundle: Bundle,
    path: Path,
    split: str | None = None,
    condition: Condition = Condition.ORIGINAL,
    sensitivity: Sensitivity = Sensitivity.NORMAL,
    progress: Progress = lambda *_: None,
) -> Evaluation:
    split, data = read_data(path, [split] if split else ["test", "val", WHOLE])
    detector = Detector(bundle)
    about = {
        "model": f"{bundle.manifest.recipe.name} {bundle.manifest.version}",
        "data": str(path),
        "split": split,
        "condition": condition,
        "sensitivity": sensitivity,
    }
    if isinstance(data, Stills):
        if not set(data.classes) & set(HAZARDS):
            raise DataError(
                f"{path} has no class named fire or smoke, only {', '.join(data.classes)}"
            )
        # A still that says nothing either way about a hazard cannot be scored.
        hazards = set(data.classes) & set(HAZARDS)
        items = [
            still for still in data.items if still.shows & hazards or still.labelled >= hazards
        ]
        if condition is not Condition.HELD:
            stills = on_all_cores(
                lambda s: run_still(detector, s, condition, sensitivity), items, progress
            )
            values = about | common_figures(stills) | still_figures(stills)
            return Evaluation(StillFigures.model_validate(values), stills)
        items = [replace(s, boxes=(), unboxed=frozenset()) for s in items if not s.shows & hazards]
        clips = on_all_cores(lambda still: run_held(detector, still, sensitivity), items, progress)
    elif condition is Condition.HELD:
        raise DataError("the held condition needs stills, and this is a list of clips")
    else:
        clips = on_all_cores(
            lambda c: run_clip(detector, c, condition, sensitivity), data, progress
        )
    values = about | common_figures(clips) | clip_figures(clips)
    return Evaluation(ClipFigures.model_validate(values), clips)
