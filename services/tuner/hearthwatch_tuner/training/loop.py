"""The detectors' training loop: seeded, resumable, on CUDA where there is one."""

import copy
import math
import os
from collections.abc import Iterator
from pathlib import Path

import torch
from torch import nn
from torch.utils.data import DataLoader

from hearthwatch_nets.detectors import Detector
from hearthwatch_nets.detectors.base import Targets
from hearthwatch_nets.detectors.imitation import Imitation
from hearthwatch_nets.devices import best_device, mixed_precision
from hearthwatch_tuner.datasets.model import Stills
from hearthwatch_tuner.training.progress import Progress, parameter_groups, resume, save, set_rate
from hearthwatch_tuner.training.samples import Samples
from hearthwatch_vision.recipes import DetectorRecipe


def blend(detector: Detector, towards: Detector, share: float) -> None:
    """Moves the weights of `detector` a share of the way to those of another."""
    torch._foreach_lerp_(_numbers(detector), _numbers(towards), share)


def _numbers(detector: Detector) -> list[torch.Tensor]:
    return [value for value in detector.state_dict().values() if value.is_floating_point()]


class Trainer:
    def __init__(self, detector: Detector, stills: Stills, recipe: DetectorRecipe) -> None:
        self._plan = plan = recipe.training
        settings = recipe.model_dump_json(include={"preprocess", "network", "training"})
        self._identity = f"{settings} {stills.classes} {len(stills.items)}"
        self._device = best_device()
        detector.backbone.freeze_up_to(plan.frozen_stride)
        self._detector, self._imitation = detector, None
        self._learners = nn.ModuleList([detector])
        if plan.teacher and plan.imitation:
            self._imitation = Imitation(detector.backbone.channels, plan.teacher)
            self._learners.append(self._imitation)
        self._learners.to(self._device, memory_format=torch.channels_last)  # type: ignore[call-overload]
        self._average = copy.deepcopy(detector).eval()
        self._samples = samples = Samples(stills, recipe)
        self._is_clear = torch.tensor([samples.is_clear(still) for still in samples.stills])
        self._false_scores = torch.zeros(len(samples.stills))
        self._steps_per_epoch = math.ceil(len(samples.stills) / plan.batch_size)
        self._steps = plan.epochs * self._steps_per_epoch
        self._step = 0
        groups = parameter_groups(self._learners, "backbone.", plan.backbone_rate_share, 0.03)
        self._optimiser = torch.optim.AdamW(groups, fused=True)

    def run(self, checkpoint: Path, progress: Progress) -> Detector:
        """Trains, or carries on from `checkpoint`. Returns the moving average of the weights."""
        self._restore(checkpoint)
        on_gpu = self._device.type == "cuda"
        if on_gpu:
            self._samples.preload(os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES") // 4)
        loader = DataLoader(
            self._samples,
            self._plan.batch_size,
            sampler=self,
            num_workers=max(1, min(12, torch.get_num_threads() - 1)),
            persistent_workers=True,
            pin_memory=on_gpu,
        )
        self._learners.train()
        # Kept, since listing them costs a GPU as much as a step does.
        self._blended = _numbers(self._average), _numbers(self._detector)
        while self._step < self._steps:
            for batch in loader:
                loss = self._learn(batch)
                progress(self._step, self._steps, loss)
            self._save(checkpoint)
        return self._average

    def __iter__(self) -> Iterator[tuple[int, int]]:
        """An epoch's samples: every still once, and again the clear ones that were got wrong."""
        generator = torch.Generator().manual_seed(self._plan.seed * 1_000_003 + self._step)
        repeats = 1 + self._plan.hard_negative_boost * self._false_scores
        repeats = (repeats + torch.rand(len(repeats), generator=generator)).long()
        pool = torch.repeat_interleave(repeats)
        count = self._steps_per_epoch * self._plan.batch_size
        if self._plan.bootstrap:
            drawn = torch.randint(len(pool), (count,), generator=generator)
        else:
            drawn = torch.randperm(max(count, len(pool)), generator=generator)[:count] % len(pool)
        seeds = torch.randint(2**31, (count,), generator=generator)
        return zip(pool[drawn].tolist(), seeds.tolist(), strict=True)

    def _learn(self, batch: list[torch.Tensor]) -> float:
        numbers, *rest = batch
        pictures, *truth = (part.to(self._device, non_blocking=True) for part in rest)
        targets = Targets(*truth)
        set_rate(self._optimiser, self._plan.learning_rate, self._step, self._steps)
        with mixed_precision(self._device):
            maps = self._detector.maps(pictures)
            levels = self._detector.neck(maps)
            imitation = self._imitation(pictures, maps) if self._imitation else 0
        lesson = self._detector.learn([level.float() for level in levels], targets)
        self._optimiser.zero_grad()
        (lesson.loss + self._plan.imitation * imitation).backward()
        learning = [value for group in self._optimiser.param_groups for value in group["params"]]
        nn.utils.clip_grad_norm_(learning, 10)
        self._optimiser.step()
        self._step += 1
        torch._foreach_lerp_(*self._blended, max(0.002, 10 / (self._step + 10)))

        clear = self._is_clear[numbers] & (targets.classes < 0).all(1).cpu()
        scores = lesson.highest.detach().cpu()[clear]
        self._false_scores[numbers[clear]] = (self._false_scores[numbers[clear]] + scores) / 2
        return lesson.loss.item()

    def _save(self, checkpoint: Path) -> None:
        state = {
            "identity": self._identity,
            "step": self._step,
            "learners": self._learners.state_dict(),
            "average": self._average.state_dict(),
            "optimiser": self._optimiser.state_dict(),
            "false_scores": self._false_scores,
        }
        save(state, checkpoint)

    def _restore(self, checkpoint: Path) -> None:
        if state := resume(checkpoint, self._identity):
            self._step, self._false_scores = state["step"], state["false_scores"]
            self._learners.load_state_dict(state["learners"])
            self._average.load_state_dict(state["average"])
            self._optimiser.load_state_dict(state["optimiser"])
