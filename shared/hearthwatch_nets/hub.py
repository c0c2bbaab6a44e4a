"""A COCO detector of the DETR family from the Hugging Face hub, with our detectors' outputs."""

import torch
from torch import Tensor, nn

from hearthwatch_core.errors import HearthwatchError
from hearthwatch_nets.filters import IMAGENET, Normalise, Preprocess

_SAME = (
    "person chair bench couch bed toilet sink oven microwave dog cat bicycle suitcase backpack"
    " handbag laptop bottle cup knife clock vase"
)
_OUR_NAMES = {name: name for name in _SAME.split()} | {
    "dining table": "table",
    "potted plant": "plant",
    "tv": "television",
    "refrigerator": "fridge",
    "cell phone": "phone",
    "remote": "remote_control",
}
"""COCO's classes that are worth saying indoors."""


class HubDetector(nn.Module):
    def __init__(self, repository: str) -> None:
        from transformers import AutoModelForObjectDetection  # It takes seconds to import.

        super().__init__()
        try:
            self.net = AutoModelForObjectDetection.from_pretrained(repository, dtype=torch.float32)
        except (OSError, ValueError) as error:
            raise HearthwatchError(
                f"cannot get the detector {repository} ({type(error).__name__}):"
                " check the name and the way to huggingface.co"
            ) from error
        config = self.net.config
        known = {n: _OUR_NAMES[name] for n, name in config.id2label.items() if name in _OUR_NAMES}
        if config.model_type != "detr" or not known:
            raise HearthwatchError(f"{repository} is not a DETR with COCO's classes")
        self.classes = tuple(known.values())
        self._columns = list(known)
        self.preprocess = nn.Sequential(Preprocess(()), Normalise(*IMAGENET))
        self.eval()

    def forward(self, pictures: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        found = self.net(self.preprocess(pictures))
        middles, halves = found.pred_boxes[..., :2], found.pred_boxes[..., 2:] / 2
        left, top, right, bottom = torch.cat((middles - halves, middles + halves), -1).unbind(-1)
        height, width = pictures.shape[1:3]
        boxes = torch.stack((left * width, top * height, right * width, bottom * height), -1)
        scores = found.logits.float().softmax(-1)[..., self._columns]
        return boxes, scores, scores
