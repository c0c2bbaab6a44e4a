"""Analyses the frames on the bus and keeps the database in step with what they show.

The database is compared with each camera's present state, not told of changes. So a write that
fails is made with the next frame, and a restarted process adopts open incidents by itself.
"""

import time

import structlog
from prometheus_client import Counter, Histogram
from sqlalchemy import select
from sqlalchemy.orm import joinedload

from hearthwatch_core.bus import LiveFrame
from hearthwatch_core.camera_health import REPORT_EVERY_S
from hearthwatch_core.context import Context
from hearthwatch_core.incidents import Incidents
from hearthwatch_core.loops import Loop, surviving
from hearthwatch_core.tables import Camera, Incident
from hearthwatch_inference.evidence import Evidence
from hearthwatch_inference.models import Models, Seen
from hearthwatch_inference.monitor import Monitor
from hearthwatch_vision.confirmation import Verdict
from hearthwatch_vision.engines import CpuEngine, OpenEngine

log = structlog.get_logger()

_SIGHTING_EVERY_S = 1.0


class Inference:
    def __init__(self, context: Context, open_engine: OpenEngine = CpuEngine) -> None:
        self._context, self._bus = context, context.bus
        self._models = Models(context, open_engine)
        self._evidence = Evidence(context)
        self._monitors: dict[str, Monitor] = {}
        self._recorded: dict[str, tuple[float, frozenset[str]]] = {}
        """For each camera, when its sightings were last written, and which hazards they had."""
        self._reported_at = 0.0
        self._analysis = Histogram(
            "hearthwatch_analysis_seconds", "Time to analyse a frame", registry=context.metrics
        )
        self._opened = Counter(
            "hearthwatch_incidents_opened", "Alarms opened by cameras", registry=context.metrics
        )

    def loops(self) -> list[Loop]:
        return [Loop("inference", self.step, 0.0, self._evidence.close), *self._models.loops()]

    def step(self) -> None:
        frames = self._bus.take(timeout_s=1.0)
        unknown = any(frame.camera_id not in self._monitors for frame in frames)
        if unknown or time.monotonic() - self._reported_at >= REPORT_EVERY_S:
            self._reported_at = time.monotonic()
            with surviving("report"):  # Analysis goes on while the database is away.
                self._report()
        for seen in self._models.detect([f for f in frames if f.camera_id in self._monitors]):
            with surviving("analysis", camera_id=seen.frame.camera_id):
                self._analyse(self._monitors[seen.frame.camera_id], seen)

    def _analyse(self, monitor: Monitor, seen: Seen) -> None:
        frame, began = seen.frame, time.perf_counter()
        verdict = monitor.analyse(seen, time.time())
        self._analysis.observe(seen.seconds + time.perf_counter() - began)
        self._bus.want(frame.camera_id, monitor.wanted)
        if not verdict.alarms and not verdict.expected:
            return
        hazards = frozenset(sighting.hazard for sighting in verdict.alarms)
        written_at, written = self._recorded.get(frame.camera_id, (0.0, None))
        if hazards != written or abs(frame.time - written_at) >= _SIGHTING_EVERY_S:
            self._record_sightings(monitor, frame, verdict)
            self._recorded[frame.camera_id] = frame.time, hazards

    def _record_sightings(self, monitor: Monitor, frame: LiveFrame, verdict: Verdict) -> None:
        with self._context.incidents() as incidents:
            session = incidents.session
            camera = session.get(Camera, frame.camera_id, with_for_update=True)
            if camera is None or not camera.enabled:
                return
            alarm = monitor.record_sightings(incidents, camera)
            if alarm and alarm.told_at == incidents.now:  # People are being told, or told again.
                picture = frame.picture if frame.detail is None else frame.detail
                self._evidence.snapshot(session, alarm, picture, verdict.alarms)
        if alarm and alarm.created_at == incidents.now:
            self._opened.inc()
            self._evidence.frames(alarm, list(monitor.suspect_pictures))
            log.warning(
                "incident opened", incident_id=alarm.id, camera_id=camera.id, hazard=alarm.hazard
            )

    def _report(self) -> None:
        """Writes down who was analysed, takes up changed settings, and ends what is over."""
        with self._context.incidents() as incidents:
            query = select(Camera).filter_by(enabled=True).options(joinedload(Camera.home))
            cameras = incidents.session.scalars(query.with_for_update(of=Camera)).all()
            self._monitors = {camera.id: self._monitor_for(camera) for camera in cameras}
            self._models.follow(self._monitors.keys())
            self._recorded = {k: v for k, v in self._recorded.items() if k in self._monitors}
            for camera in cameras:
                self._monitors[camera.id].record_health(camera)
                self._monitors[camera.id].configure(camera)
            self._review_incidents(incidents)

    def _monitor_for(self, camera: Camera) -> Monitor:
        monitor = self._monitors.get(camera.id)
        if monitor and monitor.started_at == camera.started_at:
            return monitor
        return Monitor(self._models, camera)

    def _review_incidents(self, incidents: Incidents) -> None:
        query = select(Incident).where(
            Incident.resolved_at.is_(None), Incident.camera_id.is_not(None)
        )
        for incident in incidents.session.scalars(query.with_for_update()).all():
            monitor = self._monitors.get(incident.camera_id or "")
            if monitor and monitor.is_over(incident, incidents.settings.resolve_after_s):
                incidents.resolve(incident)
                log.info("incident resolved", incident_id=incident.id)
