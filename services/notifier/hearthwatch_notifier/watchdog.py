"""Silence is a fault: tells people when a room is not being watched, and when it is again."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field

from sqlalchemy import select

from hearthwatch_core.camera_health import STALE_AFTER_S, diagnose
from hearthwatch_core.incidents import Incidents
from hearthwatch_core.outbox import announce_cameras
from hearthwatch_core.tables import Camera, Incident, Kind, State

_TOGETHER_S = 10.0
"""Cameras that fail or recover within this time of each other share a message."""
_SHORTEST_GRACE_S = STALE_AFTER_S + 3
"""Cameras that die together were last analysed a sampling interval or so apart."""


@dataclass(frozen=True)
class Changes:
    faults: dict[Camera, str | None] = field(default_factory=dict)
    restored: dict[Camera, str | None] = field(default_factory=dict)


def review(cameras: Sequence[Camera], now: float, grace_s: float, awake_since: float) -> Changes:
    """What one home should be told. Pure. After a restart every camera gets its grace anew."""
    failing, recovering = {}, {}
    for camera in cameras:
        problem = diagnose(camera, now)
        if problem and not camera.reported_fault:
            failing[camera] = problem.name, now - max(problem.since, awake_since)
        elif camera.reported_fault and not problem and camera.usable_since and camera.analysed_at:
            recovering[camera] = camera.analysed_at - camera.usable_since
    changes = Changes()
    grace_s, steady_s = max(grace_s, _SHORTEST_GRACE_S), min(grace_s, _TOGETHER_S)
    if any(seconds >= grace_s for _, seconds in failing.values()):
        cut = grace_s - _TOGETHER_S
        changes.faults.update({c: name for c, (name, seconds) in failing.items() if seconds >= cut})
    # A camera that is back only for a moment has not ended its outage.
    if any(seconds >= steady_s for seconds in recovering.values()):
        changes.restored.update(dict.fromkeys(c for c, s in recovering.items() if s > 0))
    return changes


def watch_cameras(incidents: Incidents, awake_since: float) -> None:
    session, now = incidents.session, incidents.now
    query = select(Camera).filter_by(enabled=True).order_by(Camera.id).with_for_update()
    cameras = {camera.id: camera for camera in session.scalars(query)}
    homes = defaultdict(list)
    for camera in cameras.values():
        homes[camera.home_id].append(camera)
    for group in homes.values():
        changes = review(group, now, incidents.settings.fault_grace_s, awake_since)
        for camera, problem in (changes.faults | changes.restored).items():
            camera.reported_fault = problem
        for camera in group:
            if camera.zones_suspended != camera.reported_shift and not camera.reported_fault:
                camera.reported_shift = camera.zones_suspended
                if camera.zones_suspended:
                    changes.faults[camera] = "shifted"
                else:
                    changes.restored[camera] = None
        if changes.faults:
            announce_cameras(session, "camera.fault", changes.faults, now)
        if changes.restored:
            announce_cameras(session, "camera.restored", changes.restored, now)
    _watch_burning_rooms(incidents, cameras, awake_since)


def _watch_burning_rooms(incidents: Incidents, cameras: dict[str, Camera], awake: float) -> None:
    query = select(Incident).where(
        Incident.resolved_at.is_(None),
        Incident.kind == Kind.ALARM,
        Incident.state != State.DISMISSED,
    )
    for incident in incidents.session.scalars(query.with_for_update()).all():
        if camera := cameras.get(incident.camera_id or ""):
            problem = diagnose(camera, incidents.now)
            if problem is None:
                if (camera.analysed_at or 0) - (camera.usable_since or 0) >= _TOGETHER_S:
                    incident.camera_lost = False
                continue
            since = max(problem.since, awake + _TOGETHER_S, incident.created_at)
            if not incident.camera_lost and incidents.now - since >= _TOGETHER_S:
                incidents.camera_lost(incident)
