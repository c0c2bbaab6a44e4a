"""Swarm searches as Optuna samplers. They need the `train` extra, but do not load PyTorch."""

from hearthwatch_tuner.samplers import GlowwormSampler, PigeonSampler, SeaHorseSampler

__all__ = ["GlowwormSampler", "PigeonSampler", "SeaHorseSampler"]
