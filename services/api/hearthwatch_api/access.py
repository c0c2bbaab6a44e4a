"""Who is calling, and which rows they may see."""

import hmac
from dataclasses import dataclass
from typing import Annotated, TypeVar

from fastapi import Depends, Request
from fastapi.security import HTTPAuthorizationCredentials, HTTPBearer
from sqlalchemy import Select, select
from sqlalchemy.orm import Session

from hearthwatch_core.context import Context
from hearthwatch_core.errors import ForbiddenError, NotFoundError, UnauthorisedError
from hearthwatch_core.keys import digest
from hearthwatch_core.tables import DEFAULT_HOME, Home, HomeRow, Key

R = TypeVar("R", bound=HomeRow)


async def _context(request: Request) -> Context:
    context: Context = request.app.state.context
    return context


AppContext = Annotated[Context, Depends(_context)]


@dataclass(frozen=True)
class Caller:
    name: str
    home_id: str | None
    """None for an admin."""

    def require_admin(self, to: str) -> None:
        if self.home_id is not None:
            raise ForbiddenError(f"only an admin key may {to}")

    def rows(self, table: type[R], home_id: str | None = None) -> Select[R]:
        query = select(table)
        for limit in filter(None, (self.home_id, home_id)):
            query = query.filter_by(home_id=limit)
        return query

    def get(self, session: Session, table: type[R], row_id: str, *, lock: bool = False) -> R:
        """Another home's row looks the same as one that does not exist."""
        row = session.get(table, row_id, with_for_update=lock)
        if row is None or self.home_id not in (None, row.home_id):
            raise NotFoundError(f"there is no {table.__name__.lower()} with this id")
        return row

    def home(self, session: Session, home_id: str | None) -> Home:
        """The named home, or else the key's own, or else the default one."""
        home = session.get(Home, home_id or self.home_id or DEFAULT_HOME)
        if home is None or self.home_id not in (None, home.id):
            raise NotFoundError("there is no home with this id")
        return home


def authenticate(
    context: AppContext,
    bearer: Annotated[HTTPAuthorizationCredentials | None, Depends(HTTPBearer(auto_error=False))],
) -> Caller:
    if bearer is None:
        raise UnauthorisedError("send your key in the header Authorization: Bearer KEY")
    given, configured = digest(bearer.credentials), context.settings.api_key
    if configured and hmac.compare_digest(given, digest(configured.get_secret_value())):
        return Caller("The operator", None)
    with context.database.reading() as session:
        key = session.scalar(select(Key).filter_by(digest=given, revoked_at=None))
    if key is None:
        raise UnauthorisedError("the key is not valid, or has been revoked")
    return Caller(key.name, key.home_id)


Authenticated = Annotated[Caller, Depends(authenticate)]
