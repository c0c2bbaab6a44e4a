import itertools

import av
import numpy as np
import pytest

from hearthwatch_media import limits
from hearthwatch_media.limits import MediaError
from hearthwatch_media.video import VideoFile
from support.footage import noise_pictures, write_video


def read(path):
    with VideoFile(path) as video:
        return list(video.frames())


@pytest.mark.parametrize(
    "name", ["edit-list.mp4", "flash.flv", "hevc.mp4", "no-duration.webm", "variable-rate.mp4"]
)
def test_real_files_read_whole_with_time_running_forwards(data, name):
    with av.open(str(data / "formats" / name)) as container:
        stamps = [frame.time for frame in container.decode(video=0)]
    times = [frame.time for frame in read(data / "formats" / name)]
    assert len(times) == len(stamps)
    assert all(a < b for a, b in itertools.pairwise(times))
    assert times[-1] == pytest.approx(stamps[-1] - stamps[0], abs=0.2)


def test_wide_pixels_are_made_square(data):
    frame = read(data / "formats/wide-pixels.mp4")[0]
    assert frame.size[0] > frame.source.width


def test_a_rotated_phone_video_is_turned_upright(tmp_path):
    upright = np.zeros((96, 64, 3), np.uint8)
    upright[:32, :32] = 255
    with av.open(str(tmp_path / "phone.mp4"), "w") as output:
        stream = output.add_stream("libx264", 10, width=96, height=64)
        stream.set_display_rotation(-90)
        output.mux(stream.encode(av.VideoFrame.from_ndarray(np.rot90(upright).copy(), "rgb24")))
        output.mux(stream.encode())
    (frame,) = read(tmp_path / "phone.mp4")
    assert frame.size == (64, 96)
    assert np.abs(frame.rgb(frame.size).astype(int) - upright).mean() < 5


def test_audio_alone_is_refused_with_its_cause(data):
    with pytest.raises(MediaError, match="audio only"):
        read(data / "formats/audio-only.ts")


@pytest.mark.parametrize("name", ["cut.mp4", "cut.mkv", "cut.avi", "cut.flv", "cut.wmv"])
def test_a_file_cut_short_gives_its_frames_and_then_an_error(tmp_path, name):
    path = write_video(
        tmp_path / name,
        noise_pictures(80),
        options={"movflags": "faststart"} if "mp4" in name else {},
    )
    assert len(read(path)) == 80
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    frames = []
    with pytest.raises(MediaError, match=r"ends at|damaged"), VideoFile(path) as video:
        frames.extend(video.frames())
    assert 20 < len(frames) < 60


@pytest.mark.parametrize("name", ["hole.mp4", "hole.mkv", "hole.flv", "hole.wmv", "hole.mpg"])
def test_a_long_hole_in_the_middle_is_an_error(tmp_path, name):
    path = write_video(tmp_path / name, noise_pictures(100))
    assert len(read(path)) == 100
    content = bytearray(path.read_bytes())
    third = len(content) // 3
    content[third : 2 * third] = bytes(third)
    path.write_bytes(content)
    with pytest.raises(MediaError, match=r"damaged|ends at"):
        read(path)


def test_a_span_missing_from_a_transport_stream_is_an_error(tmp_path):
    content = write_video(tmp_path / "a.ts", noise_pictures(100)).read_bytes()
    third = len(content) // 3 // 188 * 188
    (tmp_path / "a.ts").write_bytes(content[:third] + content[2 * third :])
    with pytest.raises(MediaError, match="damaged"):
        read(tmp_path / "a.ts")


@pytest.mark.parametrize(
    "script",
    [
        "#EXTM3U\n#EXT-X-TARGETDURATION:1\n#EXTINF:1,\nreal.ts\n",
        "ffconcat version 1.0\nfile real.ts\n",
    ],
)
def test_a_script_posing_as_a_video_is_refused(tmp_path, script):
    write_video(tmp_path / "real.ts", noise_pictures(5))
    (tmp_path / "posing.mp4").write_text(script)
    with pytest.raises(MediaError, match="playlist or concat script"):
        read(tmp_path / "posing.mp4")


def test_a_name_like_a_protocol_is_only_a_name(tmp_path, monkeypatch):
    write_video(tmp_path / "a.mp4", noise_pictures(3)).rename(tmp_path / "cam:12:00%d.mp4")
    monkeypatch.chdir(tmp_path)
    assert len(read(type(tmp_path)("cam:12:00%d.mp4"))) == 3


def test_an_overlong_video_is_refused_on_opening(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "MAX_VIDEO_SECONDS", 1)
    with pytest.raises(MediaError, match="longer than the limit"):
        VideoFile(write_video(tmp_path / "long.mp4", noise_pictures(30)))


def test_a_title_that_is_not_utf8_is_no_obstacle(tmp_path):
    path = write_video(tmp_path / "old.avi", noise_pictures(3))
    head, _, tail = path.read_bytes().partition(b"Lavf")
    path.write_bytes(head + b"Caf\xe9" + tail)
    assert len(read(path)) == 3
