import numpy as np
import pytest

from hearthwatch_tuner.training.segments import segment
from hearthwatch_vision.flames import fire_index, measure_flame
from hearthwatch_vision.recipes.detectors import Segmentation

ORANGE, CORE, EMBER = (255, 140, 20), (255, 252, 245), (90, 40, 2)
FOREST, SKY, SMOKE = (50, 110, 45), (120, 170, 235), (150, 148, 152)


def test_the_index_as_worked_by_hand():
    # Shares of 0.6, 0.3 and 0.1: the excess of red is 0.8, and of green -0.1.
    assert fire_index(np.array([[(120, 60, 20)]], np.uint8))[0, 0] == pytest.approx(0.9)


def test_a_flame_is_measured_with_its_white_core_and_without_a_white_cloud():
    picture = np.full((100, 100, 3), FOREST, np.uint8)
    picture[:30], picture[:10, :30] = SKY, CORE
    assert measure_flame(picture).area == 0
    picture[50:80, 40:60], picture[60:70, 45:55] = ORANGE, CORE
    flame = measure_flame(picture)
    assert flame.area == pytest.approx(0.06)
    assert flame.box == pytest.approx((0.4, 0.5, 0.6, 0.8))
    assert measure_flame(picture, (0, 0, 0.5, 1)).area == pytest.approx(0.03)


def test_segmentation_restores_bright_and_dark_flame():
    row = np.array([[ORANGE, CORE, EMBER, FOREST, SKY, SMOKE]], np.uint8)
    ratios_alone = Segmentation(bright_red=256, dark_warmth=256)
    assert segment(row, "fire", ratios_alone)[0].tolist() == [1, 0, 0, 0, 0, 0]
    assert segment(row, "fire", Segmentation())[0].tolist() == [1, 1, 1, 0, 0, 0]
    assert segment(row, "smoke", Segmentation())[0].tolist() == [0, 0, 0, 0, 0, 1]
