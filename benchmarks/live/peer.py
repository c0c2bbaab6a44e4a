"""What we are compared with: `peer.py SOURCE` only decodes, and `peer.py SOURCE ONNX` runs YOLO.

It has every saving that is easy: one thread, no spinning, and only sampled frames converted.
"""

import os
import sys

os.environ["ORT_DISABLE_TELEMETRY"] = "1"

import av
import cv2
import numpy as np
import onnxruntime
from av.video.reformatter import VideoReformatter

FRAMES_A_SECOND = 5
"""Frigate's default."""


def frames(source):
    with av.open(source, options={"rtsp_transport": "tcp"}) as container:
        container.streams.video[0].codec_context.thread_count = 1
        yield from container.decode(video=0)


def yolo(source, model):
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    session, scaler, due = onnxruntime.InferenceSession(model, options), VideoReformatter(), 0.0
    (node,) = session.get_inputs()
    padded = np.full(node.shape, 0.45, np.float32)
    for frame in frames(source):
        if frame.time is None or frame.time < due - 0.01:
            continue
        due = max(due + 1 / FRAMES_A_SECOND, frame.time)
        scale = min(node.shape[3] / frame.width, node.shape[2] / frame.height)
        width, height = round(frame.width * scale), round(frame.height * scale)
        picture = scaler.reformat(frame, width, height, "rgb24", threads=1).to_ndarray()
        padded[0, :, :height, :width] = picture.transpose(2, 0, 1) / np.float32(255)
        rows = session.run(None, {node.name: padded})[0][0].T
        rows = rows[rows[:, 4:].max(1) > 0.25]
        cv2.dnn.NMSBoxes(rows[:, :4], rows[:, 4:].max(1), 0.25, 0.45)


if __name__ == "__main__":
    if sys.argv[2:]:
        yolo(*sys.argv[1:])
    else:
        for _ in frames(sys.argv[1]):
            pass
