"""Finds damage that the decoders pass over in silence, which would make a file look clear."""

import mmap
import struct
from pathlib import Path

from hearthwatch_media.limits import MediaError

_ASF_FILE_PROPERTIES = bytes.fromhex("a1dcab8c47a9cf118ee400c00c205365")


def check_complete(path: Path) -> None:
    """Compares a file with the length or the ending that its own format gives it."""
    with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
        declared = 0
        if data[4:8] == b"ftyp" and data[8:11] in (b"hei", b"mif", b"avi"):
            declared = _length_of_boxes(data)
        elif data[:4] == b"0&\xb2u" and (at := data.find(_ASF_FILE_PROPERTIES, 0, 2**16)) > 0:
            is_broadcast = int.from_bytes(data[at + 88 : at + 89]) & 1
            declared = 0 if is_broadcast else int.from_bytes(data[at + 40 : at + 48], "little")
        elif data[:4] == b"GIF8" and b"\x00;" not in data[-1024:]:
            raise MediaError("the file is damaged: it stops before its end mark")
        if len(data) < 0.99 * declared:
            raise MediaError(f"the file is damaged: it has {len(data):,} of {declared:,} bytes")


def _length_of_boxes(data: mmap.mmap) -> int:
    """Of a HEIF file, up to the end of its pictures. Phones append other things after those."""
    end = 0
    while end + 16 <= len(data):
        size, kind, long_size = struct.unpack_from(">I4sQ", data, end)
        size = long_size if size == 1 else size
        end += size
        if kind == b"mdat" or size < 8:
            break
    return end


def check_jpeg(content: bytes, pixels: int) -> None:
    """An unfinished download or a bad card leaves zeros, which decode to stripes."""
    start = content.rfind(b"\xff\xda")
    end = content.find(b"\xff\xd9", start)
    # A wholly flat picture can be coded as zeros, but never as this many.
    if content.find(bytes(max(1024, pixels // 32)), start, end if end > 0 else None) >= 0:
        raise MediaError("the picture is damaged: part of the file is blank")
