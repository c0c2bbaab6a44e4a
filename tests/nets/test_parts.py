"""The recipes' parts, each against a reference that shares no code with it."""

import cv2
import numpy as np
import pytest
import torch
from scipy import stats
from skimage import feature
from sklearn.linear_model import Ridge
from sklearn.metrics import mutual_info_score

from hearthwatch_core.errors import HearthwatchError
from hearthwatch_nets.classifiers import capsules, fusion, heads
from hearthwatch_nets.classifiers.extractors import Extractor
from hearthwatch_nets.classifiers.hog import Hog
from hearthwatch_nets.filters import Preprocess, Shrink
from hearthwatch_vision.recipes import classifiers as specs
from hearthwatch_vision.recipes import common
from hearthwatch_vision.recipes.loading import load_recipe

PICTURE = cv2.GaussianBlur(
    np.random.default_rng(0).integers(0, 256, (64, 64, 3), np.uint8), (0, 0), 1
)


def filtered(*filters):
    return Preprocess(filters)(torch.tensor(PICTURE)[None])


def test_sobel_is_opencv_s():
    edges = np.hypot(*(cv2.Sobel(PICTURE, cv2.CV_32F, *order) for order in ((1, 0), (0, 1))))
    ours = filtered(common.Sobel(share=0.25))[0].permute(1, 2, 0)
    assert ours.numpy() == pytest.approx(0.25 * edges.clip(max=255) + 0.75 * PICTURE, abs=0.01)


def test_the_bilateral_filter_is_opencv_s():
    ours = filtered(common.Bilateral(radius=3, sigma_colour=40))[0].permute(1, 2, 0).numpy()
    assert ours == pytest.approx(cv2.bilateralFilter(PICTURE, 7, 40, 2), abs=1.01)
    assert abs(ours - PICTURE).mean() > 3


def test_hog_is_scikit_image_s():
    grey = np.random.default_rng(0).random((64, 64), np.float32)
    ours = Hog(specs.Hog(cell=8))(torch.tensor(255 * grey).expand(1, 3, -1, -1))
    assert ours.ravel().numpy() == pytest.approx(
        feature.hog(grey, 9, (8, 8), (2, 2), "L2"), abs=1e-4
    )


def test_shrinking_is_adaptive_pooling():
    maps = torch.rand(2, 3, 10, 10)
    assert torch.allclose(Shrink(10, 3)(maps), torch.nn.AdaptiveAvgPool2d(3)(maps), atol=1e-6)


def test_routing_as_worked_by_hand():
    """Two inputs agree on the first output, and contradict each other on the second."""
    votes = torch.tensor([[[[1.0, 0], [0, 1]], [[1, 0], [0, -1]]]])
    assert capsules.route(votes, 1)[0].ravel().tolist() == pytest.approx([0.5, 0, 0, 0])
    # Each then gives the first e^0.5 / (e^0.5 + 1) = 0.6225, and 1.245^2 / (1 + 1.245^2) = 0.6078.
    assert capsules.route(votes, 2)[0].ravel().tolist() == pytest.approx(
        [0.6078, 0, 0, 0], abs=1e-4
    )


def test_the_margin_loss_as_worked_by_hand():
    lengths = torch.tensor([[0.95, 0.05], [0.6, 0.5]])
    losses = capsules.margin_loss(lengths, torch.tensor([0, 0]))
    assert losses.tolist() == pytest.approx([0, 0.3**2 + 0.5 * 0.4**2])


@pytest.mark.parametrize("units", [10, 80])
def test_the_elm_is_weighted_ridge_regression(units):
    torch.manual_seed(0)
    steps, labels, weights = torch.randn(40, 1, 6), torch.arange(40) % 3, torch.rand(40) + 0.1
    elm = heads.Elm(6, 3, specs.Elm(units=units, penalty=4))
    elm.solve(steps, labels, weights)
    ridge = Ridge(alpha=1 / 4, fit_intercept=False)
    ridge.fit(elm.activations(steps).detach().double(), 2 * np.eye(3)[labels] - 1, weights.numpy())
    assert elm.output.weight.detach().numpy() == pytest.approx(ridge.coef_, abs=1e-4)


@pytest.mark.parametrize("of", ["class", "feature"])
def test_entropy_selection_ranks_as_scipy_and_scikit_learn_do(of):
    rng, labels = np.random.default_rng(0), np.arange(400) % 2
    values = rng.normal(size=(400, 12)) ** 3 + labels[:, None] * rng.uniform(0, 9, 12)
    bins = [np.digitize(v, np.histogram_bin_edges(v, 16)[1:-1]) for v in values.T]
    worth = [
        mutual_info_score(labels, b) if of == "class" else stats.entropy(np.bincount(b))
        for b in bins
    ]
    chooser = fusion.Entropy([12], specs.Entropy(features=5, of=of))
    chooser.choose([torch.tensor(values)[..., None, None]], torch.tensor(labels))
    assert chooser.kept.tolist() == np.argsort(worth)[::-1][:5].tolist()


def test_pruning_halves_a_backbone():
    def size(name):
        extractor = Extractor(load_recipe(name), "resnet", 4, pretrained=False)
        return sum(value.numel() for value in extractor.parameters())

    assert size("fire-scene-half") / size("fire-scene") == pytest.approx(0.5, abs=0.02)


@pytest.mark.parametrize(
    ("name", "weights", "override"),
    [
        ("shufflenet", "shufflenet_v2_x1_0", "backbones.shufflenet.weights=trained_here"),
        ("efficientnet", "tf_efficientnet_b7", "backbones.efficientnet.name="),
    ],
)
def test_weights_that_cannot_be_had_are_named_with_the_override(
    monkeypatch, name, weights, override
):
    def unreachable(*_, **__):
        raise OSError

    monkeypatch.setattr("torchvision.models._api.load_state_dict_from_url", unreachable)
    monkeypatch.setattr("timm.models._builder.load_pretrained", unreachable)
    with pytest.raises(HearthwatchError, match=f"{weights}.*--set {override}"):
        Extractor(load_recipe("fire-sbilstm"), name, 2, pretrained=True)
