"""Turns labelled clips into training stills, so that the detector knows what video looks like."""

from collections.abc import Iterator
from pathlib import Path

from hearthwatch_media.frames import fit_within
from hearthwatch_media.stills import encode_jpeg
from hearthwatch_media.video import VideoFile
from hearthwatch_tuner.datasets.clips import Clip
from hearthwatch_tuner.datasets.model import Still
from hearthwatch_tuner.parallel import on_all_cores

_QUIET_FRAMES, _BURNING_FRAMES = 20, 8
"""At most, from one clip. Fewer with a fire, since nothing says where it is in them."""
_LEAST_GAP_S = 0.2


def extract_frames(clips: list[Clip], classes: tuple[str, ...], folder: Path) -> list[Still]:
    folder.mkdir(parents=True, exist_ok=True)
    frames = on_all_cores(
        lambda number: list(_frames(clips[number], classes, folder / str(number))),
        range(len(clips)),
    )
    return [still for stills in frames for still in stills]


def _frames(clip: Clip, classes: tuple[str, ...], stem: Path) -> Iterator[Still]:
    due = clip.onset_s + 0.5 if clip.hazards else 0.0
    with VideoFile(clip.path) as video:
        count = _BURNING_FRAMES if clip.hazards else _QUIET_FRAMES
        gap = max(_LEAST_GAP_S, (video.declared_seconds or 0) / count)
        for frame in video.frames():
            if frame.time < due:
                continue
            due = frame.time + gap
            path = Path(f"{stem}-{frame.time:.2f}.jpg")
            path.write_bytes(encode_jpeg(frame.rgb(fit_within(frame.size, 640)), quality=95))
            labelled = frozenset(() if clip.hazards else classes)
            yield Still(path, labelled=labelled, unboxed=clip.hazards, source="clips")
