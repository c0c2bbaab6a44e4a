"""Detectors: a backbone and a neck that they share, and the heads of YOLOv10 or YOLOv5."""

from hearthwatch_nets.detectors.base import Detector
from hearthwatch_nets.detectors.yolov5 import YoloV5
from hearthwatch_nets.detectors.yolov10 import YoloV10
from hearthwatch_vision.recipes import DetectorRecipe

__all__ = ["Detector", "build_detector"]


def build_detector(recipe: DetectorRecipe, classes: int, *, pretrained: bool) -> Detector:
    kind = YoloV5 if recipe.network.head == "yolov5" else YoloV10
    return kind(recipe, classes, pretrained=pretrained)
