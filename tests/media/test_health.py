import cv2
import numpy as np
import pytest

from hearthwatch_media.health import Condition, Glance, PictureHealth, thumbnail
from hearthwatch_media.view import ViewCheck
from support.footage import demo_pictures

(ROOM,) = demo_pictures(0, 0.1)


def after_a_minute(picture, noise):
    health, rng = PictureHealth(), np.random.default_rng(0)
    for time in range(0, 60, 2):
        noisy = (
            (picture + rng.normal(0, noise, (*picture.shape[:2], 1))).clip(0, 255).astype(np.uint8)
        )
        condition = health.judge(time, Glance(noisy))
    return condition


@pytest.mark.parametrize(
    ("picture", "noise", "condition"),
    [
        (ROOM, 1, Condition.CLEAR),
        (ROOM.mean(2, keepdims=True).repeat(3, 2), 1, Condition.CLEAR),
        (ROOM * 0.3, 2, Condition.CLEAR),
        (ROOM * 0.02, 2, Condition.BLACK),
        (ROOM * 0, 0, Condition.BLACK),
        (ROOM * 0.03 + 120, 2, Condition.COVERED),
        (cv2.GaussianBlur(ROOM, (0, 0), 60) + 40.0, 2, Condition.COVERED),
        (ROOM * 0.04 + 42, 2, Condition.BLACK),
        (ROOM, 0, Condition.FROZEN),
    ],
    ids=[
        "still",
        "infrared",
        "dim",
        "unlit",
        "unlit and clean",
        "covered",
        "under paper",
        "murky",
        "frozen",
    ],
)
def test_a_picture_is_judged(picture, noise, condition):
    assert after_a_minute(picture, noise) is condition


def shifted_after(picture, seconds=20, shifted=False):
    check = ViewCheck(thumbnail(ROOM), shifted=shifted)
    for time in range(seconds):
        check.observe(time, thumbnail(np.ascontiguousarray(picture, np.uint8)))
    return check.shifted


def test_a_turned_camera_is_noticed_once_it_stays_turned():
    turned = np.roll(ROOM, (30, 70), (0, 1))
    assert not shifted_after(turned, seconds=5)
    assert shifted_after(turned)
    assert not shifted_after(ROOM, shifted=True)


@pytest.mark.parametrize(
    "picture", [ROOM * 0.4, 255 - ROOM, ROOM * 0], ids=["dim", "inverted", "dark"]
)
def test_a_change_of_light_is_no_shift(picture):
    assert not shifted_after(picture)
