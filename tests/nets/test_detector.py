import numpy as np
import pytest
import torch

from hearthwatch_nets.export import load_detector
from hearthwatch_nets.losses import Targets, assign, detector_loss
from hearthwatch_vision.bundles import open_bundle
from hearthwatch_vision.runtime import select
from support.footage import demo_pictures


@pytest.fixture(scope="module")
def network():
    return load_detector(open_bundle())


@pytest.fixture
def outputs(network):
    return network.training_outputs(torch.tensor(next(demo_pictures(20, 1, (448, 256))))[None])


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
    loss = detector_loss(outputs, targets([(285.0, 90.0, 345.0, 200.0)], labelled=(True, False)))
    heads = (outputs.one_to_many.logits, outputs.one_to_one.logits, outputs.presence)
    many, one, presence = torch.autograd.grad(loss, heads)
    for gradient in (many, one, presence.movedim(1, -1)):
        assert gradient[..., 0].any()
        assert not gradient[..., 1].any()
