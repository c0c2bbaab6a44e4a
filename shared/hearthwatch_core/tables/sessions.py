"""Browsers that are signed in, and what residents have heard and allowed."""

from sqlalchemy import ForeignKey
from sqlalchemy.orm import Mapped, mapped_column

from hearthwatch_core.tables.base import Base, Row


class Device(Row):
    """A browser that signed in with a key, or was paired to a contact."""

    __tablename__ = "devices"

    digest: Mapped[str] = mapped_column(unique=True)
    """Of its cookie."""
    contact_id: Mapped[str | None] = mapped_column(
        ForeignKey("contacts.id", ondelete="CASCADE"), index=True
    )
    key_id: Mapped[str | None] = mapped_column(ForeignKey("keys.id", ondelete="CASCADE"))
    key_proof: Mapped[str | None]
    """Ties it to the key in the settings, which has no row, so that a new key signs it out."""
    name: Mapped[str]
    secure: Mapped[bool]
    """It came over HTTPS, so its cookie may travel no other way."""
    expires_at: Mapped[float | None]


class Pairing(Row):
    """A link that has not been used yet."""

    __tablename__ = "pairings"

    digest: Mapped[str] = mapped_column(unique=True)
    contact_id: Mapped[str] = mapped_column(
        ForeignKey("contacts.id", ondelete="CASCADE"), index=True
    )


class SignInAttempt(Row):
    """One that failed, or is still being checked."""

    __tablename__ = "sign_in_attempts"

    source: Mapped[str] = mapped_column(index=True)


class HeardChannel(Base):
    """Its owner has heard a drill that came this way."""

    __tablename__ = "heard_channels"

    channel_id: Mapped[str] = mapped_column(
        ForeignKey("channels.id", ondelete="CASCADE"), primary_key=True
    )


class PictureConsent(Base):
    """The resident lets the family look through this camera when there is no alarm."""

    __tablename__ = "picture_consents"

    camera_id: Mapped[str] = mapped_column(
        ForeignKey("cameras.id", ondelete="CASCADE"), primary_key=True
    )
