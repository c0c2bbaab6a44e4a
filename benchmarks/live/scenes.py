"""Turns real clips into what a camera sends, and publishes them over RTSP."""

import itertools
import threading
import time
from fractions import Fraction
from pathlib import Path

import av
import numpy as np

from hearthwatch_media.video import VideoFile

RATE, KEY_FRAME_EVERY = 15, 30
SIZES = {"360p": (640, 360), "1080p": (1920, 1080)}
BITS = {"360p": 500_000, "1080p": 3_000_000}


def _pictures(source, size, *, still):
    """Four seconds, there and back, so that a loop has no jump. A still scene gets sensor noise."""
    with VideoFile(source) as video:
        frames = list(itertools.takewhile(lambda frame: frame.time < 4.5, video.frames()))
    times, rng = [frame.time for frame in frames], np.random.default_rng(0)
    for number in (*range(4 * RATE), *range(4 * RATE, 0, -1)):
        nearest = 0 if still else int(np.searchsorted(times[:-1], number / RATE))
        picture = frames[nearest].rgb(size)
        if still:
            noise = rng.integers(-3, 4, (*size[::-1], 1), np.int16)
            picture = (picture + noise).clip(0, 255).astype(np.uint8)
        yield picture


def encoded(source, scene, size):
    file = Path("runs/scenes") / f"{source.stem}-{scene}-{size}.mp4"
    if not file.exists():
        file.parent.mkdir(parents=True, exist_ok=True)
        with av.open(file, "w") as container:
            settings = f"keyint={KEY_FRAME_EVERY}:bframes=0:scenecut=0:repeat-headers=1"
            options = {"preset": "veryfast", "x264-params": settings}
            stream = container.add_stream("libx264", RATE, options, bit_rate=BITS[size])
            stream.width, stream.height = SIZES[size]
            for picture in _pictures(source, SIZES[size], still=scene == "quiet"):
                container.mux(stream.encode(av.VideoFrame.from_ndarray(picture, "rgb24")))
            container.mux(stream.encode())
    return file


def _packets(file):
    with av.open(file) as container:
        return [(bytes(p), p.is_keyframe) for p in container.demux(video=0) if p.size]


def _write(output, stream, number, data, is_key):
    packet = av.Packet(data)
    packet.stream, packet.time_base, packet.is_keyframe = stream, Fraction(1, RATE), is_key
    packet.pts = packet.dts = number
    output.mux(packet)


def looped(file, minutes):
    long = file.with_stem(f"{file.stem}-{minutes}")
    with av.open(file) as source, av.open(long, "w") as output:
        stream = output.add_stream_from_template(source.streams.video[0])
        packets = itertools.islice(itertools.cycle(_packets(file)), minutes * 60 * RATE)
        for number, packet in enumerate(packets):
            _write(output, stream, number, *packet)
    return long


class Publisher(threading.Thread):
    """Loops a file in real time. `show` cuts to another."""

    def __init__(self, url, file):
        super().__init__(daemon=True)
        self.url, self._file, self.stopping = url, file, threading.Event()
        self.show(file)
        self.start()

    def show(self, file):
        self._playing = itertools.cycle(_packets(file))

    def run(self):
        options = {"rtsp_transport": "tcp"}
        with av.open(self._file) as source, av.open(self.url, "w", "rtsp", options) as output:
            stream = output.add_stream_from_template(source.streams.video[0])
            began = time.monotonic()
            for number in itertools.count():
                if self.stopping.wait(began + number / RATE - time.monotonic()):
                    return
                _write(output, stream, number, *next(self._playing))
