"""The training loop: seeded, resumable, on CUDA where there is one."""

import copy
import math
from collections.abc import Callable
from pathlib import Path

import torch
from torch.utils.data import DataLoader

from hearthwatch_core.errors import HearthwatchError
from hearthwatch_nets.detector import Detector
from hearthwatch_nets.losses import Targets, detector_loss
from hearthwatch_tuner.datasets.model import Stills
from hearthwatch_tuner.training.samples import Sample, Samples
from hearthwatch_vision.recipes import Recipe

Progress = Callable[[int, int, float], None]
"""Called with the steps done, the steps in all, and the last loss."""


def blend(detector: Detector, towards: Detector, share: float) -> None:
    """Moves the weights of `detector` a share of the way to those of another."""
    goals = towards.state_dict()
    for name, value in detector.state_dict().items():
        if value.is_floating_point():
            value.lerp_(goals[name], share)


class Trainer:
    def __init__(self, detector: Detector, stills: Stills, recipe: Recipe) -> None:
        self._plan = plan = recipe.training
        self._identity = f"{recipe.model_dump_json()} {stills.classes} {len(stills.items)}"
        self._device = torch.device("cuda" if torch.cuda.is_available() else "cpu")
        detector.backbone.freeze_up_to(plan.frozen_stride)
        self._detector = detector.to(self._device, memory_format=torch.channels_last)  # type: ignore[call-overload]
        self._average = copy.deepcopy(self._detector).eval()
        self._samples = Samples(stills, recipe)
        self._is_clear = torch.tensor([self._samples.is_clear(still) for still in stills.items])
        self._false_scores = torch.zeros(len(stills.items))
        self._steps_per_epoch = math.ceil(len(stills.items) / plan.batch_size)
        self._steps = plan.epochs * self._steps_per_epoch
        self._step = 0
        self._optimiser = torch.optim.AdamW(
            [
                {
                    "params": [value],
                    "share": plan.backbone_rate_share if name.startswith("backbone") else 1,
                    "weight_decay": 0.03 if value.ndim > 1 else 0,
                }
                for name, value in self._detector.named_parameters()
                if value.requires_grad
            ],
            fused=True,
        )

    def run(self, checkpoint: Path, progress: Progress) -> Detector:
        """Trains, or carries on from `checkpoint`. Returns the moving average of the weights."""
        if checkpoint.exists():
            self._restore(checkpoint)
        self._detector.train()
        while self._step < self._steps:
            for batch in self._epoch():
                loss = self._learn(batch)
                progress(self._step, self._steps, loss)
            self._save(checkpoint)
        return self._average  # type: ignore[no-any-return]

    def _epoch(self) -> DataLoader[Sample]:
        """Draws every still once, and again the clear ones that the detector got wrong."""
        generator = torch.Generator().manual_seed(self._plan.seed * 1_000_003 + self._step)
        repeats = 1 + self._plan.hard_negative_boost * self._false_scores
        repeats = (repeats + torch.rand(len(repeats), generator=generator)).long()
        pool = torch.repeat_interleave(repeats)
        count = self._steps_per_epoch * self._plan.batch_size
        order = pool[torch.randperm(max(count, len(pool)), generator=generator) % len(pool)][:count]
        seeds = torch.randint(2**31, (count,), generator=generator)
        return DataLoader(
            self._samples,
            self._plan.batch_size,
            sampler=list(zip(order.tolist(), seeds.tolist(), strict=True)),
            num_workers=max(1, min(8, torch.get_num_threads() - 1)),
        )

    def _learn(self, batch: list[torch.Tensor]) -> float:
        numbers, pictures, *truth = batch
        targets = Targets(*(part.to(self._device) for part in truth))
        warm_up = min(1, (self._step + 1) / min(150, self._steps / 10))
        decay = 0.01 + 0.99 * (1 + math.cos(math.pi * self._step / self._steps)) / 2
        for group in self._optimiser.param_groups:
            group["lr"] = self._plan.learning_rate * group["share"] * warm_up * decay
        outputs = self._detector.training_outputs(pictures.to(self._device))
        loss = detector_loss(outputs, targets)
        self._optimiser.zero_grad()
        loss.backward()  # type: ignore[no-untyped-call]
        torch.nn.utils.clip_grad_norm_(self._detector.parameters(), 10)
        self._optimiser.step()
        self._step += 1
        blend(self._average, self._detector, max(0.003, 10 / (self._step + 10)))

        clear = self._is_clear[numbers] & (targets.classes < 0).all(1).cpu()
        scores = outputs.presence.detach().flatten(1).amax(1).sigmoid().cpu()[clear]
        self._false_scores[numbers[clear]] = (self._false_scores[numbers[clear]] + scores) / 2
        return loss.item()

    def _save(self, checkpoint: Path) -> None:
        state = {
            "identity": self._identity,
            "step": self._step,
            "detector": self._detector.state_dict(),
            "average": self._average.state_dict(),
            "optimiser": self._optimiser.state_dict(),
            "false_scores": self._false_scores,
        }
        partial = checkpoint.with_suffix(".partial")
        torch.save(state, partial)
        partial.replace(checkpoint)

    def _restore(self, checkpoint: Path) -> None:
        state = torch.load(checkpoint, map_location="cpu", weights_only=True)
        if state["identity"] != self._identity:
            raise HearthwatchError(
                f"{checkpoint} is from a run with other settings or data:"
                " delete it, or choose another --out"
            )
        self._step, self._false_scores = state["step"], state["false_scores"]
        self._detector.load_state_dict(state["detector"])
        self._average.load_state_dict(state["average"])
        self._optimiser.load_state_dict(state["optimiser"])
