"""Work that waits for a worker."""

from typing import Any

from sqlalchemy import ForeignKey, Index, UniqueConstraint
from sqlalchemy.orm import Mapped, mapped_column, relationship

from hearthwatch_core.tables.base import HomeRow, Row
from hearthwatch_core.tables.models import StoredModel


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


class TuningJob(Row):
    __tablename__ = "tuning_jobs"

    recipe: Mapped[str]
    """Its name."""
    subject: Mapped[dict[str, Any]]
    """The whole recipe, or the model whose confirmation rule is tuned."""
    data: Mapped[str]
    algorithm: Mapped[str]
    trials: Mapped[int]
    seed: Mapped[int]
    status: Mapped[str] = mapped_column(default="queued", index=True)
    """`queued`, `running`, `done`, `failed` or `cancelled`."""
    error: Mapped[str | None]
    test_figures: Mapped[dict[str, Any] | None]
    model_id: Mapped[str | None] = mapped_column(ForeignKey("models.id", ondelete="SET NULL"))

    model: Mapped[StoredModel | None] = relationship()
    rows: Mapped[list["Trial"]] = relationship(order_by="Trial.number", viewonly=True)


class Trial(Row):
    """One more follows the search's last: it builds the bundle from the best settings."""

    __tablename__ = "trials"
    __table_args__ = (UniqueConstraint("job_id", "number"),)

    job_id: Mapped[str] = mapped_column(ForeignKey("tuning_jobs.id", ondelete="CASCADE"))
    number: Mapped[int]
    settings: Mapped[dict[str, Any]]
    status: Mapped[str] = mapped_column(default="queued", index=True)
    """`queued`, `running`, `done`, `pruned`, `failed` or `cancelled`."""
    tries: Mapped[int] = mapped_column(default=0)
    """Also the fence: only the holder of the latest try may write."""
    claimed_until: Mapped[float] = mapped_column(default=0.0)
    """For a queued trial, when it is sent to the workers again."""
    error: Mapped[float | None]
    """On the validation split."""
    curve: Mapped[list[Any]] = mapped_column(default=list)
    """The least error so far, after each epoch."""
    message: Mapped[str | None]

    job: Mapped[TuningJob] = relationship()
