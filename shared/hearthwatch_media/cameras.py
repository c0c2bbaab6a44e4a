"""Live sources: RTSP, MJPEG and snapshot URLs. Each yields frames until its link fails."""

import io
import time
from collections.abc import Callable, Generator, Iterator
from dataclasses import dataclass, field
from functools import cache
from ssl import SSLContext
from urllib.parse import quote

import av
import httpx2
from av.container import InputContainer
from PIL import Image

from hearthwatch_media.decoding import DecodedFrame, open_input, prepare_decoder
from hearthwatch_media.frames import Frame, ImageFrame, fit_within
from hearthwatch_media.limits import MediaError
from hearthwatch_media.recording import Codec, Packet
from hearthwatch_media.stills import encode_jpeg, read_still

Record = Callable[[Packet], None]

TIMEOUT_S = 5.0
_NO_PICTURE_S = 20.0
"""How long packets may arrive without giving a picture: above any key frame interval."""
_SNAPSHOT_INTERVAL_S = 0.5
_MJPEG_INTERVAL_S = 0.09
_MAX_PICTURE_BYTES = 32 * 2**20


class LoginRefusedError(MediaError):
    def __init__(self) -> None:
        super().__init__("the camera refused the user name or password")


class NoSuchStreamError(MediaError):
    def __init__(self) -> None:
        super().__init__("the camera has no stream at this path")


@dataclass(frozen=True)
class Address:
    url: str = field(repr=False)
    username: str | None = None
    password: str | None = field(default=None, repr=False)
    transport: str = "auto"
    verify_tls: bool = False


def camera_frames(address: Address, record: Record) -> Generator[Frame, None, None]:
    """Frames timed by the monotonic clock, since a camera's own stamps can jump.

    Always ends in a `MediaError`. The libraries' errors quote the URL with its password, so
    they are never passed on or chained.
    """
    read = _rtsp_frames if address.url.startswith("rtsp") else _http_frames
    try:
        yield from read(address, record)
        failure = MediaError("the camera ended the stream")
    except (av.error.HTTPUnauthorizedError, av.error.HTTPForbiddenError):
        failure = LoginRefusedError()
    except av.error.HTTPNotFoundError:
        failure = NoSuchStreamError()
    except (av.error.ExitError, TimeoutError, httpx2.TimeoutException):
        failure = MediaError("the camera did not answer in time")
    except av.FFmpegError as error:
        failure = MediaError(f"the stream failed: {error.strerror}")
    except httpx2.ConnectError:
        failure = MediaError("cannot connect to the camera")
    except httpx2.HTTPError as error:
        failure = MediaError(f"the stream failed: {type(error).__name__}")
    raise failure


def image_frame(image: Image.Image, record: Record) -> Frame:
    """A live frame from a source that gives whole pictures."""
    frame = ImageFrame(image, time.monotonic())
    jpeg = encode_jpeg(frame.rgb(fit_within(frame.size, 960)))
    record(Packet(frame.time, Codec("mjpeg"), jpeg, is_key=True))
    return frame


def _rtsp_frames(address: Address, record: Record) -> Iterator[Frame]:
    url = address.url
    if address.username is not None:
        login = ":".join(quote(part, "") for part in (address.username, address.password or ""))
        url = url.replace("://", f"://{login}@", 1)
    options = {
        "protocol_whitelist": "rtsp,rtsps,rtp,srtp,tcp,udp,tls",
        "allowed_media_types": "video",
        "timeout": str(int(TIMEOUT_S * 1e6)),
        "probesize": "32768",
        "analyzeduration": "100000",
        "tls_verify": str(int(address.verify_tls)),
    }
    if address.transport == "auto":
        options["rtsp_flags"] = "prefer_tcp"
    else:
        options["rtsp_transport"] = address.transport
    with open_input(url, options, format="rtsp", timeout=(TIMEOUT_S, TIMEOUT_S)) as container:
        yield from _stream_frames(container, record)


def _stream_frames(container: InputContainer, record: Record) -> Iterator[Frame]:
    if not container.streams.video or container.streams.video[0].codec_context is None:
        raise MediaError("the stream holds no video in a supported codec")
    stream = container.streams.video[0]
    scaler = prepare_decoder(stream)
    codec = Codec(stream.codec_context.name, stream.codec_context.extradata)
    pictured_at = time.monotonic()
    for packet in container.demux(stream):
        now = time.monotonic()
        if now - pictured_at > _NO_PICTURE_S:
            raise MediaError("the stream gives no picture that can be decoded")
        if not packet.size or (codec.name == "mjpeg" and now - pictured_at < _MJPEG_INTERVAL_S):
            continue
        record(Packet(now, codec, bytes(packet), packet.is_keyframe))
        try:
            frames = stream.decode(packet)
        except av.FFmpegError:  # A damaged packet. The next key frame mends the picture.
            continue
        for frame in frames:
            pictured_at = now
            yield DecodedFrame(frame, scaler, now)


@cache
def _tls(verify: bool) -> SSLContext:
    return httpx2.create_ssl_context(verify=verify)


def _http_frames(address: Address, record: Record) -> Iterator[Frame]:
    tls = _tls(address.verify_tls)
    plain = {"accept-encoding": "identity"}
    with httpx2.Client(headers=plain, timeout=TIMEOUT_S, verify=tls, trust_env=False) as client:
        while True:
            asked_at = time.monotonic()
            with client.stream("GET", address.url) as response:
                if response.status_code == 401 and client.auth is None and address.username:
                    digest = "digest" in response.headers.get("www-authenticate", "").lower()
                    scheme = httpx2.DigestAuth if digest else httpx2.BasicAuth
                    client.auth = scheme(address.username, address.password or "")
                    continue
                if response.status_code in (401, 403):
                    raise LoginRefusedError
                if response.status_code == 404:
                    raise NoSuchStreamError
                if not response.is_success:
                    raise MediaError(f"the camera answered HTTP {response.status_code}")
                body = _Body(response)
                if response.headers.get("content-type", "").lower().startswith("multipart/"):
                    yield from _mjpeg_frames(body, record)
                    return
                picture = read_still(io.BytesIO(body.readall()))
            yield image_frame(picture, record)
            time.sleep(max(0, asked_at + _SNAPSHOT_INTERVAL_S - time.monotonic()))


def _mjpeg_frames(body: "_Body", record: Record) -> Iterator[Frame]:
    options = {"probesize": "32", "analyzeduration": "0"}
    with open_input(body, options, format="mpjpeg") as container:
        for frame in _stream_frames(container, record):
            body.start_next_picture()
            yield frame


class _Body(io.RawIOBase):
    """A response as a file, which refuses a picture that is endless or never arrives."""

    def __init__(self, response: httpx2.Response) -> None:
        self._chunks, self._unread = response.iter_raw(), b""
        self.start_next_picture()

    def start_next_picture(self) -> None:
        self._allowance, self._deadline = _MAX_PICTURE_BYTES, time.monotonic() + _NO_PICTURE_S

    def readable(self) -> bool:
        return True

    def read(self, size: int = -1) -> bytes:
        if not self._unread:
            self._unread = next(self._chunks, b"")
            self._allowance -= len(self._unread)
            if self._allowance < 0 or time.monotonic() > self._deadline:
                raise MediaError("the camera sends data but no whole picture")
        chunk, self._unread = self._unread[:size], self._unread[size:]
        return chunk
