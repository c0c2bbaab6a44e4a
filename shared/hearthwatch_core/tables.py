"""The database's tables. Times are Unix seconds."""

import secrets
import time
from enum import StrEnum
from typing import Any, ClassVar

from sqlalchemy import JSON, BigInteger, Double, ForeignKey, Index, MetaData, Text, text
from sqlalchemy.orm import DeclarativeBase, Mapped, mapped_column, relationship

DEFAULT_HOME = "default"


def new_id() -> str:
    """Unguessable, and in order of creation, so that it also serves as a list's cursor."""
    return f"{time.time_ns() // 1000:013x}{secrets.token_hex(6)}"


class Role(StrEnum):
    RESIDENT = "resident"
    FAMILY = "family"
    RESPONDER = "responder"


class Kind(StrEnum):
    ALARM = "alarm"
    HELP = "help"
    NOTICE = "notice"
    """An expected flame."""
    TEST = "test"


class State(StrEnum):
    OPEN = "open"
    ACKNOWLEDGED = "acknowledged"
    DISMISSED = "dismissed"
    RESOLVED = "resolved"


class Base(DeclarativeBase):
    metadata = MetaData(
        naming_convention={
            "ix": "ix_%(table_name)s_%(column_0_N_name)s",
            "uq": "uq_%(table_name)s_%(column_0_N_name)s",
            "fk": "fk_%(table_name)s_%(column_0_name)s",
            "pk": "pk_%(table_name)s",
        }
    )
    type_annotation_map: ClassVar = {
        str: Text,
        float: Double,
        dict[str, Any]: JSON,
        list[Any]: JSON,
    }


class Row(Base):
    __abstract__ = True

    id: Mapped[str] = mapped_column(primary_key=True, default=new_id, sort_order=-1)
    created_at: Mapped[float] = mapped_column(default=time.time, sort_order=-1)


class Home(Row):
    __tablename__ = "homes"

    name: Mapped[str]
    address: Mapped[str] = mapped_column(default="")
    time_zone: Mapped[str] = mapped_column(default="UTC")
    notes: Mapped[str] = mapped_column(default="")
    exit_advice: Mapped[dict[str, Any]] = mapped_column(default=dict)
    responder_delay_s: Mapped[float] = mapped_column(default=60.0)
    repeat_s: Mapped[float] = mapped_column(default=60.0)
    uses_candles: Mapped[bool] = mapped_column(default=False)


class HomeRow(Row):
    __abstract__ = True

    home_id: Mapped[str] = mapped_column(ForeignKey("homes.id", ondelete="CASCADE"), sort_order=-1)


class Key(Row):
    __tablename__ = "keys"

    name: Mapped[str]
    digest: Mapped[str] = mapped_column(unique=True)
    home_id: Mapped[str | None] = mapped_column(ForeignKey("homes.id", ondelete="CASCADE"))
    """None for an admin key."""
    revoked_at: Mapped[float | None]


class ServerValue(Base):
    """Such as the secret that signs links."""

    __tablename__ = "server_values"

    name: Mapped[str] = mapped_column(primary_key=True)
    value: Mapped[str]


class Camera(HomeRow):
    __tablename__ = "cameras"
    __table_args__ = (Index(None, "home_id", "id"),)

    name: Mapped[str]
    room: Mapped[str | None]
    url: Mapped[str]
    username: Mapped[str | None]
    password: Mapped[str | None]
    transport: Mapped[str] = mapped_column(default="auto")
    verify_tls: Mapped[bool] = mapped_column(default=False)
    sensitivity: Mapped[str] = mapped_column(default="normal")
    enabled: Mapped[bool] = mapped_column(default=True)
    drill: Mapped[bool] = mapped_column(default=False)

    zones: Mapped[list[Any]] = mapped_column(default=list)
    usual_flame_areas: Mapped[dict[str, Any]] = mapped_column(default=dict)
    zone_view: Mapped[bytes | None]
    """A grey thumbnail of the view that the zones were drawn on."""
    zones_suspended: Mapped[bool] = mapped_column(default=False)

    started_at: Mapped[float] = mapped_column(default=time.time)
    """When the camera was last switched on or given another address."""
    link_error: Mapped[str | None]
    analysed_at: Mapped[float | None]
    picture_problem: Mapped[str | None]
    unusable_since: Mapped[float | None]
    usable_since: Mapped[float | None]
    reported_fault: Mapped[str | None]
    reported_shift: Mapped[bool] = mapped_column(default=False)

    home: Mapped[Home] = relationship()

    @property
    def place(self) -> str:
        return self.room or self.name


class Contact(HomeRow):
    __tablename__ = "contacts"
    __table_args__ = (Index(None, "home_id", "id"),)

    name: Mapped[str]
    role: Mapped[str]
    rooms: Mapped[list[Any]] = mapped_column(default=list)
    """Empty for all rooms."""

    channels: Mapped[list["Channel"]] = relationship(
        back_populates="contact", cascade="all, delete-orphan", order_by="Channel.id"
    )


class Channel(Row):
    __tablename__ = "channels"

    contact_id: Mapped[str] = mapped_column(
        ForeignKey("contacts.id", ondelete="CASCADE"), index=True
    )
    type: Mapped[str]
    settings: Mapped[dict[str, Any]]
    phone: Mapped[str | None] = mapped_column(index=True)
    """Repeated from the settings, to find who sent a text message."""
    disabled: Mapped[bool] = mapped_column(default=False)
    last_error: Mapped[str | None]

    contact: Mapped[Contact] = relationship(back_populates="channels")


