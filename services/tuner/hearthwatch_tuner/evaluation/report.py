"""An evaluation as one HTML file that needs nothing else."""

import base64
import io
from collections.abc import Sequence
from pathlib import Path

from jinja2 import Environment, PackageLoader
from matplotlib.figure import Figure
from sklearn import metrics

from hearthwatch_core.hazards import HAZARDS, Sighting
from hearthwatch_media.frames import Frame, ImageFrame, fit_within
from hearthwatch_media.stills import encode_jpeg, is_still, read_still
from hearthwatch_media.video import VideoFile
from hearthwatch_tuner.evaluation.clips import ClipOutcome
from hearthwatch_tuner.evaluation.evaluate import Evaluation
from hearthwatch_tuner.evaluation.outcomes import LABELS, Outcome, worst_mistakes
from hearthwatch_tuner.evaluation.stills import hazard_scores
from hearthwatch_tuner.evaluation.summary import summary
from hearthwatch_vision.annotate import draw

_GALLERY = 12
"""Of each kind of mistake."""


def write_report(evaluation: Evaluation, path: Path) -> None:
    mistakes = worst_mistakes(evaluation.outcomes)
    galleries = {
        "Missed": [_card(o) for o in [o for o in mistakes if o.shows][:_GALLERY]],
        "False alarms": [_card(o) for o in [o for o in mistakes if not o.shows][:_GALLERY]],
    }
    templates = Environment(loader=PackageLoader(__package__, ""), autoescape=True)
    page = templates.get_template("report.html").render(
        figures=evaluation.figures,
        summary=summary(evaluation.figures),
        curves=_curves(evaluation.outcomes),
        labels=LABELS,
        galleries=galleries,
    )
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(page, "utf-8", errors="replace")


def _data_uri(kind: str, content: bytes) -> str:
    return f"data:image/{kind};base64,{base64.b64encode(content).decode()}"


def _curves(outcomes: Sequence[Outcome]) -> str:
    figure = Figure(figsize=(10, 3.8), layout="constrained")
    left, right = figure.subplots(1, 2)
    left.set(title="By each file's highest score", xlabel="False positives", ylabel="Found")
    left.set_xscale("symlog", linthresh=0.01)
    left.xaxis.set_major_formatter("{x:.0%}")
    clips = [o for o in outcomes if isinstance(o, ClipOutcome) and o.shows]
    for hazard in HAZARDS:
        positives, negatives = hazard_scores(outcomes, hazard)
        if positives and negatives:
            truth, scores = [1] * len(positives) + [0] * len(negatives), positives + negatives
            left.plot(*metrics.roc_curve(truth, scores)[:2], label=hazard)
            left.legend(loc="lower right")
            if not clips:
                right.plot(*metrics.precision_recall_curve(truth, scores)[1::-1], label=hazard)
                right.set(title="Precision against recall", xlabel="Recall", ylabel="Precision")
    if clips:
        delays = sorted(o.delay_s for o in clips if o.delay_s is not None)
        right.step([0, *delays], [n / len(clips) for n in range(len(delays) + 1)], where="post")
        right.set(title="Time to alarm", xlabel="Seconds from onset", ylabel="Fires caught")
    for axes in (left, right):
        axes.grid(alpha=0.3)
        axes.yaxis.set_major_formatter("{x:.0%}")
    buffer = io.BytesIO()
    figure.savefig(buffer, format="svg")
    return _data_uri("svg+xml", buffer.getvalue())


def _card(outcome: Outcome) -> dict[str, object]:
    incidents = outcome.result.incidents[:1]
    frame = _frame_at(
        outcome.path, incidents[0].alarm_s if incidents else outcome.result.seconds / 2
    )
    sightings = [Sighting(i.hazard, i.confidence, i.box, 0) for i in incidents]
    jpeg = encode_jpeg(draw(frame.rgb(fit_within(frame.size, 480)), sightings), quality=75)
    return {"picture": _data_uri("jpeg", jpeg), "outcome": outcome}


def _frame_at(path: Path, seconds: float) -> Frame:
    if is_still(path):
        return ImageFrame(read_still(path))
    with VideoFile(path) as video:
        for frame in video.frames():
            if frame.time >= seconds - 0.01:
                break
        return frame
