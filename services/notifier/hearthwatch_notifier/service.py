"""The notifier's loops: deliveries, timers, the watchdog, the heartbeat and housekeeping."""

import time

import httpx2
import structlog
from prometheus_client import Gauge
from sqlalchemy import select

from hearthwatch_core import media, readiness
from hearthwatch_core.context import Context
from hearthwatch_core.loops import Loop, surviving
from hearthwatch_core.tables import Camera, Incident, ScanJob, ServerValue
from hearthwatch_notifier.dispatcher import Dispatcher
from hearthwatch_notifier.twilio_poll import POLL_S, TwilioPoll
from hearthwatch_notifier.watchdog import watch_cameras

log = structlog.get_logger()

_VITAL_LOOPS = {"deliveries", "timers", "watchdog"}
_WARN_EVERY_S = 600.0


class Notifier:
    def __init__(self, context: Context) -> None:
        self._context, self._awake_since = context, time.time()
        self._warned_at: dict[str, float] = {}
        self._heartbeat_at = self._pruned_at = float("-inf")
        self._unready = Gauge(
            "hearthwatch_homes_with_warnings",
            "Homes with a camera whose alarm might reach nobody",
            registry=context.metrics,
        )

    def loops(self) -> list[Loop]:
        settings = self._context.settings
        loops = [
            *Dispatcher(self._context).loops(),
            Loop("timers", self.fire_timers, 0.5),
            Loop("watchdog", self.watch_cameras, 2.0),
            Loop("housekeeping", self.keep_house, 10.0),
        ]
        if settings.heartbeat_url:
            loops.append(Loop("heartbeat", self.heartbeat, min(5, settings.heartbeat_interval_s)))
        if settings.twilio_auth_token:
            loops.append(Loop("twilio", TwilioPoll(self._context).step, POLL_S))
        return loops

    def fire_timers(self) -> None:
        with self._context.database.reading() as session:
            due = session.scalars(select(Incident.id).where(Incident.due_at <= time.time())).all()
        for incident_id in due:
            with (
                surviving("timer", incident_id=incident_id),
                self._context.incidents() as incidents,
            ):
                incident = incidents.session.get_one(Incident, incident_id, with_for_update=True)
                incidents.escalate(incident)

    def watch_cameras(self) -> None:
        with self._context.incidents() as incidents:
            watch_cameras(incidents, self._awake_since)

    def heartbeat(self) -> None:
        """Goes out only while alerts could: the vital loops run and the database takes a write."""
        settings = self._context.settings
        assert settings.heartbeat_url is not None
        if time.monotonic() - self._heartbeat_at < settings.heartbeat_interval_s:
            return
        if _VITAL_LOOPS.intersection(self._context.pulses.stalled()):
            return
        with self._context.database.writing() as session:
            session.merge(ServerValue(name="heartbeat", value=str(time.time())))
        self._heartbeat_at = time.monotonic()
        try:
            httpx2.get(settings.heartbeat_url.get_secret_value(), timeout=10).raise_for_status()
        except (httpx2.HTTPError, httpx2.InvalidURL) as error:
            log.warning("the heartbeat did not get through", cause=type(error).__name__)

    def keep_house(self) -> None:
        self._warn()
        if time.monotonic() - self._pruned_at >= 60:
            self._pruned_at = time.monotonic()
            media.prune(self._context, time.time())
            self._remove_abandoned_uploads()
            if self._context.storage.room_left() > 0:
                self._context.database.keep_reserve()

    def _warn(self) -> None:
        watched = select(Camera.home_id).filter_by(enabled=True, drill=False).distinct()
        with self._context.database.reading() as session:
            homes = session.scalars(watched).all()
            problems = {h: found for h in homes if (found := readiness.warnings(session, h))}
        self._unready.set(len(problems))
        self._warned_at = {h: at for h, at in self._warned_at.items() if h in problems}
        for home_id, found in problems.items():
            if time.monotonic() - self._warned_at.get(home_id, float("-inf")) >= _WARN_EVERY_S:
                self._warned_at[home_id] = time.monotonic()
                log.critical(" ".join(found), home_id=home_id)

    def _remove_abandoned_uploads(self) -> None:
        """What a killed process had half received."""
        waiting = select(ScanJob.key).where(ScanJob.status.in_(("queued", "running")))
        with self._context.database.reading() as session:
            needed = set(session.scalars(waiting))
        for key, modified in self._context.storage.modified("uploads").items():
            if key not in needed and time.time() - modified > 3600:
                self._context.storage.delete(key)
