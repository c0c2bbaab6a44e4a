"""Turns detections into sightings once the evidence has persisted. Pure: no clock, no I/O."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from hearthwatch_core.hazards import Sensitivity, Sighting
from hearthwatch_core.zones import Expectations
from hearthwatch_media.frames import Pixels
from hearthwatch_media.health import Condition, PictureHealth
from hearthwatch_vision.detections import Detection
from hearthwatch_vision.motion import measure_motion
from hearthwatch_vision.rules import Rule
from hearthwatch_vision.tracking import Track, Tracker

_FOLLOWED_FROM = 0.5
"""The share of its threshold from which a detection is tracked."""
_LONGEST_STEP_S = 2.5
"""A longer gap between analysed frames was an outage, and counts only this much."""
_MOST_PER_LOOK = 0.45
"""The share of the needed evidence that one frame can give, so an alarm takes three or more."""
_EAGER_S = 6.0
"""A candidate that gains no evidence for this long, such as a lamp, stops raising the rate."""
_NOISE_FACTOR = 3.5
"""Noise alone makes the liveliest tenth of a patch change about this many times the median."""


@dataclass(frozen=True)
class Verdict:
    alarms: list[Sighting]
    expected: list[Sighting]
    """Flames that the home's zones or candles account for."""
    candidate: bool
    """Something is suspect, so frames are wanted at the highest rate."""
    clear_s: float
    """For how many analysed seconds the picture has been usable and without cause for alarm."""
    flameless_s: float
    """The same for expected flames."""
    condition: Condition


class Watch:
    """The state of one camera or file."""

    def __init__(self, rules: Mapping[str, Rule]) -> None:
        self._normal_rules = rules
        self._tracker = Tracker()
        self._health = PictureHealth()
        self._previous: tuple[float, Pixels] | None = None
        self._clear_s = self._flameless_s = 0.0
        self.configure(Sensitivity.NORMAL, Expectations())

    def configure(self, sensitivity: Sensitivity, expectations: Expectations) -> None:
        self._rules = {hazard: rule.at(sensitivity) for hazard, rule in self._normal_rules.items()}
        self._expectations = expectations

    def observe(self, time: float, picture: Pixels, detections: Iterable[Detection]) -> Verdict:
        then, before = self._previous or (time, picture)
        self._previous = time, picture
        step_s = min(max(0.0, time - then), _LONGEST_STEP_S)
        self._tracker.update(filter(self._is_followed, detections), time, step_s)
        for track in self._tracker.tracks:
            if track.first_seen < time:
                self._weigh(track, before, picture, step_s)
        return self._verdict(time, step_s, self._health.judge(time, picture))

    def _is_followed(self, detection: Detection) -> bool:
        rule = self._rules.get(detection.label)
        if rule is None or detection.score < rule.threshold * _FOLLOWED_FROM:
            return False
        return not self._expectations.ignores(detection.box)

    def _weigh(self, track: Track, before: Pixels, picture: Pixels, step_s: float) -> None:
        rule = self._rules[track.hazard]
        reshaping = 0.0
        if track.score >= rule.threshold and before.shape == picture.shape:
            motion = measure_motion(before, picture, track.box)
            reshaping = max(0.0, motion.reshaping - _NOISE_FACTOR * motion.noise)
        gain = min(rule.weight(track.score, reshaping) * step_s, _MOST_PER_LOOK * rule.seconds)
        # A confirmed track banks some evidence, to ride out a person walking past.
        track.evidence_s = min(max(0.0, track.evidence_s + gain), rule.seconds + 3)
        holds = track.confirmed and track.evidence_s > 0
        track.confirmed = holds or track.evidence_s >= rule.seconds

    def _verdict(self, time: float, step_s: float, condition: Condition) -> Verdict:
        alarms, expected = list[Sighting](), list[Sighting]()
        candidate = suspect = False
        for track in self._tracker.tracks:
            sighting = track.sighting()
            is_expected = self._expectations.expects(sighting)
            if track.confirmed:
                (expected if is_expected else alarms).append(sighting)
            else:
                fresh = track.score > 0 and time - track.first_seen < _EAGER_S
                candidate |= fresh or track.evidence_s > 0
            suspect |= track.evidence_s > 0 and not is_expected
        if alarms:
            self._clear_s = 0.0
        elif condition is Condition.CLEAR and not suspect:
            self._clear_s += step_s
        self._flameless_s = 0.0 if expected else self._flameless_s + step_s
        return Verdict(alarms, expected, candidate, self._clear_s, self._flameless_s, condition)
