"""Work that waits for a worker."""

from typing import Any

from sqlalchemy import Index
from sqlalchemy.orm import Mapped, mapped_column

from hearthwatch_core.tables.base import HomeRow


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
