"""Sea-Horse, Pigeon-Inspired and Oppositional Glowworm searches as Optuna samplers."""

from hearthwatch_tuner.samplers.glowworm import GlowwormSampler
from hearthwatch_tuner.samplers.pigeon import PigeonSampler
from hearthwatch_tuner.samplers.population import PopulationSampler
from hearthwatch_tuner.samplers.seahorse import SeaHorseSampler

__all__ = ["GlowwormSampler", "PigeonSampler", "PopulationSampler", "SeaHorseSampler"]
