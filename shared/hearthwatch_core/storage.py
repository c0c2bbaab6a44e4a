"""Snapshots, clips and uploads, by key."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, cast

from fsspec.implementations.dirfs import DirFileSystem
from fsspec.implementations.local import LocalFileSystem

from hearthwatch_core.errors import HearthwatchError

_LEFT_FREE_BYTES = 256 * 2**20
"""Media never takes the last of the disk, which the database needs for alerts."""


class StorageFullError(HearthwatchError):
    status = 507


class Storage:
    def __init__(self, folder: Path) -> None:
        self._folder = folder.resolve()
        self._files = DirFileSystem(str(self._folder), LocalFileSystem(auto_mkdir=True))

    def room_left(self) -> int:
        """How many more bytes may be stored."""
        return shutil.disk_usage(self._folder).free - _LEFT_FREE_BYTES

    def require_room(self, size: int) -> None:
        if size > self.room_left():
            raise StorageFullError("the disk is too full to store this")

    def put(self, key: str, content: bytes) -> None:
        self.require_room(len(content))
        self._files.pipe_file(key, content)

    def create(self, key: str) -> IO[bytes]:
        return cast("IO[bytes]", self._files.open(key, "wb"))

    def get(self, key: str) -> bytes:
        return bytes(self._files.cat_file(key))

    @contextmanager
    def local_path(self, key: str) -> Iterator[Path]:
        yield self._folder / key

    def modified(self, prefix: str) -> dict[str, float]:
        """When each file under `prefix` was last written."""
        return {key: info["mtime"] for key, info in self._files.find(prefix, detail=True).items()}

    def delete(self, key: str) -> None:
        if self._files.exists(key):
            self._files.rm_file(key)
