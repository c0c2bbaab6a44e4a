"""Plots that go into bundles and reports, as PNG."""

import io
from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure


def new_plot(**labels: str) -> Axes:
    axes = Figure(figsize=(6.4, 3.6), dpi=110, layout="constrained").subplots()
    axes.set(**labels)
    axes.grid(alpha=0.3)
    axes.set_axisbelow(True)
    axes.spines[["top", "right"]].set_visible(False)
    return axes


def png(axes: Axes) -> bytes:
    figure, content = axes.get_figure(root=True), io.BytesIO()
    assert figure is not None
    figure.savefig(content, format="png", metadata={"Software": None})
    return content.getvalue()


def loss_plot(losses: Sequence[float]) -> bytes:
    axes = new_plot(title="Training loss, stage after stage", xlabel="Step", ylabel="Loss")
    parts = np.array_split(np.array(losses), min(200, len(losses)))
    axes.plot(np.cumsum([len(part) for part in parts]), [part.mean() for part in parts])
    return png(axes)
