"""Scans files and folders. Heavy imports wait until they are needed, so `--help` is quick."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING

from hearthwatch_core.errors import HearthwatchError
from hearthwatch_core.hazards import Sensitivity
from hearthwatch_media.folders import media_files

if TYPE_CHECKING:
    from hearthwatch_vision.results import ScanResult
    from hearthwatch_vision.scan import Observer

PathLike = str | os.PathLike[str]


def scan(
    *paths: PathLike | Iterable[PathLike],
    model: PathLike = "fire-smoke",
    sensitivity: Sensitivity | str = Sensitivity.NORMAL,
    annotate: PathLike | None = None,
) -> list[ScanResult]:
    """Looks for fire and smoke in videos, stills and folders, and gives one result a file.

    A file that cannot be read has `error` set, and the rest go on.
    """
    named = [p for path in paths for p in ([path] if isinstance(path, str | os.PathLike) else path)]
    return list(scan_files(expand(named), model, Sensitivity(sensitivity), annotate))


def expand(paths: Iterable[PathLike]) -> list[str]:
    """Replaces each folder by its files. One with none stays, to be reported as an error."""
    files = []
    for path in paths:
        found = list(map(str, media_files(Path(path)))) if os.path.isdir(path) else []
        files += found or [os.fspath(path)]
    return files


def scan_files(
    files: list[str],
    model: PathLike,
    sensitivity: Sensitivity,
    annotate: PathLike | None,
    observer: Observer = lambda _: None,
) -> Iterator[ScanResult]:
    from hearthwatch_vision.bundles import open_bundle
    from hearthwatch_vision.runtime import Detector
    from hearthwatch_vision.scan import Scan

    detector = Detector(open_bundle(Path(model)))
    if annotate is not None:
        try:
            Path(annotate).mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise HearthwatchError(f"cannot write to {annotate}: {error.strerror}") from error
    for file in files:
        name = os.fsencode(file).decode(errors="replace")
        if annotate is None:
            yield Scan(detector, name, sensitivity, [observer]).file(Path(file))
            continue
        from hearthwatch_vision.annotate import AnnotatedCopy

        with closing(AnnotatedCopy(Path(annotate), Path(file))) as copy:
            result = Scan(detector, name, sensitivity, [observer, copy]).file(Path(file))
        result.error = result.error or copy.error
        yield result
