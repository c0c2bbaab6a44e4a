"""Describes a photo."""

from __future__ import annotations

import io
import os
from pathlib import Path
from typing import TYPE_CHECKING

from hearthwatch_core.errors import HearthwatchError

if TYPE_CHECKING:
    from hearthwatch_vision.describing.speech import Description


def describe(image: str | os.PathLike[str] | bytes, question: str | None = None) -> Description:
    """Says what is in a hand-held photo, given as a path or as the file's bytes.

    With a `question` such as "Where is the door?", it answers for that one thing.
    """
    from hearthwatch_media.limits import MAX_STILL_BYTES, check_bytes
    from hearthwatch_media.stills import read_still
    from hearthwatch_vision.describing.describer import describer

    if isinstance(image, bytes):
        check_bytes(len(image), MAX_STILL_BYTES)
        return describer().describe(read_still(io.BytesIO(image)), question)
    if not Path(image).is_file():
        raise HearthwatchError(f"there is no file {os.fspath(image)}")
    check_bytes(Path(image).stat().st_size, MAX_STILL_BYTES)
    return describer().describe(read_still(Path(image)), question)
