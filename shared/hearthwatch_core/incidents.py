"""An incident's life as cameras and timers drive it. Answers are in `answers`."""

from collections.abc import Callable
from dataclasses import dataclass, fields
from typing import Any

from sqlalchemy import select
from sqlalchemy.orm import Session

from hearthwatch_core.escalation import Policy, Reason, Situation, Step, next_step
from hearthwatch_core.geometry import grown, share_within
from hearthwatch_core.hazards import HAZARDS, Sighting
from hearthwatch_core.outbox import announce, is_gentle, is_personal
from hearthwatch_core.settings import Settings
from hearthwatch_core.tables import Camera, Channel, Home, Incident, Kind, State

_GROWTH = 2.5
"""Times the area that the person answered to."""
_LEAST_GROWTH = 0.002
"""As a share of the picture. A small flame's box can double by flicker alone."""


@dataclass(frozen=True)
class Incidents:
    """Changes to incidents, all in one transaction and at one moment."""

    session: Session
    settings: Settings
    now: float

    def unresolved(self, camera_id: str, kind: Kind) -> Incident | None:
        query = select(Incident).filter_by(camera_id=camera_id, kind=kind, resolved_at=None)
        return self.session.scalar(query.with_for_update())

    def open(
        self,
        home: Home,
        kind: Kind,
        hazard: str,
        *,
        by: str | None = None,
        only: Callable[[Channel], bool] = lambda _: True,
        **values: Any,
    ) -> Incident:
        at_once = home.responder_delay_s == 0 if kind is Kind.ALARM else kind is not Kind.NOTICE
        times = dict.fromkeys(("created_at", "round_at", "told_at"), self.now)
        incident = Incident(home=home, kind=kind, hazard=hazard, widened=at_once, **times, **values)
        self.session.add(incident)
        self.session.flush()
        announce(self.session, incident, Reason.OPENED, self.now, by=by, only=only)
        self.schedule(incident)
        return incident

    def sighted(self, camera: Camera, kind: Kind, sighting: Sighting, zone: str | None) -> Incident:
        """Opens the camera's incident, or brings the one it has up to date."""
        seen: dict[str, Any] = {
            "confidence": sighting.confidence,
            "box": list(sighting.box),
            "area": sighting.area,
            "zone": zone,
            "last_seen_at": self.now,
        }
        incident = self.unresolved(camera.id, kind)
        if (
            incident
            and incident.state == State.DISMISSED
            and not self._is_quiet(incident, sighting)
        ):
            incident.resolved_at, incident = self.now, None
            self.session.flush()
        if incident is None:
            return self.open(
                camera.home,
                kind,
                sighting.hazard,
                only=is_gentle if kind is Kind.NOTICE else lambda _: True,
                camera_id=camera.id,
                room=camera.place,
                drill=camera.drill,
                clip_wanted=kind is Kind.ALARM,
                **seen,
            )
        incident.last_seen_at = self.now
        graver = HAZARDS.index(sighting.hazard) < HAZARDS.index(incident.hazard)
        if graver or sighting.hazard == incident.hazard:
            incident.hazard = sighting.hazard
            for name, value in seen.items():
                setattr(incident, name, value)
        if graver:
            self.raise_again(incident, Reason.UPGRADED)
        elif kind is Kind.ALARM and incident.answered_at and _has_grown(incident, incident.area):
            self.raise_again(incident, Reason.GROWING, widen=True)
        self.schedule(incident)
        return incident

    def _is_quiet(self, incident: Incident, sighting: Sighting) -> bool:
        """Whether a dismissed sighting is still as the person saw it."""
        if self.now - (incident.answered_at or 0) > self.settings.dismissal_s:
            return False
        if sighting.hazard != incident.hazard or not incident.answered_box:
            return False
        spot = grown(tuple(incident.answered_box), 0.5, 0.03)
        return share_within(sighting.box, spot) >= 0.75 and not _has_grown(incident, sighting.area)

    def resolve(self, incident: Incident, reason: Reason = Reason.RESOLVED) -> None:
        incident.resolved_at = self.now
        if incident.state == State.DISMISSED:  # People were told that it is over already.
            self.tell(incident, reason, only=lambda channel: not is_personal(channel))
        else:
            incident.state = State.RESOLVED
            silent = incident.kind == Kind.NOTICE and not incident.widened
            self.tell(incident, reason, only=lambda channel: not (silent and is_personal(channel)))
        self.schedule(incident)

    def camera_removed(self, camera: Camera) -> None:
        for kind in (Kind.ALARM, Kind.NOTICE):
            if incident := self.unresolved(camera.id, kind):
                self.resolve(incident, Reason.CAMERA_REMOVED)

    def camera_lost(self, incident: Incident) -> None:
        """A fire may have destroyed the camera, so everyone is told at once."""
        incident.camera_lost = True
        self.raise_again(incident, Reason.CAMERA_LOST, widen=True)

    def raise_again(
        self, incident: Incident, reason: Reason, *, widen: bool = False, by: str | None = None
    ) -> None:
        """Things are worse than whoever answered knew, so their answer no longer stands."""
        if incident.answered_at is not None:
            incident.round_at, incident.repeats = self.now, 0
        incident.state, incident.answered_at, incident.answered_by = State.OPEN, None, None
        incident.safe_contacts, incident.told_at = [], self.now
        incident.widened |= widen
        self.tell(incident, reason, by=by)
        self.schedule(incident)

    def escalate(self, incident: Incident) -> None:
        """Takes the step that the incident's timer was set for."""
        step = self._next_step(incident)
        if step and step.at <= self.now:
            if step.reason is Reason.STILL_BURNING:
                if incident.kind == Kind.NOTICE:
                    incident.widened = False
                self.raise_again(incident, step.reason)
            else:
                incident.widened |= step.reason is Reason.UNANSWERED
                incident.told_at = self.now
                self.tell(incident, step.reason)
            incident.repeats += 1
        self.schedule(incident)

    def schedule(self, incident: Incident) -> None:
        step = self._next_step(incident)
        incident.due_at = step.at if step else None

    def tell(
        self,
        incident: Incident,
        reason: Reason,
        *,
        by: str | None = None,
        only: Callable[[Channel], bool] = lambda _: True,
    ) -> None:
        announce(self.session, incident, reason, self.now, by=by, only=only)

    def _next_step(self, incident: Incident) -> Step | None:
        home = incident.home
        situation = Situation(**{f.name: getattr(incident, f.name) for f in fields(Situation)})
        policy = Policy(home.responder_delay_s, home.repeat_s, self.settings.flame_reminder_s)
        return next_step(situation, policy)


def _has_grown(incident: Incident, area: float) -> bool:
    return area > max(_GROWTH * incident.answered_area, incident.answered_area + _LEAST_GROWTH)
