"""What a training step is worth: a short run on a fifth of the stills, with the given settings.

usage: ablation.py DATA [KEY=VALUE...]   For example: ablation.py data training.paste_share=0

It prints the share of validation stills with a hazard that are found at 1% false positives.
"""

import sys
import tempfile
from pathlib import Path

import torch
from hearthwatch_nets.detector import Detector as Network

from hearthwatch_core.hazards import Sensitivity
from hearthwatch_nets.export import export_files
from hearthwatch_tuner.datasets.find import read_stills
from hearthwatch_tuner.datasets.model import Stills
from hearthwatch_tuner.evaluation import Condition
from hearthwatch_tuner.evaluation.statistics import highest_allowed, share
from hearthwatch_tuner.evaluation.stills import run_still
from hearthwatch_tuner.training.loop import Trainer
from hearthwatch_vision.bundles import write_bundle
from hearthwatch_vision.recipes.loading import load_recipe
from hearthwatch_vision.runtime import Detector


def main(data, *overrides):
    torch.set_num_threads(1)
    torch.manual_seed(0)
    recipe = load_recipe("fire-smoke", ["training.epochs=3", "training.batch_size=16", *overrides])
    train, val = (read_stills(Path(data, "fire"), split) for split in ("train", "val"))
    network = Network(recipe.network, len(train.classes), pretrained=True)
    with tempfile.TemporaryDirectory() as folder:
        trainer = Trainer(network, Stills(train.classes, train.items[::5]), recipe)
        files = export_files(trainer.run(Path(folder, "checkpoint"), lambda *_: None))
        detector = Detector(write_bundle(Path(folder), recipe, train.classes, files))
    for condition in (Condition.ORIGINAL, Condition.DEGRADED, Condition.GREYSCALE):
        outcomes = [run_still(detector, s, condition, Sensitivity.NORMAL) for s in val.items]
        bar = highest_allowed([o.score for o in outcomes if not o.shows], 0.01)
        print(
            *overrides, condition, share([o.score > bar for o in outcomes if o.shows]), flush=True
        )


if __name__ == "__main__":
    main(*sys.argv[1:] or sys.exit(__doc__))
