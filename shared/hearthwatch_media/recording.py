"""Keeps a camera's recent packets, still compressed, and makes a clip of them on request."""

import io
import threading
from collections import deque
from collections.abc import Iterator
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from itertools import groupby

import av

from hearthwatch_media.decoding import DECODER_OPTIONS, DecodedFrame, Scaler
from hearthwatch_media.frames import fit_within
from hearthwatch_media.writing import VideoWriter

_KEPT_S = 45.0
"""A clip's 20 s, a long key frame interval before them, and time to get round to writing it."""
_KEPT_BYTES = 96 * 2**20
_CLIP_SIDE = 960
_CLIP_FRAME_GAP_S = 0.06


@dataclass(frozen=True)
class Codec:
    name: str
    setup: bytes | None = None
    """Parameter sets that the stream gave ahead of its packets."""


@dataclass(frozen=True, slots=True)
class Packet:
    time: float
    codec: Codec
    data: bytes
    is_key: bool


class Recording:
    def __init__(self) -> None:
        self._packets: deque[Packet] = deque()
        self._bytes = 0
        self._lock = threading.Lock()

    def add(self, packet: Packet) -> None:
        with self._lock:
            self._packets.append(packet)
            self._bytes += len(packet.data)
            while self._packets and (
                self._packets[0].time < packet.time - _KEPT_S or self._bytes > _KEPT_BYTES
            ):
                self._bytes -= len(self._packets.popleft().data)

    def packets(self) -> list[Packet]:
        with self._lock:
            return list(self._packets)


def make_clip(packets: list[Packet], start: float, end: float) -> bytes | None:
    """An H.264 MP4 of what was recorded between two times, or None if nothing was."""
    first = max((i for i, p in enumerate(packets) if p.is_key and p.time <= start), default=0)
    buffer, writer, origin, due = io.BytesIO(), None, start, start
    with ExitStack() as stack:
        for frame in _decode([packet for packet in packets[first:] if packet.time <= end]):
            if frame.time < due:
                continue
            if writer is None:
                size, origin = fit_within(frame.size, _CLIP_SIDE), frame.time
                writer = stack.enter_context(VideoWriter(buffer, size))
            writer.write(frame.time - origin, frame.rgb(writer.size))
            due = max(due + _CLIP_FRAME_GAP_S, frame.time - _CLIP_FRAME_GAP_S)
    return buffer.getvalue() or None


def _decode(packets: list[Packet]) -> Iterator[DecodedFrame]:
    scaler = Scaler()
    for codec, run in groupby(packets, lambda packet: packet.codec):
        decoder = av.CodecContext.create(codec.name, "r")
        assert isinstance(decoder, av.VideoCodecContext)
        decoder.options, decoder.thread_count = dict(DECODER_OPTIONS), 1
        decoder.extradata = codec.setup
        for packet in run:
            with suppress(av.FFmpegError):  # A lost packet spoils a few frames, not the clip.
                for frame in decoder.decode(av.Packet(packet.data)):
                    yield DecodedFrame(frame, scaler, packet.time)
