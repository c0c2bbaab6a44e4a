"""Preprocessing as part of the network, so that training, the CPU and the GPU share it.

Each filter takes and gives batch x 3 x height x width, from 0 to 255.
"""

from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn import functional as F  # noqa: N812

from hearthwatch_vision.recipes import common


class Sobel(nn.Module):
    kernels: Tensor

    def __init__(self, spec: common.Sobel) -> None:
        super().__init__()
        across = torch.tensor([[-1.0, 0, 1], [-2, 0, 2], [-1, 0, 1]])
        kernels = torch.stack((across, across.T))[:, None].repeat(3, 1, 1, 1)
        self.register_buffer("kernels", kernels, persistent=False)
        self._share = spec.share

    def forward(self, pictures: Tensor) -> Tensor:
        padded = F.pad(pictures, (1, 1, 1, 1), mode="reflect")
        squares = F.conv2d(padded, self.kernels, groups=3).float().square()
        edges = (squares[:, 0::2] + squares[:, 1::2]).sqrt().clamp(max=255)
        return pictures + (edges - pictures) * self._share


class Bilateral(nn.Module):
    """As OpenCV's: a round window, and the sum of the channels' differences as colour distance."""

    def __init__(self, spec: common.Bilateral) -> None:
        super().__init__()
        self._spec = spec

    def forward(self, pictures: Tensor) -> Tensor:
        radius, spec = self._spec.radius, self._spec
        padded = F.pad(pictures, (radius,) * 4, mode="reflect")
        total, weights = pictures, torch.ones_like(pictures[:, :1])
        for y in range(-radius, radius + 1):
            for x in range(-radius, radius + 1):
                if 0 < x * x + y * y <= radius**2:
                    rows = slice(radius + y, y - radius or None)
                    other = padded[:, :, rows, radius + x : x - radius or None]
                    colour = (other - pictures).abs().sum(1, keepdim=True) / spec.sigma_colour
                    weight = torch.exp(-(colour**2 + (x * x + y * y) / spec.sigma_space**2) / 2)
                    total, weights = total + other * weight, weights + weight
        return total / weights


class Preprocess(nn.Module):
    """Takes RGB bytes as batch x height x width x 3."""

    def __init__(self, specs: Sequence[common.Filter]) -> None:
        super().__init__()
        self.filters = nn.Sequential(
            *(Sobel(s) if isinstance(s, common.Sobel) else Bilateral(s) for s in specs)
        )

    def forward(self, pictures: Tensor) -> Tensor:
        filtered: Tensor = self.filters(pictures.permute(0, 3, 1, 2).float())
        return filtered


class Normalise(nn.Module):
    mean: Tensor
    scale: Tensor

    def __init__(self, mean: Sequence[float], std: Sequence[float]) -> None:
        super().__init__()
        means, spreads = (torch.tensor(values).view(1, 3, 1, 1) * 255 for values in (mean, std))
        self.register_buffer("mean", means, persistent=False)
        self.register_buffer("scale", 1 / spreads, persistent=False)

    def forward(self, pictures: Tensor) -> Tensor:
        return (pictures - self.mean) * self.scale


IMAGENET = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)


class Shrink(nn.Module):
    """Averages a square map to another size. ONNX's pooling needs sizes that divide."""

    weights: Tensor

    def __init__(self, side: int, wanted: int) -> None:
        super().__init__()
        weights = F.adaptive_avg_pool1d(torch.eye(side), wanted)
        self.register_buffer("weights", weights, persistent=False)
        self._is_same = side == wanted

    def forward(self, maps: Tensor) -> Tensor:
        return maps if self._is_same else self.weights.T @ (maps @ self.weights)
