from functools import partial

import numpy as np
import pytest
import torch

from hearthwatch.engines import engine_for
from hearthwatch_core.errors import HearthwatchError
from hearthwatch_core.geometry import intersection_over_union
from hearthwatch_nets.cuda import TorchEngine
from hearthwatch_nets.detectors import build_detector
from hearthwatch_nets.detectors.base import Targets
from hearthwatch_nets.detectors.dual_loss import assign, dual_loss
from hearthwatch_nets.export import load_detector
from hearthwatch_vision.bundles import open_bundle
from hearthwatch_vision.recipes.loading import load_recipe
from hearthwatch_vision.runtime import Detector, select, suppress
from support.footage import demo_pictures


@pytest.fixture(scope="module")
def network():
    return load_detector(open_bundle())


@pytest.fixture
def outputs(network):
    picture = torch.tensor(next(demo_pictures(20, 1, (448, 256))))[None]
    return network.training_outputs(network.neck(network.maps(picture)))


def targets(boxes=(), labelled=(True, True)):
    return Targets(
        torch.tensor([[*boxes, (0.0, 0.0, 0.0, 0.0)]]),
        torch.tensor([[0] * len(boxes) + [-1]]),
        torch.tensor([labelled]),
        torch.zeros(1, 2, dtype=torch.bool),
    )


@pytest.mark.parametrize("size", [(448, 256), (256, 448), (352, 320)])
def test_the_shipped_weights_and_graph_agree(network, detector, size):
    picture = next(demo_pictures(20, 1, size))
    with torch.no_grad():
        boxes, scores, presence = (x[0].numpy() for x in network(torch.tensor(picture)[None]))
    from_torch = select((boxes / np.tile(size, 2)).clip(0, 1), scores, presence, ("fire", "smoke"))
    from_onnx = detector.detect(picture)
    assert from_onnx.best("fire") == pytest.approx(from_torch.best("fire"), abs=0.01)
    assert from_onnx.best("smoke") == pytest.approx(from_torch.best("smoke"), abs=0.02)
    assert from_onnx.boxes[0] == pytest.approx(from_torch.boxes[0], abs=0.02)


def test_each_box_gets_one_cell_of_one_head_and_several_of_the_other(outputs):
    wanted = targets([(285.0, 90.0, 345.0, 200.0), (20.0, 20.0, 90.0, 90.0)])
    for head, most in ((outputs.one_to_one, 1), (outputs.one_to_many, 10)):
        slots, quality = assign(head, outputs.centres, wanted, most)
        assert slots[quality > 0].bincount().tolist() == [most, most]


def test_a_class_that_is_not_labelled_takes_no_loss(outputs):
    loss = dual_loss(outputs, targets([(285.0, 90.0, 345.0, 200.0)], labelled=(True, False)))
    heads = (outputs.one_to_many.logits, outputs.one_to_one.logits, outputs.presence)
    many, one, presence = torch.autograd.grad(loss, heads)
    for gradient in (many, one, presence.movedim(1, -1)):
        assert gradient[..., 0].any()
        assert not gradient[..., 1].any()


def test_the_yolov5_head_learns_a_box_and_nms_leaves_one():
    torch.manual_seed(0)
    network = build_detector(load_recipe("flame-yolov5"), 2, pretrained=False)
    levels, box = [torch.randn(1, 64, side, side) for side in (16, 8, 4)], (30.0, 40.0, 70.0, 100.0)
    optimiser = torch.optim.Adam(network.heads.parameters(), 0.01)
    for _ in range(150):
        optimiser.zero_grad()
        network.learn(levels, targets([box])).loss.backward()
        optimiser.step()
    boxes, _, scores = (each[0].detach().numpy() for each in network.predict(levels))
    (found,) = (row for row in suppress(boxes, scores, ("fire", "smoke")) if row.score > 0.5)
    assert found.label == "fire"
    assert intersection_over_union(found.box, box) > 0.8


def test_the_gpu_s_code_gives_onnx_runtime_s_results_in_batches_of_any_size(detector):
    batched = Detector(open_bundle(), partial(TorchEngine, device="cpu"))
    pictures = [*demo_pictures(20, 3, (448, 256)), *demo_pictures(60, 2, (448, 256))]
    for some in (pictures[:4], pictures[2:], pictures[:1]):
        for ours, picture in zip(batched.detect_many(some), some, strict=True):
            assert ours.best("fire") == pytest.approx(
                detector.detect(picture).best("fire"), abs=0.01
            )


def test_asking_for_cuda_without_it_is_a_clear_error(monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    with pytest.raises(HearthwatchError, match="the device is cuda, but PyTorch"):
        engine_for("cuda")
