"""Backbones of any kind, each giving a small square map."""

import math

import torch
import torchvision
from torch import Tensor, nn

from hearthwatch_core.errors import HearthwatchError
from hearthwatch_nets.backbones import create_timm
from hearthwatch_nets.classifiers.capsules import CapsNet
from hearthwatch_nets.classifiers.hog import Hog
from hearthwatch_nets.filters import IMAGENET, Normalise, Shrink
from hearthwatch_vision.recipes import classifiers as specs


class _Timm(nn.Module):
    def __init__(self, spec: specs.Cnn, setting: str, *, pretrained: bool) -> None:
        super().__init__()
        self.net = create_timm(spec.name, f"{setting}.name", pretrained=pretrained, num_classes=0)
        self.net.pre_logits = nn.Identity()  # In VGG, 120 million weights that are not used.
        self.normalise = Normalise(self.net.pretrained_cfg["mean"], self.net.pretrained_cfg["std"])

    def forward(self, pictures: Tensor) -> Tensor:
        maps: Tensor = self.net.forward_features(self.normalise(pictures))
        return maps


def _torchvision(spec: specs.Cnn, setting: str, *, pretrained: bool) -> nn.Module:
    """Never falls back to random weights."""
    try:
        net = torchvision.models.get_model(spec.name, weights="DEFAULT" if pretrained else None)
    except (OSError, ValueError, RuntimeError) as error:
        raise HearthwatchError(
            f"cannot get torchvision's weights for {spec.name} ({type(error).__name__}). Train it"
            f" on your data with --set {setting}.weights=trained_here, or name another model with"
            f" --set {setting}.name=NAME"
        ) from error
    layers = [m for name, m in net.named_children() if name not in ("avgpool", "fc", "classifier")]
    return nn.Sequential(Normalise(*IMAGENET), *layers)


def _body(spec: specs.Backbone, setting: str, classes: int, *, pretrained: bool) -> nn.Module:
    if isinstance(spec, specs.Hog):
        return Hog(spec)
    if isinstance(spec, specs.CapsNet):
        return nn.Sequential(Normalise(*IMAGENET), CapsNet(spec, classes))
    build = _Timm if spec.type == "timm" else _torchvision
    return build(spec, setting, pretrained=pretrained and not starts_random(spec))


def starts_random(spec: specs.Backbone) -> bool:
    if isinstance(spec, specs.Cnn):
        return spec.weights == "trained_here"
    return isinstance(spec, specs.CapsNet)


def _prune(body: nn.Module, example: Tensor, share: float) -> None:
    """Drops the weakest channels of every layer. The shapes that result depend on `share` alone."""
    import torch_pruning

    importance = torch_pruning.importance.GroupMagnitudeImportance()
    ratio = 1 - math.sqrt(1 - share)  # A layer loses both inputs and outputs.
    torch_pruning.pruner.BasePruner(body, example, importance, pruning_ratio=ratio).step()


class Extractor(nn.Module):
    """Takes preprocessed pictures of the classifier's side."""

    def __init__(
        self,
        whole: specs.Classifier,
        name: str,
        classes: int,
        *,
        pretrained: bool,
        within: str = "",
    ) -> None:
        super().__init__()
        spec, setting = whole.backbones[name], f"{within}backbones.{name}"
        self.resize = Shrink(whole.side, spec.size)
        self.body = _body(spec, setting, classes, pretrained=pretrained).eval()
        example = torch.zeros(1, 3, spec.size, spec.size)
        try:
            if whole.pruned_share and isinstance(spec, specs.Cnn) and not starts_random(spec):
                _prune(self.body, example, whole.pruned_share)
            with torch.no_grad():
                _, self.channels, side, _ = self.body(example).shape
        except (RuntimeError, ValueError, AssertionError) as error:
            raise HearthwatchError(
                f"{setting} gives no feature map for a picture of {spec.size} pixels: {error}"
            ) from error
        self.pool = Shrink(side, whole.grid if isinstance(spec, specs.Cnn) else 1)

    def forward(self, pictures: Tensor) -> Tensor:
        maps: Tensor = self.pool(self.body(self.resize(pictures)))
        return maps
