import io

import numpy as np
import pytest
from PIL import Image

from hearthwatch_media.limits import MediaError
from hearthwatch_media.stills import is_still, read_still

RAMP = np.tile(np.linspace(0, 255, 64).astype(np.uint8), (32, 1))


def saved(image, kind, **options):
    buffer = io.BytesIO()
    image.save(buffer, kind, **options)
    return io.BytesIO(buffer.getvalue())


@pytest.mark.parametrize(
    ("image", "kind"),
    [
        (Image.fromarray(RAMP), "PNG"),
        (Image.fromarray(RAMP).convert("CMYK"), "JPEG"),
        (Image.fromarray(RAMP).convert("RGBA"), "PNG"),
        (Image.fromarray(RAMP).convert("LA"), "PNG"),
        (Image.fromarray(RAMP).convert("P"), "GIF"),
        (Image.fromarray(RAMP.astype(np.uint16) * 257), "PNG"),
        (Image.fromarray(RAMP.astype(np.uint16) * 16), "TIFF"),
        (Image.fromarray(RAMP.astype(np.float32) / 255), "TIFF"),
        (Image.fromarray(RAMP).convert("RGB"), "HEIF"),
    ],
    ids=lambda value: getattr(value, "mode", value),
)
def test_every_colour_mode_gives_the_same_picture(image, kind):
    picture = np.asarray(read_still(saved(image, kind)), int)
    assert picture.shape == (32, 64, 3)
    assert np.abs(picture - RAMP[..., None]).mean() < 3


def test_what_is_transparent_does_not_show():
    hidden_orange = Image.new("RGBA", (8, 8), (255, 120, 0, 0))
    assert read_still(saved(hidden_orange, "PNG")).getpixel((0, 0)) == (128, 128, 128)


def test_exif_orientation_is_applied():
    exif = Image.Exif()
    exif[0x0112] = 6
    picture = np.asarray(read_still(saved(Image.fromarray(RAMP), "JPEG", exif=exif)))
    assert picture.shape[:2] == (64, 32)
    assert picture[0].mean() < 10 < 245 < picture[-1].mean()


def test_real_phone_photos_are_upright_and_whole(data):
    plain, turned = (read_still(data / f"formats/orientation-{n}.jpg") for n in (1, 6))
    assert np.abs(np.asarray(plain, int) - np.asarray(turned)).mean() < 15
    assert is_still(data / "formats/phone.HEIC")
    assert min(read_still(data / "formats/phone.HEIC").size) > 512


def test_a_truncated_picture_is_an_error():
    whole = saved(Image.effect_noise((200, 200), 60), "JPEG").getvalue()
    with pytest.raises(MediaError, match="damaged"):
        read_still(io.BytesIO(whole[: len(whole) // 2]))


def test_a_jpeg_with_blanks_is_an_error_but_a_blank_jpeg_is_not():
    whole = saved(Image.effect_noise((200, 200), 60), "JPEG").getvalue()
    with pytest.raises(MediaError, match="blank"):
        read_still(io.BytesIO(whole[:2000].ljust(len(whole), b"\0")))
    black = saved(Image.new("RGB", (3000, 2000)), "JPEG", optimize=True, subsampling=0)
    assert read_still(io.BytesIO(black.getvalue() + bytes(10**6))).getextrema()[0] == (0, 0)


def test_a_truncated_phone_photo_is_an_error(data, tmp_path):
    (tmp_path / "cut.heic").write_bytes((data / "formats/phone.HEIC").read_bytes()[:400_000])
    with pytest.raises(MediaError, match="damaged"):
        read_still(tmp_path / "cut.heic")


def test_a_huge_picture_is_refused_from_its_header():
    with pytest.raises(MediaError, match="30000x30000; the limit is 100 megapixels"):
        read_still(io.BytesIO(b"P6 30000 30000 255 "))
