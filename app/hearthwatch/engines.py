"""Chooses where networks run."""

from hearthwatch_core.errors import HearthwatchError
from hearthwatch_vision.engines import CpuEngine, OpenEngine


def engine_for(device: str) -> OpenEngine:
    if device == "cpu":
        return CpuEngine
    raise HearthwatchError("CUDA needs the train extra: pip install '.[train]'")
