"""Chooses a model's thresholds from footage that it was not trained on."""

import itertools
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from hearthwatch_core.hazards import Sensitivity
from hearthwatch_media.frames import Pixels
from hearthwatch_media.sampling import CANDIDATE_INTERVAL_S
from hearthwatch_media.video import VideoFile
from hearthwatch_tuner.datasets.clips import Clip, is_held_out, read_clips
from hearthwatch_tuner.datasets.find import read_stills
from hearthwatch_tuner.datasets.model import DataError
from hearthwatch_tuner.evaluation import Condition
from hearthwatch_tuner.evaluation.evaluate import Progress, on_all_cores
from hearthwatch_tuner.evaluation.statistics import highest_allowed, share
from hearthwatch_tuner.evaluation.stills import run_still
from hearthwatch_vision.bundles import Bundle, write_manifest
from hearthwatch_vision.confirmation import Watch
from hearthwatch_vision.detections import Detection
from hearthwatch_vision.rules import Rule
from hearthwatch_vision.runtime import Detector

THRESHOLDS = (0.4, 0.5, 0.6, 0.7, 0.8)
"""No higher: real smoke would be missed, which clips that nearly all have flames cannot show."""
_STILL_FALSE_POSITIVES = 0.005
"""For each hazard."""
_LEAST_QUIET_S = 10.0
"""A shorter quiet clip is played back and forth, or it would pass just by ending too soon."""
_JUDGED_S = 30.0
"""Of each clip, from its onset. A later alarm counts as a miss."""
_MISS_COST = 5.0
"""In false alarms. Lateness costs its share of a miss."""

Shown = list[tuple[Pixels, list[Detection]]]


@dataclass(frozen=True)
class Calibration:
    bundle: Bundle
    summary: dict[str, str]


def calibrate(
    bundle: Bundle, stills: Path | None, clips: Path | None, progress: Progress = lambda *_: None
) -> Calibration:
    """Rewrites the manifest. `val` sets the thresholds for stills, and held-out clips for video."""
    detector, manifest, summary = Detector(bundle), bundle.manifest.model_copy(), {}
    if stills:
        manifest.thresholds = _still_thresholds(detector, stills, progress)
        summary["Thresholds for stills"] = _listed(manifest.thresholds)
    if clips:
        held_out = manifest.recipe.training.held_out_clip_share
        chosen = [clip for clip in read_clips(clips) if not held_out or is_held_out(clip, held_out)]
        if len({bool(clip.hazards) for clip in chosen}) < 2:
            raise DataError(f"{clips} needs held-out clips both with and without a hazard")
        times = np.array(on_all_cores(lambda clip: _alarm_times(detector, clip), chosen, progress))
        best = dict(
            zip(manifest.rules, (THRESHOLDS[i] for i in choose(chosen, times)), strict=True)
        )
        manifest.rules = {h: _with(rule, best[h]) for h, rule in manifest.rules.items()}
        summary |= {"Thresholds for video": _listed(best), **_cross_validated(chosen, times)}
    return Calibration(write_manifest(bundle.folder, manifest), summary)


def _listed(thresholds: Mapping[str, float]) -> str:
    return ", ".join(f"{hazard} {value}" for hazard, value in thresholds.items())


def _with(rule: Rule, threshold: float) -> Rule:
    return rule.model_copy(update={"threshold": threshold})


def _still_thresholds(detector: Detector, path: Path, progress: Progress) -> dict[str, float]:
    hazards = detector.manifest.thresholds.keys()
    clear = [s for s in read_stills(path, "val").items if not s.shows and s.labelled >= hazards]
    if not clear:
        raise DataError(f"the val split of {path} has no still without a hazard")
    outcomes = on_all_cores(
        lambda still: run_still(detector, still, Condition.ORIGINAL, Sensitivity.NORMAL),
        clear,
        progress,
    )
    bars = {
        hazard: highest_allowed([o.result.scores[hazard] for o in outcomes], _STILL_FALSE_POSITIVES)
        for hazard in hazards
    }
    return {hazard: min(max(round(bar + 0.005, 2), 0.5), 0.99) for hazard, bar in bars.items()}


def _alarm_times(detector: Detector, clip: Clip) -> list[list[float]]:
    """By hazard and threshold: seconds from the onset to the alarm, or infinity."""
    lead_s = min(clip.onset_s, 5.0)
    shown: Shown = []
    with VideoFile(clip.path) as video:
        for frame in video.frames():
            due_s = clip.onset_s - lead_s + len(shown) * CANDIDATE_INTERVAL_S
            if frame.time > clip.onset_s + _JUDGED_S:
                break
            if frame.time >= due_s - 1e-3:
                picture = frame.rgb(detector.input_size(frame.size))
                shown.append((picture, list(detector.detect(picture))))
    if not clip.hazards:
        count = max(len(shown), int(_LEAST_QUIET_S / CANDIDATE_INTERVAL_S))
        shown = list(itertools.islice(itertools.cycle(shown + shown[-2:0:-1]), count))
    return [
        [_first_alarm(shown, hazard, _with(rule, threshold)) - lead_s for threshold in THRESHOLDS]
        for hazard, rule in detector.manifest.rules.items()
    ]


def _first_alarm(shown: Shown, hazard: str, rule: Rule) -> float:
    if any(d.label == hazard and d.score > rule.threshold / 2 for _, found in shown for d in found):
        watch = Watch({hazard: rule})
        for number, (picture, detections) in enumerate(shown):
            if watch.observe(number * CANDIDATE_INTERVAL_S, picture, detections).alarms:
                return number * CANDIDATE_INTERVAL_S
    return np.inf


def _earliest(times: NDArray[np.float64], choice: Sequence[int]) -> NDArray[np.float64]:
    return np.asarray(times[:, range(len(choice)), choice].min(1))


def choose(clips: Sequence[Clip], times: NDArray[np.float64]) -> tuple[int, ...]:
    """For each hazard, the place in `THRESHOLDS` that costs least. `times` has a row per clip."""
    burning = np.array([bool(clip.hazards) for clip in clips])

    def cost(choice: tuple[int, ...]) -> float:
        alarm = _earliest(times, choice)
        lateness = (alarm[burning] / _JUDGED_S).clip(0, 1).sum()
        return float(_MISS_COST * lateness + np.isfinite(alarm[~burning]).sum())

    highest_first = range(len(THRESHOLDS) - 1, -1, -1)
    return min(itertools.product(highest_first, repeat=times.shape[1]), key=cost)


def _cross_validated(clips: Sequence[Clip], times: NDArray[np.float64]) -> dict[str, str]:
    """Each scene is judged at the thresholds that the other scenes choose."""
    scenes = np.array([clip.scene for clip in clips])
    alarmed = np.zeros(len(clips), bool)
    for scene in set(scenes):
        choice = choose([clip for clip in clips if clip.scene != scene], times[scenes != scene])
        alarmed[scenes == scene] = np.isfinite(_earliest(times[scenes == scene], choice))
    burning = np.array([bool(clip.hazards) for clip in clips])
    return {
        "Fires caught, cross-validated": str(share(alarmed[burning].tolist())),
        "Quiet clips that alarm, cross-validated": str(share(alarmed[~burning].tolist())),
    }
