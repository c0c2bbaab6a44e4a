"""Teaches a small backbone to describe a picture as a large one does.

With only a few thousand pictures, a long run would otherwise learn them by heart.
"""

import torch
from torch import Tensor, nn
from torch.nn import functional as F  # noqa: N812

from hearthwatch_nets.backbones import PatchFeatures


class Imitation(nn.Module):
    def __init__(self, channels: list[int], teacher: str) -> None:
        super().__init__()
        self._teacher = [PatchFeatures(teacher)]  # In a list, to stay out of checkpoints.
        self.middle = nn.Conv2d(channels[1], self._teacher[0].channels, 1)
        self.coarse = nn.Conv2d(channels[2], self._teacher[0].channels, 1)

    def forward(self, pictures: Tensor, maps: list[Tensor]) -> Tensor:
        guess = self.middle(maps[1]) + F.interpolate(
            self.coarse(maps[2]), scale_factor=2, mode="bilinear"
        )
        with torch.no_grad():
            wanted = self._teacher[0].to(pictures.device)(pictures, guess.shape[-1]).float()
        likeness = F.cosine_similarity(
            guess.flatten(2).transpose(1, 2).float(), wanted - wanted.mean((0, 1)), -1
        )
        return 1 - likeness.mean()
