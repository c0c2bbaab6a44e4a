"""Signed-in browsers, pairing links, what residents have heard and allowed, and indexes."""

from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"


def _row() -> tuple[sa.Column[Any], ...]:
    return (
        sa.Column("id", sa.Text(), primary_key=True),
        sa.Column("created_at", sa.Double(), nullable=False),
    )


def _owner(column: str, table: str, **options: Any) -> sa.Column[Any]:
    return sa.Column(column, sa.Text(), sa.ForeignKey(f"{table}.id", ondelete="CASCADE"), **options)


def upgrade() -> None:
    op.create_table(
        "devices",
        *_row(),
        sa.Column("digest", sa.Text(), nullable=False),
        _owner("contact_id", "contacts", index=True),
        _owner("key_id", "keys"),
        sa.Column("key_proof", sa.Text()),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("secure", sa.Boolean(), nullable=False),
        sa.Column("expires_at", sa.Double()),
        sa.UniqueConstraint("digest", name=op.f("uq_devices_digest")),
    )
    op.create_table(
        "pairings",
        *_row(),
        sa.Column("digest", sa.Text(), nullable=False),
        _owner("contact_id", "contacts", nullable=False, index=True),
        sa.UniqueConstraint("digest", name=op.f("uq_pairings_digest")),
    )
    op.create_table(
        "sign_in_attempts", *_row(), sa.Column("source", sa.Text(), nullable=False, index=True)
    )
    op.create_table("heard_channels", _owner("channel_id", "channels", primary_key=True))
    op.create_table("picture_consents", _owner("camera_id", "cameras", primary_key=True))
    # Between indexes that fit alike SQLite takes the newest, so the narrowest come last.
    for first in ([], ["state"], ["home_id"], ["home_id", "state"], ["camera_id"]):
        columns = [*first, "kind", "id"]
        op.create_index(op.f(f"ix_incidents_{'_'.join(columns)}"), "incidents", columns)
    ongoing = sa.text("(resolved_at IS NULL OR due_at IS NOT NULL)")
    op.create_index(
        "ongoing_by_home", "incidents", ["home_id"], sqlite_where=ongoing, postgresql_where=ongoing
    )
