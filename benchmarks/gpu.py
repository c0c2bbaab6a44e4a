"""Checks the CUDA runtime against ONNX Runtime, and times it beside eager PyTorch.

    python benchmarks/gpu.py PICTURES [MODEL...]

PICTURES is a folder of stills. It exits with 1 if a score differs by more than 0.03.
"""

import itertools
import statistics
import sys
import time
from pathlib import Path

import numpy as np
import torch

from hearthwatch_media.folders import STILL_SUFFIXES, media_files
from hearthwatch_media.frames import ImageFrame
from hearthwatch_media.stills import read_still
from hearthwatch_nets.cuda import TorchEngine, require_cuda
from hearthwatch_nets.export import load_network
from hearthwatch_vision.bundles import open_bundle
from hearthwatch_vision.runtime import Detector

COUNT, TOLERANCE = 128, 0.03


class EagerEngine:
    """What a plain script does: one frame at a time, in full precision."""

    batch_size = 1

    def __init__(self, bundle, graph):
        self.network = load_network(bundle, graph).cuda()

    @torch.inference_mode()
    def __call__(self, pictures):
        outputs = self.network(torch.from_numpy(pictures).cuda())
        return [each.cpu().numpy() for each in (outputs if type(outputs) is tuple else [outputs])]


def run(detector, pictures, batch):
    parts = (pictures[start : start + batch] for start in range(0, len(pictures), batch))
    return [found for part in parts for found in detector.detect_many(part)]


def frames_a_second(detector, pictures, batch):
    """From pictures in memory to detections: the median of five rounds, after one to warm up."""
    rates = []
    for _ in range(6):
        began = time.perf_counter()
        run(detector, pictures, batch)
        rates.append(len(pictures) / (time.perf_counter() - began))
    return statistics.median(rates[1:])


def scores(detector, found):
    names = detector.manifest.reported
    return np.array([[each.chances.get(n, each.best(n)) for n in names] for each in found])


def compare(model, frames):
    bundle = open_bundle(model)
    cpu, ours, eager = (
        Detector(bundle),
        Detector(bundle, TorchEngine),
        Detector(bundle, EagerEngine),
    )
    pictures = [frame.rgb(cpu.input_size((16, 9))) for frame in frames]
    gaps = abs(scores(cpu, run(cpu, pictures, 1)) - scores(cpu, run(ours, pictures, 29))).max(1)
    print(
        f"{model}: on {len(gaps)} pictures, scores differ by {gaps.mean():.4f} on average,", end=""
    )
    print(f" {gaps.max():.4f} at most")
    plain = frames_a_second(eager, pictures, 1)
    print(f"  eager, one frame: {plain:6.0f} frames a second")
    for batch in (1, 8, ours.batch_size):
        rate = frames_a_second(ours, pictures, batch)
        each = f"{1000 * batch / rate:.1f} ms a batch"
        print(
            f"  batches of {batch:2}:    {rate:6.0f} frames a second, {rate / plain:.1f}x, {each}"
        )
    return gaps.max() <= TOLERANCE


if __name__ == "__main__":
    require_cuda()
    print(torch.cuda.get_device_name(), "with PyTorch", torch.__version__)
    files = itertools.islice(media_files(Path(sys.argv[1]), STILL_SUFFIXES), COUNT)
    frames = [ImageFrame(read_still(file)) for file in files]
    agree = [compare(model, frames) for model in sys.argv[2:] or ["fire-smoke"]]
    sys.exit(0 if all(agree) else 1)
