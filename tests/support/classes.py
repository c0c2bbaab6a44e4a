"""A small data set with a folder for each class, and recipes cut down to train on it in seconds."""

import numpy as np
from PIL import Image

from support.footage import DemoScene

SMALL_NET = "mobilenetv3_large_100.ra_in1k"
TINY_ELM = [
    "backbones.squeezenet=null",
    "backbones.inception=null",
    "backbones.hog.size=64",
    "backbones.hog.cell=8",
    "head.units=200",
    "search={head.penalty: {low: 0.001, high: 100, log: true}, head.units: {low: 20, high: 300}}",
]


def write_class_folders(root, names=("Fire", "no_fire"), count=14):
    """The demo room from many angles. It burns in all classes but the last."""
    rng, scene = np.random.default_rng(0), DemoScene()
    for name in names:
        (root / name).mkdir(parents=True)
        for number in range(count):
            picture = scene.draw(60 if name == names[-1] else 20 + number)
            width, height = picture.size
            left, top, right, bottom = rng.uniform(0, (0.35, 0.15, 0.1, 0.1))
            crop = picture.crop(
                (left * width, top * height, (1 - right) * width, (1 - bottom) * height)
            )
            blotches = Image.fromarray(rng.integers(0, 255, (4, 4), np.uint8)).convert("RGB")
            mixed = Image.blend(crop, blotches.resize(crop.size), 0.15)
            mixed.save(root / name / f"{number}.jpg")
    return root
