"""Errors that carry a message fit to show to the user."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from pydantic import ValidationError


def explained(error: "ValidationError") -> str:
    problems = error.errors()[:5]
    return "; ".join(f"{'.'.join(map(str, p['loc']))}: {p['msg']}".lstrip(": ") for p in problems)


class HearthwatchError(Exception):
    """A problem the user can act on. The message names the cause and holds no secret."""

    status = 422
    """The HTTP status that the REST interface answers with."""


class NotFoundError(HearthwatchError):
    status = 404


class ConflictError(HearthwatchError):
    status = 409


class UnauthorisedError(HearthwatchError):
    status = 401


class ForbiddenError(HearthwatchError):
    status = 403


class TooLargeError(HearthwatchError):
    status = 413


class TooManyRequestsError(HearthwatchError):
    status = 429
