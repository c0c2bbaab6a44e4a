"""How much one look at a candidate counts towards an alarm."""

import math

from pydantic import BaseModel, ConfigDict, Field

from hearthwatch_core.hazards import Sensitivity

_LOGIT_SHIFT = {Sensitivity.LOW: 0.8, Sensitivity.NORMAL: 0.0, Sensitivity.HIGH: -0.8}


def shifted(threshold: float, sensitivity: Sensitivity) -> float:
    odds = threshold / (1 - threshold) * math.exp(_LOGIT_SHIFT[sensitivity])
    return odds / (1 + odds)


class Rule(BaseModel):
    """One hazard's settings, at normal sensitivity."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    threshold: float = Field(gt=0, lt=1)
    """The score from which a candidate that changes shape is evidence."""
    certain: float = Field(gt=0, lt=1)
    """The score from which it counts in full, and counts a little even if nothing moves."""
    seconds: float = Field(gt=0)
    """How much evidence opens an incident."""
    reshaping: float = Field(ge=0)
    """The change, in grey levels above the noise, from which a candidate counts as alive."""

    def at(self, sensitivity: Sensitivity) -> "Rule":
        moved = {key: shifted(getattr(self, key), sensitivity) for key in ("threshold", "certain")}
        return self.model_copy(update=moved)

    def weight(self, score: float, reshaping: float) -> float:
        """Seconds of evidence gained per second, or lost if negative."""
        if score < self.threshold:
            return -1.0
        if reshaping < self.reshaping:
            return 0.25 if score >= self.certain else -0.25
        sureness = (score - self.threshold) / max(1e-6, self.certain - self.threshold)
        return min(1.0, 0.4 + 0.6 * sureness)


DEFAULT_RULES = {
    "fire": Rule(threshold=0.5, certain=0.9, seconds=0.9, reshaping=4),
    "smoke": Rule(threshold=0.7, certain=0.95, seconds=3, reshaping=2),
}
