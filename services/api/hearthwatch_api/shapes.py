"""Shapes that every feature's requests and answers share."""

import heapq
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Annotated, Any, Generic, TypeVar

from fastapi import Depends, Path, Query
from pydantic import BaseModel, ConfigDict, Field, create_model
from sqlalchemy import Select, func, select
from sqlalchemy.orm import Session

from hearthwatch_core.errors import ConflictError
from hearthwatch_core.tables import Row

T = TypeVar("T")
R = TypeVar("R", bound=Row)

_ID = r"^[A-Za-z0-9_-]{1,64}$"
Id = Annotated[str, Field(pattern=_ID)]
PathId = Annotated[str, Path(pattern=_ID)]
QueryId = Annotated[str | None, Query(pattern=_ID)]


class Body(BaseModel):
    """A misspelt field is refused, not ignored."""

    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)


class View(BaseModel):
    model_config = ConfigDict(from_attributes=True)


class Page(BaseModel, Generic[T]):
    items: list[T]
    next: str | None


@dataclass
class _Paging:
    cursor: QueryId = None
    limit: Annotated[int, Query(ge=1, le=500)] = 100

    def of(self, session: Session, query: Select[R], view: Callable[[R], T]) -> Page[T]:
        """Newest first."""
        return self.merged(session, [query], view)

    def merged(
        self, session: Session, queries: Iterable[Select[R]], view: Callable[[R], T]
    ) -> Page[T]:
        """For alternatives that each follow an index, but would not if joined by OR."""
        rows: list[R] = []
        for query in queries:
            table = query.column_descriptions[0]["entity"]
            if self.cursor:
                query = query.where(table.id < self.cursor)
            if len(rows) > self.limit:  # Nothing older than a full page can get onto it.
                query = query.where(table.id > rows[self.limit].id)
            found = session.scalars(query.order_by(table.id.desc()).limit(self.limit + 1))
            rows = list(heapq.merge(rows, found, key=lambda row: row.id, reverse=True))
        cursor = rows[self.limit - 1].id if len(rows) > self.limit else None
        return Page(items=[view(row) for row in rows[: self.limit]], next=cursor)


Paging = Annotated[_Paging, Depends()]


def assign(row: Row, values: dict[str, Any]) -> None:
    for name, value in values.items():
        setattr(row, name, value)


def all_optional(model: type[Body], name: str) -> Any:
    """The body of a PATCH: the fields of `model`, each of which may be left out."""
    fields: dict[str, Any] = {}
    for key, info in model.model_fields.items():
        fields[key] = Annotated[info.annotation, *info.metadata, Field()], None
    return create_model(name, __base__=Body, **fields)


def changes(body: Body) -> dict[str, Any]:
    """The fields that were sent, each whole."""
    return body.model_dump(mode="json", include=body.model_fields_set)


def within_quota(session: Session, existing: Select[Any], most: int, what: str) -> None:
    if (session.scalar(select(func.count()).select_from(existing.subquery())) or 0) >= most:
        raise ConflictError(f"there can be at most {most:,} {what}")
