"""Measurements that travel with a bundle, so that the registry can compare like with like."""

import hashlib
from pathlib import Path

from hearthwatch_tuner.datasets.find import DataSet
from hearthwatch_tuner.datasets.model import Still, Stills
from hearthwatch_tuner.evaluation.evaluate import evaluate_data, with_hazards_named
from hearthwatch_tuner.evaluation.statistics import share
from hearthwatch_tuner.evaluation.summary import summary
from hearthwatch_vision.bundles import Bundle, Measurement, open_bundle, write_manifest


def measure(bundle: Bundle, data: DataSet, name: tuple[str, str]) -> Measurement:
    evaluation = evaluate_data(bundle, data, name)
    if isinstance(data, Stills):
        contents = sorted((still.checksum, sorted(still.shows)) for still in data.items)
    else:
        contents = sorted((Still(clip.path).checksum, sorted(clip.hazards)) for clip in data)
    fires = share([outcome.found for outcome in evaluation.outcomes if "fire" in outcome.shows])
    rows = {
        key: text
        for key, text in summary(evaluation.figures).items()
        if key not in ("Model", "Data")
    }
    return Measurement(
        model=bundle.manifest.identity,
        data=f"{Path(name[0]).name} ({name[1]})",
        fingerprint=hashlib.sha256(repr(contents).encode()).hexdigest()[:16],
        fire_recall=fires.value if fires else None,
        figures=({"Fire recall": str(fires)} if fires else {}) | rows,
    )


def record_validation(
    bundle: Bundle, val: list[Still], data: Path, parent: Bundle | None
) -> Bundle:
    """Also measures the models that this one is likely to replace."""
    manifest = bundle.manifest
    if not val:
        return bundle
    stills = Stills(manifest.classes, [with_hazards_named(still, manifest) for still in val])
    rivals = [open_bundle(), *([parent] if parent else [])] if manifest.rules else []
    models = {each.manifest.identity: each for each in (bundle, *rivals)}
    manifest.measurements = [measure(each, stills, (str(data), "val")) for each in models.values()]
    return write_manifest(bundle.folder, manifest)
