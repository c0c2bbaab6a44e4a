"""Measures the five published recipes, each beside a plain baseline and its ablations.

    python benchmarks/recipes.py DATA RECIPE [PATTERN OF VARIANTS' NAMES]

DATA is the folder that the model card describes. Bundles are left in runs/recipes.
"""

import re
import sys
from pathlib import Path

import numpy as np

from hearthwatch_tuner.datasets.examples import box_examples, split_examples, whole_examples
from hearthwatch_tuner.datasets.find import read_optional_split
from hearthwatch_tuner.datasets.scenes import folds
from hearthwatch_tuner.datasets.splits import examples_for, training_splits
from hearthwatch_tuner.evaluation.classes import picture_figures
from hearthwatch_tuner.evaluation.evaluate import evaluate
from hearthwatch_tuner.training.classifiers import fit_top, train_classifier
from hearthwatch_tuner.training.features import Features
from hearthwatch_tuner.training.fitting import Watcher, outputs_of
from hearthwatch_tuner.training.train import train
from hearthwatch_vision.bundles import Bundle
from hearthwatch_vision.recipes.loading import changed, load_recipe

B3 = "efficientnet_b3.ra2_in1k"
# Other weights where the paper's cannot be had, and larger batches for a GPU.
SUBSTITUTES = {
    "fire-sbilstm": [
        "data.sources=[cair]",
        f"backbones.efficientnet.name={B3}",
        "backbones.shufflenet.weights=trained_here",
    ],
    "fire-scene": ["data.most_per_class=600"],
    "forest-elm": ["data.sources=[percepti]", "backbones.squeezenet.weights=trained_here"],
    "flame-yolov5": [
        "training.batch_size=128",
        "training.epochs=4",
        "training.learning_rate=0.004",
    ],
    "objects": [
        "training.batch_size=96",
        "training.learning_rate=0.004",
        "boxes.training.batch_size=256",
        "boxes.training.backbone_epochs=4",
    ],
}
LINEAR = ["fusion={type: concat}", "head={type: linear}"]
SEEDS = range(3)


def recipe_for(name, overrides=()):
    return load_recipe(name, [*SUBSTITUTES.get(name, ()), *overrides])


def without(*backbones):
    return [f"backbones.{name}=null" for name in backbones]


def answers(spec, examples, test):
    """Trains, and gives the class that it finds for each of `test`."""
    features = Features(spec, examples)
    if spec.training.end_to_end:
        network, inputs = train_classifier(spec, examples, Watcher()), features.pictures(test)
    else:
        both = features.maps(examples.train), features.maps(examples.val)
        network, inputs = (
            fit_top(spec, len(examples.classes), *both, Watcher()),
            features.maps(test),
        )
    return [examples.classes[n] for n in outputs_of(network, inputs).argmax(1)]


def show(name, runs):
    parts = []
    for key in ("accuracy", "mean_recall", "mean_f_score"):
        values = 100 * np.array([getattr(run, key) for run in runs])
        parts.append(f"{key} {values.mean():.1f} ({values.min():.1f} to {values.max():.1f})")
    counts = {label: each.present for label, each in runs[0].classes.items()}
    print(f"{name}: {', '.join(parts)}; {len(runs)} seeds, on {counts}", flush=True)


def cross_validate(name, recipe, data, splits):
    """Five folds by scene. Each fold's own training part gives its validation set."""
    found = filter(None, (read_optional_split(data, s, recipe.data.sources) for s in splits))
    examples = whole_examples([still for stills in found for still in stills.items], recipe.data)
    places = folds([e.still.scene for e in examples], [e.label for e in examples], 5)
    truths, said = [], {seed: [] for seed in SEEDS}
    for fold in range(5):
        test = [e for e, place in zip(examples, places, strict=True) if place == fold]
        rest = [e for e, place in zip(examples, places, strict=True) if place != fold]
        truths += [example.label for example in test]
        for seed in SEEDS:
            spec = changed(recipe, {"training.seed": seed})
            said[seed] += answers(spec, split_examples(rest, [], recipe.data), test)
    show(name, [picture_figures(truths, each) for each in said.values()])


def examples_and_test(recipe, data):
    stills, val = training_splits(recipe, data)
    examples = examples_for(recipe, stills.items, val)
    make = box_examples if recipe.kind == "detector" else whole_examples
    test = make(read_optional_split(data, "test", recipe.data.sources).items, recipe.data)
    return examples, [example for example in test if example.label in examples.classes]


