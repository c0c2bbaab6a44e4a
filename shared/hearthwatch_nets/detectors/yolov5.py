"""YOLOv5's head: anchors, objectness, and three cells for each box. It needs NMS."""

import math

import torch
from torch import Tensor, nn
from torch.nn import functional as F  # noqa: N812
from torchvision.ops import complete_box_iou_loss

from hearthwatch_nets.backbones import STRIDES
from hearthwatch_nets.detectors.base import (
    PRIOR_LOGIT,
    Detector,
    Lesson,
    Targets,
    cell_centres,
    cells,
    separable,
)
from hearthwatch_vision.recipes import DetectorRecipe

_ANCHORS = (
    ((10, 13), (16, 30), (33, 23)),
    ((30, 61), (62, 45), (59, 119)),
    ((116, 90), (156, 198), (373, 326)),
)
"""YOLOv5's, in pixels of a picture 640 wide."""
_WIDEST_RATIO = 4.0
_LEVEL_WEIGHTS = (4.0, 1.0, 0.4)


class YoloV5(Detector):
    anchors: Tensor

    def __init__(self, recipe: DetectorRecipe, classes: int, *, pretrained: bool) -> None:
        super().__init__(recipe, pretrained=pretrained)
        width, self._outputs = recipe.network.width, 5 + classes
        self.heads = nn.ModuleList(self._head(width) for _ in STRIDES)
        scale = math.sqrt(recipe.network.input_pixels) / 640
        self.register_buffer("anchors", torch.tensor(_ANCHORS) * scale, persistent=False)

    def _head(self, width: int) -> nn.Module:
        last, bias = nn.Conv2d(width, 3 * self._outputs, 1), torch.zeros(3, self._outputs)
        bias[:, 4] = PRIOR_LOGIT
        last.bias = nn.Parameter(bias.flatten())
        return nn.Sequential(separable(width), last)

    def _level(self, number: int, level: Tensor) -> tuple[Tensor, Tensor]:
        """Boxes and logits (objectness first), each batch x cells x anchors x values."""
        raw = cells([self.heads[number](level)])
        raw = raw.reshape(raw.shape[0], -1, 3, self._outputs)
        stride, fit = STRIDES[number], raw[..., :4].sigmoid()
        middles = cell_centres(level, stride)[:, None] + (2 * fit[..., :2] - 1) * stride
        halves = 2 * fit[..., 2:] ** 2 * self.anchors[number]
        return torch.cat((middles - halves, middles + halves), -1), raw[..., 4:]

    def predict(self, levels: list[Tensor]) -> tuple[Tensor, Tensor, Tensor]:
        parts = zip(*(self._level(n, level) for n, level in enumerate(levels)), strict=True)
        boxes, logits = (torch.cat(part, 1).flatten(1, 2) for part in parts)
        chances = logits.sigmoid()
        scores = chances[..., 1:] * chances[..., :1]
        return boxes, scores, scores.sqrt()  # So that YOLO's usual threshold of 0.25 is our 0.5.

    def learn(self, levels: list[Tensor], targets: Targets) -> Lesson:
        losses, highest = [], []
        for number, level in enumerate(levels):
            boxes, logits = self._level(number, level)
            picture, slot, cell, anchor = self._assign(number, level, targets)
            truth, chosen = targets.boxes[picture, slot], (picture, cell, anchor)
            misfit = complete_box_iou_loss(boxes[chosen], truth)
            wanted = F.one_hot(targets.classes[picture, slot], self._outputs - 5).float()
            naming = F.binary_cross_entropy_with_logits(
                logits[chosen][:, 1:], wanted, reduction="none"
            ).mean(1)
            fits = torch.zeros_like(logits[..., 0])
            fits[chosen] = (1 - misfit.detach()).clamp(min=0)
            # A cell is background only as far as what it would be called is labelled here.
            known = (logits[..., 1:].detach().softmax(-1) * targets.labelled[:, None, None]).sum(-1)
            known[chosen] = 1
            found = 0.05 * (misfit + naming).sum() / max(1, len(truth))
            losses.append(
                found
                + _LEVEL_WEIGHTS[number]
                * F.binary_cross_entropy_with_logits(logits[..., 0], fits, known)
            )
            highest.append(logits[..., 0].flatten(1).amax(1))
        return Lesson(20 * torch.stack(losses).sum(), torch.stack(highest).amax(0).sigmoid())

    def _assign(self, number: int, level: Tensor, targets: Targets) -> tuple[Tensor, ...]:
        """A box goes to anchors of about its shape, in its own cell and the two nearest."""
        stride, corners = STRIDES[number], targets.boxes
        ratios = (corners[..., 2:] - corners[..., :2])[:, :, None] / self.anchors[number]
        alike = torch.maximum(ratios, 1 / ratios).amax(-1) < _WIDEST_RATIO
        middles = (corners[..., :2] + corners[..., 2:])[:, :, None] / 2
        away = (middles - cell_centres(level, stride)).abs() / stride
        near = (away.amax(-1) < 1) & (away.amin(-1) <= 0.5) & (targets.classes >= 0)[..., None]
        return tuple((near[..., None] & alike[:, :, None]).nonzero(as_tuple=True))
