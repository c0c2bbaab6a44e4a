"""Writes H.264 video that phones and browsers play."""

from fractions import Fraction
from pathlib import Path
from typing import IO, Self

import av

from hearthwatch_media.frames import Pixels, Size

_TICK = Fraction(1, 1000)


class VideoWriter:
    def __init__(self, target: Path | IO[bytes], size: Size) -> None:
        self.size = size
        name = f"file:{target}" if isinstance(target, Path) else target
        self._container = av.open(name, "w", format="mp4")
        self._stream = self._container.add_stream("libx264", options={"preset": "veryfast"})
        encoder = self._stream.codec_context
        encoder.width, encoder.height, encoder.pix_fmt = *size, "yuv420p"
        encoder.thread_count, encoder.max_b_frames = 1, 0
        self._stream.time_base = encoder.time_base = _TICK
        self._last_tick = -1

    def write(self, time: float, picture: Pixels) -> None:
        frame = av.VideoFrame.from_ndarray(picture, "rgb24")
        frame.pts = self._last_tick = max(self._last_tick + 1, round(time / _TICK))
        frame.time_base = _TICK
        self._container.mux(self._stream.encode(frame))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        with self._container:
            self._container.mux(self._stream.encode())
