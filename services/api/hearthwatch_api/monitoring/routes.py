import time
from collections import Counter

from fastapi import APIRouter, Response
from prometheus_client import CONTENT_TYPE_LATEST, CollectorRegistry, Gauge, generate_latest
from sqlalchemy import func, select

from hearthwatch_api.access import AppContext
from hearthwatch_api.problems import problem
from hearthwatch_core import camera_health
from hearthwatch_core.tables import Camera, Delivery, Home

router = APIRouter(tags=["monitoring"])


@router.get("/healthz", response_model=None)
def health(context: AppContext) -> dict[str, str] | Response:
    """200 while the database answers and every loop is completing its rounds."""
    with context.database.reading() as session:
        session.scalar(select(Home.id).limit(1))
    if stalled := context.pulses.stalled():
        return problem(503, f"not working: {', '.join(stalled)}")
    return {"status": "ok"}


@router.get("/metrics", response_class=Response)
def metrics(context: AppContext) -> Response:
    """Counts only. It needs no key, so it names no home, room or person."""
    stored = CollectorRegistry()
    cameras = Gauge("hearthwatch_cameras", "Cameras by status", ["status"], registry=stored)
    pending = Gauge("hearthwatch_deliveries_pending", "Messages not sent yet", registry=stored)
    with context.database.reading() as session:
        rows = session.scalars(select(Camera))
        statuses = Counter(camera_health.status(camera, time.time()) for camera in rows)
        pending.set(session.scalar(select(func.count()).where(Delivery.due_at.is_not(None))) or 0)
    for status, count in statuses.items():
        cameras.labels(status).set(count)
    body = generate_latest(context.metrics) + generate_latest(stored)
    return Response(body, media_type=CONTENT_TYPE_LATEST)