_UNRESOLVED = text("resolved_at IS NULL")


class Incident(HomeRow):
    __tablename__ = "incidents"
    __table_args__ = (
        Index(None, "home_id", "id"),
        Index(None, "camera_id", "id"),
        Index(None, "state", "id"),
        Index(
            "one_unresolved_per_camera",
            "camera_id",
            "kind",
            unique=True,
            sqlite_where=_UNRESOLVED,
            postgresql_where=_UNRESOLVED,
        ),
    )

    kind: Mapped[str]
    hazard: Mapped[str]
    state: Mapped[str] = mapped_column(default=State.OPEN)
    drill: Mapped[bool] = mapped_column(default=False)
    camera_id: Mapped[str | None]
    """No foreign key: the record outlives its camera."""
    scan_id: Mapped[str | None]
    room: Mapped[str | None]
    zone: Mapped[str | None]
    confidence: Mapped[float | None]
    box: Mapped[list[Any] | None]
    extents: Mapped[dict[str, Any]] = mapped_column(default=dict)
    """By hazard, the `box` and `area` it had reached by the time that someone answered."""
    last_seen_at: Mapped[float | None]
    resolved_at: Mapped[float | None]
    camera_lost: Mapped[bool] = mapped_column(default=False)

    round_at: Mapped[float]
    """When the present round of alerting began."""
    told_at: Mapped[float]
    repeats: Mapped[int] = mapped_column(default=0)
    widened: Mapped[bool] = mapped_column(default=False)
    """Whether the second tier has been told: responders, or for a notice the family."""
    due_at: Mapped[float | None] = mapped_column(index=True)
    """The escalation timer."""
    safe_contacts: Mapped[list[Any]] = mapped_column(default=list)
    answered_at: Mapped[float | None]
    answered_by: Mapped[str | None]
    clip_wanted: Mapped[bool] = mapped_column(default=False, index=True)

    home: Mapped[Home] = relationship()
    media: Mapped[list["Media"]] = relationship(order_by="Media.id", viewonly=True)


class Media(HomeRow):
    __tablename__ = "media"

    incident_id: Mapped[str] = mapped_column(
        ForeignKey("incidents.id", ondelete="CASCADE"), index=True
    )
    kind: Mapped[str]
    """`snapshot`, `clip`, `frame` (as the detector saw it) or `example` (a dismissed frame)."""
    key: Mapped[str]
    size: Mapped[int] = mapped_column(BigInteger)


class Event(HomeRow):
    __tablename__ = "events"
    __table_args__ = (Index(None, "home_id", "id"),)

    type: Mapped[str]
    incident_id: Mapped[str | None] = mapped_column(
        ForeignKey("incidents.id", ondelete="CASCADE"), index=True
    )
    data: Mapped[dict[str, Any]]


class Delivery(Row):
    """The outbox: one event for one channel. Its id is the `webhook-id`."""

    __tablename__ = "deliveries"
    __table_args__ = (Index(None, "channel_id", "topic", "id"),)

    event_id: Mapped[str] = mapped_column(ForeignKey("events.id", ondelete="CASCADE"), index=True)
    type: Mapped[str]
    """The event's type, or `incident.opened` for a channel that hears of an incident late."""
    topic: Mapped[str] = mapped_column(index=True)
    """The incident's id, or `cameras`. A channel gets each topic's messages in order."""
    channel_id: Mapped[str | None] = mapped_column(ForeignKey("channels.id", ondelete="SET NULL"))
    channel_type: Mapped[str]
    contact_id: Mapped[str]
    contact_name: Mapped[str]
    status: Mapped[str] = mapped_column(default="pending")
    """`pending`, `sent` (a carrier has it), `delivered`, `failed` or `cancelled`."""
    due_at: Mapped[float | None] = mapped_column(index=True)
    """The next attempt, or the end of the claim on the one in flight. None when finished."""
    attempt_count: Mapped[int] = mapped_column(default=0)
    receipt: Mapped[str | None] = mapped_column(index=True)
    """The carrier's id for the message or call."""

    event: Mapped[Event] = relationship()
    channel: Mapped[Channel | None] = relationship()
    attempts: Mapped[list["Attempt"]] = relationship(order_by="Attempt.id", viewonly=True)


class Attempt(Row):
    __tablename__ = "attempts"

    delivery_id: Mapped[str] = mapped_column(
        ForeignKey("deliveries.id", ondelete="CASCADE"), index=True
    )
    finished_at: Mapped[float | None]
    """None while in flight, and for ever if the process died."""
    error: Mapped[str | None]


class Reply(Row):
    """A text message that has been acted on. Its id is the carrier's."""

    __tablename__ = "replies"


class ScanJob(HomeRow):
    __tablename__ = "scan_jobs"
    __table_args__ = (Index(None, "home_id", "id"),)

    filename: Mapped[str]
    key: Mapped[str]
    alert: Mapped[bool] = mapped_column(default=False)
    status: Mapped[str] = mapped_column(default="queued", index=True)
    progress: Mapped[float] = mapped_column(default=0.0)
    tries: Mapped[int] = mapped_column(default=0)
    claimed_until: Mapped[float] = mapped_column(default=0.0)
    result: Mapped[dict[str, Any] | None]
