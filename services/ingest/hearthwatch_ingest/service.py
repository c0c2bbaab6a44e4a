"""Keeps one worker running for each camera in the database, and writes incidents' clips."""

import time

from sqlalchemy import select, update

from hearthwatch_core import media
from hearthwatch_core.context import Context
from hearthwatch_core.escalation import Reason
from hearthwatch_core.loops import Loop, surviving
from hearthwatch_core.tables import Camera, Channel, Incident, Media, Role
from hearthwatch_ingest.worker import CameraWorker
from hearthwatch_media.cameras import Address
from hearthwatch_media.recording import make_clip


class Ingest:
    def __init__(self, context: Context) -> None:
        self._context = context
        self._workers: dict[str, CameraWorker] = {}

    def loops(self) -> list[Loop]:
        return [Loop("ingest", self.sync, 1.0, self.close), Loop("clips", self.write_clips, 1.0)]

    def sync(self) -> None:
        with self._context.database.reading() as session:
            cameras = session.scalars(select(Camera).filter_by(enabled=True)).all()
        wanted = {
            c.id: Address(c.url, c.username, c.password, c.transport, c.verify_tls) for c in cameras
        }
        for camera_id, worker in list(self._workers.items()):
            if wanted.get(camera_id) != worker.address:
                self._workers.pop(camera_id).stop()
        for camera_id in wanted.keys() - self._workers.keys():
            worker = CameraWorker(camera_id, wanted[camera_id], self._context.bus)
            worker.start()
            self._workers[camera_id] = worker
        errors = {c.id: e for c in cameras if (e := self._workers[c.id].error) != c.link_error}
        if errors:
            with self._context.database.writing() as session:
                for camera_id, error in errors.items():
                    session.execute(update(Camera).filter_by(id=camera_id).values(link_error=error))

    def close(self) -> None:
        for worker in self._workers.values():
            worker.stop()
        deadline = time.monotonic() + 2
        for worker in self._workers.values():
            worker.join(max(0, deadline - time.monotonic()))

    def write_clips(self) -> None:
        ripe = Incident.created_at <= time.time() - media.CLIP_REACH_S
        with self._context.database.reading() as session:
            incidents = session.scalars(select(Incident).where(Incident.clip_wanted, ripe)).all()
        # Taken at once, since the recordings move on while earlier clips are being encoded.
        recorded = {
            incident: worker.recording.packets()
            for incident in incidents
            if (worker := self._workers.get(incident.camera_id or ""))
        }
        for incident in incidents:
            stored = None
            with surviving("clip", incident_id=incident.id):
                at = time.monotonic() - (time.time() - incident.created_at)
                packets = recorded.get(incident, [])
                if clip := make_clip(packets, at - media.CLIP_REACH_S, at + media.CLIP_REACH_S):
                    stored = media.store(self._context, incident.home_id, "clip", clip)
            self._finish_clip(incident.id, stored)
            self._context.pulses.beat("clips")

    def _finish_clip(self, incident_id: str, stored: Media | None) -> None:
        with self._context.incidents() as incidents:
            incident = incidents.session.get_one(Incident, incident_id, with_for_update=True)
            incident.clip_wanted = False
            if stored:
                media.attach(incidents.session, incident, stored)
                incidents.tell(incident, Reason.CLIP, only=_shows_video)


def _shows_video(channel: Channel) -> bool:
    """Other channels carry a link from the start, which finds the clip once it exists."""
    return channel.type in ("push", "email") and channel.contact.role != Role.RESIDENT