def on_test(name, recipe, spec, data):
    examples, test = examples_and_test(recipe, data)
    seeds = SEEDS[:1] if spec.training.end_to_end else SEEDS
    runs = [answers(changed(spec, {"training.seed": seed}), examples, test) for seed in seeds]
    show(name, [picture_figures([example.label for example in test], run) for run in runs])


def show_detector(name, bundle, data):
    figures = evaluate(bundle, data, "test").figures
    boxes, whole = figures.by_class, figures.classification
    each = {n: f"{c.right}/{c.reported}/{c.present}" for n, c in boxes.classes.items()}
    print(
        f"{name}: mAP {figures.map_50:.3f}, mean F {boxes.mean_f_score:.3f};"
        f" right/reported/present {each}; whole pictures {whole}",
        flush=True,
    )


def train_as(name, recipe, data):
    return train(recipe, data, Path("runs/recipes") / "-".join([recipe.name, *name.split()]))


def fire_sbilstm(name, recipe, data):
    cross_validate(name, recipe, data / "fire", ("train", "val", "test"))


def forest_elm(name, recipe, data):
    cross_validate(name, recipe, data / "fire", ("train", "val"))
    on_test(f"{name}, on test", recipe, recipe, data / "fire")


def fire_scene(name, recipe, data):
    on_test(name, recipe, recipe, data / "fire")


def flame_yolov5(name, recipe, data):
    show_detector(name, train_as(name, recipe, data / "fire"), data / "fire")


def objects(name, recipe, data):
    if name.startswith("boxes"):
        on_test(name, recipe, recipe.boxes, data / "objects")
        return
    bundle = train_as(name, recipe, data / "objects")
    show_detector(name, bundle, data / "objects")
    if recipe.boxes:
        first = bundle.manifest.model_copy(update={"recipe": changed(recipe, {"boxes": None})})
        show_detector(f"{name}, first stage alone", Bundle(bundle.folder, first), data / "objects")


VARIANTS = {
    fire_sbilstm: {
        "recipe": [],
        "no attention": ["head.attention=none"],
        "no BiLSTM": LINEAR,
        "no trained backbones": without("capsnet", "shufflenet"),
        "baseline": ["preprocess=[]", *without("capsnet", "shufflenet"), *LINEAR],
        "Sobel left out": ["preprocess=[]"],
        "Sobel alone": ["preprocess=[{type: sobel, share: 1}]"],
    },
    fire_scene: {
        "recipe": [],
        "no attention": ["fusion.spatial=false", "fusion.channel=false"],
        "one scale": ["fusion.kernels=[1]"],
        "baseline": [*without("resnet", "vgg"), *LINEAR],
        "end to end": ["training.end_to_end=true"],
        "end to end, half": [
            "pruned_share=0.5",
            "training.end_to_end=true",
            "training.backbone_rate_share=0.5",
            "training.epochs=20",
        ],
    },
    objects: {
        "boxes, recipe": [],
        "boxes, no attention": ["boxes.head.attention=none"],
        "boxes, no CapsNet": ["boxes.backbones.capsnet=null"],
        "boxes, baseline": [f"boxes.{s}" for s in ("preprocess=[]", *without("capsnet"), *LINEAR)],
        "whole recipe": [],
        "whole unfiltered": ["preprocess=[]", "boxes=null"],
    },
    flame_yolov5: {
        "recipe": [],
        "no segmentation": ["training.segmented_copies=null", "training.epochs=7"],
        "no bootstrap": ["training.bootstrap=false"],
        "baseline": [
            "training.segmented_copies=null",
            "training.bootstrap=false",
            "training.epochs=7",
        ],
    },
    forest_elm: {
        "recipe": [],
        "entropy of the features": ["fusion.of=feature"],
        "no selection": ["fusion={type: concat}"],
        "linear head": ["head={type: linear}"],
        "baseline": [*without("hog", "squeezenet"), *LINEAR],
    },
}

if __name__ == "__main__":
    data, recipe_name, wanted = Path(sys.argv[1]), sys.argv[2], "".join(sys.argv[3:])
    (measure,) = (each for each in VARIANTS if each.__name__ == recipe_name.replace("-", "_"))
    for name, overrides in VARIANTS[measure].items():
        if re.search(wanted, name):
            measure(name, recipe_for(recipe_name, overrides), data)
