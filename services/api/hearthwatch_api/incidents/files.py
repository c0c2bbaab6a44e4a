"""Serves stored pictures and clips."""

from fastapi.responses import FileResponse

from hearthwatch_core import media
from hearthwatch_core.context import Context
from hearthwatch_core.errors import NotFoundError
from hearthwatch_core.tables import Media

PRIVATE = {
    "Cache-Control": "no-store",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
}


def media_response(context: Context, stored: Media | None) -> FileResponse:
    """A file response, because phones fetch video in ranges."""
    if stored is not None:
        with context.storage.local_path(stored.key) as path:
            if path.is_file():
                return FileResponse(path, media_type=media.content_type(stored), headers=PRIVATE)
    raise NotFoundError("There is none. A clip is ready about 15 seconds after the alarm.")
