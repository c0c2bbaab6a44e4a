"""Pretrained feature extractors from timm."""

from typing import Any

import numpy as np
import timm
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from hearthwatch_core.errors import HearthwatchError

STRIDES = (8, 16, 32)


def _create(name: str, setting: str, **options: Any) -> Any:
    """Never falls back to random weights."""
    try:
        return timm.create_model(name, **options)
    except (OSError, RuntimeError) as error:
        raise HearthwatchError(
            f"cannot get {name} ({error}). Choose another timm model with --set {setting}=NAME"
        ) from error


class PatchFeatures:
    """A frozen vision transformer that describes each patch of a square grid."""

    def __init__(self, name: str, grid: int) -> None:
        self._net = _create(name, "training.teacher", pretrained=True, dynamic_img_size=True).eval()
        side = grid * self._net.patch_embed.patch_size[0]
        self.size = side, side

    @torch.no_grad()
    def __call__(self, pictures: NDArray[np.uint8]) -> NDArray[np.float32]:
        mean, std = (torch.tensor(self._net.pretrained_cfg[key]) for key in ("mean", "std"))
        scaled = ((torch.from_numpy(pictures) / 255 - mean) / std).permute(0, 3, 1, 2)
        tokens = self._net.forward_features(scaled)[:, self._net.num_prefix_tokens :]
        return np.asarray(tokens, np.float32)


class Backbone(nn.Module):
    """Takes RGB bytes as batch x height x width x 3, and gives maps at `STRIDES`."""

    mean: Tensor
    scale: Tensor

    def __init__(self, name: str, *, pretrained: bool) -> None:
        super().__init__()
        net = _create(name, "network.backbone", pretrained=pretrained, features_only=True)
        self.net: Any = net
        reductions = net.feature_info.reduction()
        self._levels = [reductions.index(stride) for stride in STRIDES]
        self.channels: list[int] = [net.feature_info.channels()[i] for i in self._levels]
        mean, std = (torch.tensor(net.pretrained_cfg[key]) * 255 for key in ("mean", "std"))
        self.register_buffer("mean", mean.view(1, 3, 1, 1), persistent=False)
        self.register_buffer("scale", 1 / std.view(1, 3, 1, 1), persistent=False)
        self._frozen: list[nn.Module] = []

    def forward(self, pictures: Tensor) -> list[Tensor]:
        maps = self.net((pictures.permute(0, 3, 1, 2).float() - self.mean) * self.scale)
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
