"""One camera's state inside inference, and its effect on the database."""

from collections import deque

import numpy as np

from hearthwatch_core.bus import Wanted
from hearthwatch_core.camera_health import record_analysis
from hearthwatch_core.hazards import Sensitivity, Sighting, combine
from hearthwatch_core.incidents import Incidents
from hearthwatch_core.tables import Camera, Incident, Kind, State
from hearthwatch_core.zones import Expectations, Zone
from hearthwatch_inference.models import Models, Seen
from hearthwatch_media.frames import Pixels
from hearthwatch_media.health import THUMBNAIL, Condition, thumbnail
from hearthwatch_media.view import ViewCheck, has_landmarks
from hearthwatch_vision.confirmation import Verdict, Watch

_LEARNING_S = 30.0
"""By now a hob has reached its usual size."""
_NOTICE_LINGER = 4
"""An expected flame is often hidden by a pan or a cook, so it must be gone this much longer."""


class Monitor:
    def __init__(self, models: Models, camera: Camera) -> None:
        self._detector = models.detector(camera.id)
        self._watch = Watch(self._detector.manifest.rules)
        self.started_at = camera.started_at
        self.verdict: Verdict | None = None
        self.analysed_at: float | None = None
        self.suspect_pictures: deque[Pixels] = deque(maxlen=4)
        self._latest: Pixels | None = None
        self._zone_view: bytes | None = None
        self._view_check: ViewCheck | None = None
        self._learnt_from: str | None = None
        self._peaks: dict[str, float] = {}
        self.configure(camera)

    def configure(self, camera: Camera) -> None:
        if camera.zone_view != self._zone_view:
            self._zone_view, self._view_check = camera.zone_view, None
            if camera.zone_view:
                reference = np.frombuffer(camera.zone_view, np.uint8).reshape(THUMBNAIL[::-1])
                self._view_check = ViewCheck(reference, shifted=camera.zones_suspended)
        zones = [] if camera.zones_suspended else [Zone.model_validate(z) for z in camera.zones]
        self.expectations = Expectations(zones, camera.usual_flame_areas, camera.home.uses_candles)
        self._watch.configure(Sensitivity(camera.sensitivity), self.expectations)

    @property
    def wanted(self) -> Wanted:
        candidate = self.verdict is not None and self.verdict.candidate
        return Wanted(candidate, self._detector.manifest.recipe.network.input_pixels)

    def analyse(self, seen: Seen, now: float) -> Verdict:
        frame, detections = seen.frame, seen.detections
        self.verdict = self._watch.observe(frame.time, frame.picture, detections)
        self.analysed_at, self._latest = now, frame.picture
        if self.verdict.alarms or self.verdict.candidate:
            self.suspect_pictures.append(frame.picture)
        if self._view_check and self.verdict.condition is Condition.CLEAR:
            self._view_check.observe(frame.time, thumbnail(frame.picture))
        return self.verdict

    def record_health(self, camera: Camera) -> None:
        if self.verdict is None or self.analysed_at is None or self._latest is None:
            return
        condition = self.verdict.condition
        problem = condition if condition in (Condition.COVERED, Condition.FROZEN) else None
        record_analysis(camera, self.analysed_at, problem)
        if camera.zones and camera.zone_view is None:
            view = thumbnail(self._latest)
            if condition is Condition.CLEAR and has_landmarks(view):
                camera.zone_view = view.tobytes()
        elif self._view_check and camera.zone_view == self._zone_view:
            camera.zones_suspended = self._view_check.shifted

    def record_sightings(self, incidents: Incidents, camera: Camera) -> Incident | None:
        """Opens or updates the camera's alarm, which it returns, and its notice."""
        assert self.verdict is not None
        if self.verdict.alarms:
            return self._sighted(incidents, camera, Kind.ALARM, self.verdict.alarms)
        alarm = incidents.unresolved(camera.id, Kind.ALARM)
        if self.verdict.expected and (alarm is None or alarm.state == State.DISMISSED):
            notice = self._sighted(incidents, camera, Kind.NOTICE, self.verdict.expected)
            if notice.id != self._learnt_from:
                self._learn(camera, notice, self.verdict.expected, incidents.now)
        return None

    def is_over(self, incident: Incident, resolve_after_s: float) -> bool:
        if self.verdict is None:
            return False
        if incident.kind == Kind.NOTICE:
            return self.verdict.flameless_s >= _NOTICE_LINGER * resolve_after_s
        # A pan fire that sinks back to the hob's usual size is not out.
        flame_out = self.verdict.flameless_s >= resolve_after_s or incident.state == State.DISMISSED
        return flame_out and self.verdict.clear_s >= resolve_after_s

    def _sighted(
        self, incidents: Incidents, camera: Camera, kind: Kind, sightings: list[Sighting]
    ) -> Incident:
        zone = self.expectations.place_of(combine(sightings).box)
        return incidents.sighted(camera, kind, sightings, zone)

    def _learn(self, camera: Camera, notice: Incident, flames: list[Sighting], now: float) -> None:
        """Only from a burn's start, so that a fire which grows slowly cannot drag the size up."""
        if now == notice.created_at:
            self._peaks.clear()
        for flame in flames:
            if zone := self.expectations.flame_zone(flame.box):
                self._peaks[zone.name] = max(flame.area, self._peaks.get(zone.name, 0))
        if now - notice.created_at >= _LEARNING_S:
            usual = camera.usual_flame_areas
            learnt = {z: 0.75 * usual.get(z, peak) + 0.25 * peak for z, peak in self._peaks.items()}
            camera.usual_flame_areas, self._learnt_from = usual | learnt, notice.id
