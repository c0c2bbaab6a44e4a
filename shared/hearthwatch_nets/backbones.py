"""Pretrained feature extractors from timm."""

import logging
from typing import Any

import timm
from torch import Tensor, nn
from torch.nn import functional as F  # noqa: N812

from hearthwatch_core.errors import HearthwatchError
from hearthwatch_nets.filters import Normalise

STRIDES = (8, 16, 32)

# It would warn of the classifier's weights, which a backbone leaves out on purpose.
logging.getLogger("timm.models._builder").setLevel(logging.ERROR)


def create_timm(name: str, setting: str, **options: Any) -> Any:
    """Never falls back to random weights."""
    try:
        return timm.create_model(name, **options)
    except (OSError, RuntimeError) as error:
        raise HearthwatchError(
            f"cannot get the weights {name} ({type(error).__name__}): check the name and the way"
            f" to huggingface.co, or choose another timm model with --set {setting}=NAME"
        ) from error


class PatchFeatures(nn.Module):
    """A frozen vision transformer that describes each patch of a grid."""

    def __init__(self, name: str) -> None:
        super().__init__()
        self.net = create_timm(name, "training.teacher", pretrained=True, dynamic_img_size=True)
        self.normalise = Normalise(self.net.pretrained_cfg["mean"], self.net.pretrained_cfg["std"])
        self.patch: int = self.net.patch_embed.patch_size[0]
        self.channels: int = self.net.num_features
        self.eval().requires_grad_(False)

    def forward(self, pictures: Tensor, grid: int) -> Tensor:
        """From RGB bytes as batch x height x width x 3 to batch x patches x channels."""
        scaled = pictures.permute(0, 3, 1, 2).float()
        scaled = F.interpolate(scaled, grid * self.patch, mode="bilinear")
        tokens: Tensor = self.net.forward_features(self.normalise(scaled))
        return tokens[:, self.net.num_prefix_tokens :]


class Backbone(nn.Module):
    """Takes batch x 3 x height x width from 0 to 255, and gives maps at `STRIDES`."""

    def __init__(self, name: str, *, pretrained: bool) -> None:
        super().__init__()
        net = create_timm(name, "network.backbone", pretrained=pretrained, features_only=True)
        self.net: Any = net
        reductions = net.feature_info.reduction()
        self._levels = [reductions.index(stride) for stride in STRIDES]
        self.channels: list[int] = [net.feature_info.channels()[i] for i in self._levels]
        self.normalise = Normalise(net.pretrained_cfg["mean"], net.pretrained_cfg["std"])
        self._frozen: list[nn.Module] = []

    def forward(self, pictures: Tensor) -> list[Tensor]:
        maps = self.net(self.normalise(pictures))
        return [maps[level] for level in self._levels]

    def freeze_up_to(self, stride: int) -> None:
        """Fixes the early layers, whose large maps make them the dearest to train."""
        stages = [s["module"] for s in self.net.feature_info.info if s["reduction"] <= stride]
        if not stages:
            return
        last = (f"{stages[-1]}.", f"{stages[-1].replace('.', '_')}.")
        leaves = [(f"{name}.", m) for name, m in self.net.named_modules() if m._parameters]
        end = max((i + 1 for i, (name, _) in enumerate(leaves) if name.startswith(last)), default=0)
        self._frozen = [module.requires_grad_(False) for _, module in leaves[:end]]

    def train(self, mode: bool = True) -> "Backbone":
        super().train(mode)
        for module in self._frozen:
            module.eval()
        return self
