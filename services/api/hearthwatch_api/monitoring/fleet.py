"""Metrics of the whole install, read from the database. Every api process gives the same."""

import time
from collections import Counter
from collections.abc import Iterator, Mapping

from prometheus_client.core import GaugeMetricFamily
from sqlalchemy import func, select
from sqlalchemy.orm import Session

from hearthwatch_core import camera_health
from hearthwatch_core.context import Context
from hearthwatch_core.tables import Camera, Delivery, Incident, Kind, State
from hearthwatch_core.tables.leases import Service, Worker


def gauge(name: str, meaning: str, label: str, values: Mapping[str, float]) -> GaugeMetricFamily:
    family = GaugeMetricFamily(f"hearthwatch_{name}", meaning, labels=[label])
    for key, value in values.items():
        family.add_metric([key], value)
    return family


def fleet_metrics(context: Context, session: Session) -> Iterator[GaugeMetricFamily]:
    now = time.time()
    yield gauge("cameras", "Cameras by status", "status", _statuses(session, now))
    alarms = select(Incident.state, func.count()).group_by(Incident.state)
    alarms = alarms.where(
        Incident.resolved_at.is_(None), Incident.kind.in_((Kind.ALARM, Kind.HELP))
    )
    states: dict[str, int] = dict.fromkeys((State.OPEN, State.ACKNOWLEDGED, State.DISMISSED), 0)
    states.update(session.execute(alarms).all())
    yield gauge("incidents", "Unresolved alarms and calls for help", "state", states)
    waiting = select(func.count(), func.min(Delivery.created_at)).where(
        Delivery.due_at.is_not(None)
    )
    count, oldest = session.execute(waiting).one()
    yield GaugeMetricFamily("hearthwatch_deliveries_pending", "Messages not sent yet", count)
    yield GaugeMetricFamily(
        "hearthwatch_oldest_pending_delivery_seconds",
        "How long the oldest of them has waited",
        now - (oldest or now),
    )
    workers: dict[str, int] = dict.fromkeys(Service, 0 if context.apart else 1)
    if context.apart:
        live = select(Worker.service, func.count()).group_by(Worker.service)
        workers.update(
            session.execute(live.where(Worker.expires_at > context.database.now(session))).all()
        )
    yield gauge("workers", "Workers that are fit for work", "service", workers)


def _statuses(session: Session, now: float) -> dict[str, int]:
    """Healthy cameras are counted without being read."""
    unwatched = ~Camera.enabled | camera_health.ailing(now)
    counts = Counter(
        camera_health.status(camera, now)
        for camera in session.scalars(select(Camera).where(unwatched))
    )
    counts["watching"] += session.scalars(select(func.count(Camera.id)).where(~unwatched)).one()
    return {status: counts[status] for status in camera_health.STATUSES}
