"""Ways to join the backbones' maps. Each gives batch x steps x `width`."""

import math
from collections.abc import Sequence

import torch
from torch import Tensor, nn

from hearthwatch_vision.recipes import classifiers as specs

_BINS = 16


class Concat(nn.Module):
    def __init__(self, channels: Sequence[int]) -> None:
        super().__init__()
        self.width = sum(channels)

    def forward(self, maps: list[Tensor]) -> Tensor:
        return torch.cat([each.mean((2, 3)) for each in maps], 1)[:, None]


class Cells(Concat):
    """A step for each cell. A backbone with one cell repeats it at every step."""

    def forward(self, maps: list[Tensor]) -> Tensor:
        steps = [each.flatten(2).transpose(1, 2) for each in maps]
        count = max(int(each.shape[1]) for each in steps)
        return torch.cat([each.expand(-1, count, -1) for each in steps], 2)


def entropy(counts: Tensor) -> Tensor:
    """In bits, along the last axis."""
    shares = counts / counts.sum(-1, keepdim=True).clamp(min=1)
    return -torch.xlogy(shares, shares).sum(-1) / math.log(2)


class Entropy(Concat):
    kept: Tensor

    def __init__(self, channels: Sequence[int], spec: specs.Entropy) -> None:
        super().__init__(channels)
        self.width, self._of = min(self.width, spec.features), spec.of
        self.register_buffer("kept", torch.arange(self.width))

    def choose(self, maps: list[Tensor], labels: Tensor) -> None:
        values, classes = super().forward(maps)[:, 0].T, int(labels.max()) + 1
        low, high = values.aminmax(dim=1, keepdim=True)
        bins = ((values - low) / (high - low).clamp(min=1e-9) * _BINS).long().clamp(max=_BINS - 1)
        counts = values.new_zeros(len(values), _BINS * classes)
        counts.scatter_add_(1, bins * classes + labels, torch.ones_like(values))
        counts = counts.view(-1, _BINS, classes)
        left_in_class = (entropy(counts) * counts.sum(2)).sum(1)
        worth = entropy(counts.sum(2)) if self._of == "feature" else -left_in_class
        self.kept = worth.argsort(descending=True, stable=True)[: self.width]

    def forward(self, maps: list[Tensor]) -> Tensor:
        return super().forward(maps)[..., self.kept]


class _Attended(nn.Module):
    def __init__(self, channels: int, spec: specs.Attention) -> None:
        super().__init__()
        width, self._spec = spec.width, spec
        self.width = width * (len(spec.kernels) + 1)
        self.narrow = nn.Conv2d(channels, 2 * width, 1)
        self.scales = nn.ModuleList(
            nn.Conv2d(2 * width, width, k | 1, padding=k // 2) for k in spec.kernels
        )
        self.scales.append(nn.Sequential(nn.MaxPool2d(3, 1, 1), nn.Conv2d(2 * width, width, 1)))
        self.norm = nn.BatchNorm2d(self.width)
        self.spatial = nn.Conv2d(self.width, 1, 3, padding=1)
        self.channel = nn.Sequential(
            nn.Linear(self.width, self.width // 8),
            nn.ReLU(),
            nn.Linear(self.width // 8, self.width),
        )

    def forward(self, maps: Tensor) -> Tensor:
        maps = self.narrow(maps)
        maps = self.norm(torch.cat([scale(maps).relu() for scale in self.scales], 1))
        if self._spec.spatial:
            maps = maps * self.spatial(maps).sigmoid()
        pooled: Tensor = maps.mean((2, 3))
        if self._spec.channel:
            pooled = pooled * self.channel(pooled).sigmoid()
        return pooled


class Attention(nn.Module):
    def __init__(self, channels: Sequence[int], spec: specs.Attention) -> None:
        super().__init__()
        blocks = [_Attended(count, spec) for count in channels]
        self.blocks, self.width = nn.ModuleList(blocks), sum(block.width for block in blocks)

    def forward(self, maps: list[Tensor]) -> Tensor:
        return torch.cat([b(each) for b, each in zip(self.blocks, maps, strict=True)], 1)[:, None]


def build_fusion(whole: specs.Classifier, channels: Sequence[int]) -> Concat | Attention:
    match whole.fusion:
        case specs.Entropy():
            return Entropy(channels, whole.fusion)
        case specs.Attention():
            return Attention(channels, whole.fusion)
        case specs.Cells():
            return Cells(channels)
    return Concat(channels)
