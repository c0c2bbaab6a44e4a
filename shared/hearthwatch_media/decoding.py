"""Decoded video frames, scaled in the decoder's own pixel format."""

import threading
from dataclasses import dataclass
from typing import Any, Literal

import av
import numpy as np
from av.container import InputContainer
from av.video.reformatter import VideoReformatter

from hearthwatch_media.frames import Pixels, Size
from hearthwatch_media.limits import MAX_VIDEO_PIXELS, check_pixels

DECODER_OPTIONS = {"max_pixels": str(MAX_VIDEO_PIXELS)}
"""Makes FFmpeg refuse a huge picture before allocating it, even in mid-stream."""

# Old cameras write their titles in any encoding. PyAV 18, the last for Python 3.11, must be told.
_ANY_TITLE = {"metadata_errors": "replace"} if av.__version__.startswith("18.") else {}


def open_input(source: object, options: dict[str, str], **arguments: Any) -> InputContainer:
    arguments |= _ANY_TITLE
    container: InputContainer = av.open(source, "r", options=options | DECODER_OPTIONS, **arguments)
    return container


class Scaler:
    """Keeps one stream's scaling contexts, which cost more to build than to use."""

    def __init__(self, pixel_aspect: float = 1.0) -> None:
        self.pixel_aspect = pixel_aspect
        self._reformatters: dict[tuple[str, Size], VideoReformatter] = {}
        self._lock = threading.Lock()  # A camera's current picture is made on another thread.

    def scale(self, frame: av.VideoFrame, size: Size, layout: Literal["rgb24", "gray"]) -> Pixels:
        with self._lock:
            if len(self._reformatters) > 8:  # Left over from earlier resolutions.
                self._reformatters.clear()
            reformatter = self._reformatters.setdefault((layout, size), VideoReformatter())
            scaled = reformatter.reformat(frame, *size, layout, interpolation="AREA", threads=1)
        return np.asarray(scaled.to_ndarray(), dtype=np.uint8)


@dataclass(frozen=True)
class DecodedFrame:
    source: av.VideoFrame
    scaler: Scaler
    time: float

    @property
    def _quarter_turns(self) -> int:
        return round(self.source.rotation / 90) % 4

    @property
    def size(self) -> Size:
        width = max(1, round(self.source.width * self.scaler.pixel_aspect))
        height = self.source.height
        return (height, width) if self._quarter_turns % 2 else (width, height)

    def rgb(self, size: Size) -> Pixels:
        return self._upright(size, "rgb24")

    def grey(self, size: Size) -> Pixels:
        return self._upright(size, "gray")

    def _upright(self, size: Size, layout: Literal["rgb24", "gray"]) -> Pixels:
        turns = self._quarter_turns
        stored = (size[1], size[0]) if turns % 2 else size
        return np.ascontiguousarray(np.rot90(self.scaler.scale(self.source, stored, layout), turns))


def prepare_decoder(stream: av.VideoStream) -> Scaler:
    """Checks the declared size and sets the decoder to one thread, which costs the least CPU."""
    decoder = stream.codec_context
    check_pixels(decoder.width, decoder.height, MAX_VIDEO_PIXELS)
    decoder.options = dict(DECODER_OPTIONS)
    decoder.thread_count = 1
    return Scaler(float(stream.sample_aspect_ratio or 1))
