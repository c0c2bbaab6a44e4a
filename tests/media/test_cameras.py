import hashlib
import io
import itertools
import re
import socket
import threading
import time
import traceback
from base64 import b64encode

import av
import pytest

from hearthwatch_media import cameras
from hearthwatch_media.cameras import Address, camera_frames
from hearthwatch_media.limits import MediaError
from hearthwatch_media.recording import Codec, Packet, Recording, make_clip
from hearthwatch_media.stills import encode_jpeg
from support.footage import Publisher, noise_pictures, write_demo_clip

PASSWORD = "p@:/#%41 x"
JPEG = encode_jpeg(noise_pictures(1)[0])


def first(count, address, record=lambda _: None):
    return list(itertools.islice(camera_frames(address, record), count))


@pytest.mark.parametrize("transport", ["auto", "tcp", "udp"])
def test_rtsp_over_each_transport(rtsp, quiet_clip, transport):
    with Publisher(rtsp.url("open"), quiet_clip):
        assert first(3, Address(rtsp.url("open"), transport=transport))[-1].size == (640, 360)
    assert ("with UDP" in rtsp.log.read_text()) == (transport == "udp")


def test_rtsps_takes_a_self_signed_camera_unless_told_to_verify(rtsp, quiet_clip):
    url = f"rtsps://127.0.0.1:{rtsp.tls_port}/open"
    with Publisher(rtsp.url("open"), quiet_clip):
        assert first(1, Address(url))[0].size == (640, 360)
        with pytest.raises(MediaError):
            first(1, Address(url, verify_tls=True))


def test_h265_is_read_and_its_clip_is_h264(rtsp, tmp_path):
    source = write_demo_clip(tmp_path / "hevc.mp4", 0, 2, (320, 180), codec="libx265")
    recording = Recording()
    with Publisher(rtsp.url("open"), source):
        frames = first(25, Address(rtsp.url("open")), recording.add)
    clip = make_clip(recording.packets(), frames[-12].time, frames[-1].time)
    with av.open(io.BytesIO(clip)) as container:
        assert container.streams.video[0].codec_context.name == "h264"
        assert 5 <= len(list(container.decode(video=0))) <= 13


def test_a_new_resolution_and_jumping_stamps_do_not_break_the_stream(rtsp, tmp_path):
    clips = [write_demo_clip(tmp_path / f"{w}.mp4", 0, 1, (w, 180)) for w in (320, 240)]
    with Publisher(rtsp.url("open"), *clips, jump_s=5000):
        started = time.monotonic()
        frames = first(30, Address(rtsp.url("open")))
    assert {frame.size for frame in frames} == {(320, 180), (240, 180)}
    assert all(frame.rgb((64, 32)).shape == (32, 64, 3) for frame in frames)
    assert all(started <= frame.time <= time.monotonic() for frame in frames)


def test_a_stalled_stream_ends_in_an_error(rtsp, quiet_clip, monkeypatch):
    with Publisher(rtsp.url("open"), quiet_clip) as publisher:
        monkeypatch.setattr(cameras, "TIMEOUT_S", 2.5)
        frames = camera_frames(Address(rtsp.url("open")), lambda _: None)
        next(frames)
        publisher.flowing.clear()
        with pytest.raises(MediaError):
            list(frames)


def test_a_wrong_password_is_named_and_never_quoted(rtsp, quiet_clip):
    with Publisher(rtsp.url("locked"), quiet_clip):
        assert first(1, Address(rtsp.url("locked"), "admin", rtsp.PASSWORD))
        wrong = Address(rtsp.url("locked"), "admin", "hunter" + "2")
        with pytest.raises(MediaError, match="refused the user name or password") as caught:
            first(1, wrong)
    assert "hunter2" not in "".join(traceback.format_exception(caught.value)) + repr(wrong)


def test_an_awkward_password_reaches_an_rtsp_camera_intact():
    """mediamtx refuses passwords with a colon, so a stand-in asks for this one."""
    heard = []

    def challenge(listener):
        with listener.accept()[0] as link:
            while request := link.recv(4096).decode():
                heard.append(request)
                number = re.search(r"CSeq: (\d+)", request)[1]
                reply = f'RTSP/1.0 401 No\r\nCSeq: {number}\r\nWWW-Authenticate: Basic realm="x"'
                link.sendall(f"{reply}\r\n\r\n".encode())

    with socket.create_server(("127.0.0.1", 0)) as listener:
        threading.Thread(target=challenge, args=(listener,), daemon=True).start()
        with pytest.raises(MediaError):
            first(1, Address(f"rtsp://127.0.0.1:{listener.getsockname()[1]}/", "admin", PASSWORD))
    assert b64encode(f"admin:{PASSWORD}".encode()).decode() in heard[-1]


def test_mjpeg_with_a_basic_login(receiver):
    def parts():
        while not receiver.closing.wait(0.05):
            yield b"--frame\r\nContent-Type: image/jpeg\r\n\r\n" + JPEG + b"\r\n"

    def answer(request):
        if (
            request.headers.get("authorization")
            != f"Basic {b64encode(f'me:{PASSWORD}'.encode()).decode()}"
        ):
            return 401, {"WWW-Authenticate": 'Basic realm="x"'}, b""
        return 200, {"Content-Type": "multipart/x-mixed-replace; boundary=frame"}, parts()

    receiver.answer = answer
    assert [frame.size for frame in first(3, Address(receiver.url, "me", PASSWORD))] == [
        (160, 120)
    ] * 3
    with pytest.raises(MediaError, match="refused the user name or password"):
        first(1, Address(receiver.url, "me", "wrong"))


def test_a_snapshot_url_with_a_digest_login(receiver):
    def md5(*parts):
        return hashlib.md5(":".join(parts).encode()).hexdigest()

    def answer(request):
        expected = md5(md5("me", "x", PASSWORD), "n", md5("GET", request.path))
        if expected not in request.headers.get("authorization", ""):
            return 401, {"WWW-Authenticate": 'Digest realm="x", nonce="n"'}, b""
        return 200, {"Content-Type": "image/jpeg"}, JPEG

    receiver.answer = answer
    assert first(2, Address(f"{receiver.url}/snap.jpg", "me", PASSWORD))[1].size == (160, 120)


@pytest.mark.parametrize(
    ("response", "cause"),
    [
        ((200, {}, b"<html>log in</html>"), "not a picture"),
        ((302, {"Location": "/elsewhere"}, b""), "HTTP 302"),
        ((200, {}, itertools.repeat(bytes(2**20))), "no whole picture"),
    ],
)
def test_a_url_that_is_no_camera_says_so(receiver, response, cause):
    receiver.answer = lambda _: response
    with pytest.raises(MediaError, match=cause):
        first(1, Address(receiver.url))


def test_a_recording_keeps_only_recent_packets():
    recording = Recording()
    for second in range(1000):
        recording.add(Packet(second, Codec("mjpeg"), JPEG, is_key=True))
    assert 20 < len(recording.packets()) < 60
    assert make_clip(recording.packets(), 0, 20) is None
