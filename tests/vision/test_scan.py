import itertools
import json
import shutil

import numpy as np
import pytest
from PIL import Image

import hearthwatch
from hearthwatch_media.video import VideoFile
from hearthwatch_vision.bundles import SHIPPED, open_bundle
from hearthwatch_vision.runtime import Detector, input_size
from hearthwatch_vision.scan import Scan
from support.footage import demo_pictures, write_demo_clip, write_video


def scan(detector, path):
    return Scan(detector, path.name).file(path)


def test_one_fire_is_one_incident_where_and_when_it_burns(detector, fire_clip):
    result = scan(detector, fire_clip)
    (incident,) = result.incidents
    assert (result.media, result.error, incident.hazard) == ("video", None, "fire")
    assert result.seconds == pytest.approx(8, abs=0.15)
    assert 2 <= incident.first_seen_s < incident.alarm_s < 5
    x0, y0, x1, y1 = incident.box
    assert x0 < 452 / 640 < x1
    assert y0 < 255 / 360 < y1


def test_a_fire_that_was_burning_from_the_first_frame_alarms(detector, tmp_path):
    (incident,) = scan(detector, write_demo_clip(tmp_path / "a.mp4", 20, 3)).incidents
    assert incident.first_seen_s == 0


@pytest.mark.parametrize("seconds", [0.1, 0.5, 0.8, 1.2, 1.6])
def test_a_video_too_short_for_anything_to_persist_is_not_called_clear(detector, tmp_path, seconds):
    assert scan(detector, write_demo_clip(tmp_path / "a.mp4", 20, seconds)).incidents


@pytest.mark.parametrize(("gap_s", "count"), [(10, 1), (40, 2)])
def test_a_fire_that_returns_is_new_only_after_a_long_gap(detector, tmp_path, gap_s, count):
    parts = [
        demo_pictures(start, seconds, (320, 180))
        for start, seconds in ((20, 3), (60, gap_s), (20, 3))
    ]
    assert (
        len(scan(detector, write_video(tmp_path / "a.mp4", itertools.chain(*parts))).incidents)
        == count
    )


def test_a_hazard_before_the_damage_is_reported_with_the_error(detector, tmp_path):
    path = write_demo_clip(tmp_path / "cut.mkv", 20, 8)
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    result = scan(detector, path)
    assert result.incidents
    assert "ends at" in result.error


def test_content_decides_the_kind_of_file_and_not_the_name(detector, tmp_path, fire_clip):
    Image.fromarray(next(demo_pictures(20, 1))).save(tmp_path / "photo.mp4", "JPEG")
    shutil.copy(fire_clip, tmp_path / "video.jpg")
    photo, video = scan(detector, tmp_path / "photo.mp4"), scan(detector, tmp_path / "video.jpg")
    assert (photo.media, photo.seconds, photo.incidents[0].alarm_s) == ("image", 0, 0)
    assert (video.media, len(video.incidents)) == ("video", 1)


def test_an_animation_is_read_to_its_end(detector, tmp_path):
    first, *rest = (Image.fromarray(picture) for picture in demo_pictures(9, 5, (320, 180)))
    for name in ("a.gif", "a.png"):
        first.save(tmp_path / name, save_all=True, append_images=rest, duration=100)
        assert scan(detector, tmp_path / name).incidents


@pytest.mark.parametrize(
    ("content", "cause"),
    [(None, "no such file"), (b"", "empty"), (b"hello" * 99, "not a picture or video")],
)
def test_an_unreadable_file_is_an_error(detector, tmp_path, content, cause):
    if content is not None:
        (tmp_path / "a.mp4").write_bytes(content)
    assert cause in scan(detector, tmp_path / "a.mp4").error


def test_annotated_copies_show_the_box_and_overwrite_nothing(tmp_path, fire_clip):
    original = shutil.copy(fire_clip, tmp_path / "fire.mp4")
    hearthwatch.scan(original, annotate=tmp_path)
    assert original.read_bytes() == fire_clip.read_bytes()
    with VideoFile(tmp_path / "fire-2.mp4") as copy, VideoFile(original) as source:
        pairs = zip(copy.frames(), source.frames(), strict=True)
        marked = [
            (np.abs(a.grey(a.size).astype(int) - b.grey(b.size)) > 80).sum() for a, b in pairs
        ]
    assert marked[0] == 0
    assert marked[-1] > 300


def test_a_copy_that_cannot_be_written_loses_no_finding(tmp_path, fire_clip):
    (tmp_path / "fire.mp4").symlink_to(tmp_path / "nowhere/fire.mp4")
    results = hearthwatch.scan(fire_clip, fire_clip, annotate=tmp_path)
    assert "annotated copy" in results[0].error
    assert [len(result.incidents) for result in results] == [1, 1]


@pytest.mark.parametrize(
    "size", [(1, 1), (640, 360), (360, 640), (9000, 10), (10, 9000), (500, 500)]
)
def test_any_shape_is_analysed_within_the_pixel_budget(detector, size):
    width, height = input_size(size, 448 * 256)
    assert 0.75 <= width * height / (448 * 256) <= 1
    assert detector.detect(np.zeros((height, width, 3), np.uint8)).best("fire") < 0.5


def test_the_shipped_bundle_is_small_and_holds_no_pickle():
    files = list((SHIPPED / "fire-smoke").iterdir())
    assert {file.suffix for file in files} == {".json", ".onnx", ".safetensors"}
    assert sum(file.stat().st_size for file in files) < 15_000_000


def test_a_damaged_or_newer_bundle_is_refused(tmp_path):
    folder = shutil.copytree(SHIPPED / "fire-smoke", tmp_path / "model")
    (folder / "model.onnx").write_bytes(b"half a download")
    with pytest.raises(hearthwatch.HearthwatchError, match="checksum"):
        Detector(open_bundle(folder))
    manifest = json.loads((folder / "manifest.json").read_text())
    (folder / "manifest.json").write_text(json.dumps(manifest | {"format": 99}))
    with pytest.raises(hearthwatch.HearthwatchError, match="format"):
        open_bundle(folder)
