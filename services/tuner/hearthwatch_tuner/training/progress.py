"""What the training loops share: the rate's schedule, checkpoints, and reports of progress."""

import math
from collections.abc import Callable
from pathlib import Path
from typing import Any

import torch

from hearthwatch_core.errors import HearthwatchError

Progress = Callable[[int, int, float], None]
"""Called with the steps done, the steps in all, and the last loss."""


def silent(*_: object) -> None:
    pass


def set_rate(optimiser: torch.optim.Optimizer, peak: float, step: int, steps: int) -> None:
    """A short warm-up, then a cosine decay. Each group takes its `share`."""
    warm_up = min(1, (step + 1) / min(150, steps / 10))
    decay = 0.01 + 0.99 * (1 + math.cos(math.pi * step / steps)) / 2
    for group in optimiser.param_groups:
        group["lr"] = peak * group["share"] * warm_up * decay


def parameter_groups(
    network: torch.nn.Module, slow: str, share: float, weight_decay: float
) -> list[dict[str, Any]]:
    """Parameters with `slow` in their name learn at `share` of the rate. Only matrices decay."""
    groups: dict[tuple[float, float], list[torch.Tensor]] = {}
    for name, value in network.named_parameters():
        if value.requires_grad:
            key = share if slow in name else 1, weight_decay if value.ndim > 1 else 0
            groups.setdefault(key, []).append(value)
    return [{"params": v, "share": key[0], "weight_decay": key[1]} for key, v in groups.items()]


def save(state: dict[str, Any], file: Path) -> None:
    partial = file.with_suffix(".partial")
    torch.save(state, partial)
    partial.replace(file)


def resume(file: Path | None, identity: str) -> dict[str, Any] | None:
    if file is None or not file.exists():
        return None
    state: dict[str, Any] = torch.load(file, map_location="cpu", weights_only=True)
    if state["identity"] != identity:
        raise HearthwatchError(
            f"{file} is from a run with other settings or data: delete it, or choose another --out"
        )
    return state
