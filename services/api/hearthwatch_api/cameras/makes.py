"""Where common makes keep their substream, and what tends to stand in the way."""

from pydantic import BaseModel


class Make(BaseModel):
    id: str
    name: str
    pattern: str
    """The URL, with `{host}` for the camera's address."""
    advice: str
    own_account: bool = False
    """Streams need a login that is made for them, and refuse the one for the maker's app."""


_WEB_LOGIN = "Use the login of the camera's own web page, not that of the maker's app."
MAKES = (
    Make(
        id="tapo",
        name="Tapo (TP-Link)",
        pattern="rtsp://{host}/stream2",
        advice="In the Tapo app, open the camera's Settings, then Advanced Settings, then Camera"
        " Account, and create a user name and password there.",
        own_account=True,
    ),
    Make(
        id="reolink",
        name="Reolink",
        pattern="rtsp://{host}/Preview_01_sub",
        advice="RTSP must be switched on in the camera's port settings, under Network.",
    ),
    Make(
        id="hikvision",
        name="Hikvision",
        pattern="rtsp://{host}/Streaming/Channels/102",
        advice=_WEB_LOGIN,
    ),
    Make(
        id="dahua",
        name="Dahua or Amcrest",
        pattern="rtsp://{host}/cam/realmonitor?channel=1&subtype=1",
        advice=_WEB_LOGIN,
    ),
    Make(
        id="axis",
        name="Axis",
        pattern="rtsp://{host}/axis-media/media.amp?resolution=640x360",
        advice=_WEB_LOGIN,
    ),
    Make(id="foscam", name="Foscam", pattern="rtsp://{host}:88/videoSub", advice=_WEB_LOGIN),
)
