"""Runs a bundle's graph on the CPU. `hearthwatch_nets.cuda` does the same on a GPU."""

import os
from collections.abc import Callable
from typing import Any, Protocol

from numpy.typing import NDArray

from hearthwatch_core.errors import HearthwatchError
from hearthwatch_vision.bundles import GRAPH, Bundle

os.environ["ORT_DISABLE_TELEMETRY"] = "1"
import onnxruntime
from onnxruntime.capi import onnxruntime_pybind11_state as failures

_REFUSALS = tuple(
    getattr(failures, name)
    for name in (
        "Fail",
        "InvalidArgument",
        "InvalidGraph",
        "InvalidProtobuf",
        "NotImplemented",
        "RuntimeException",
    )
)


class Engine(Protocol):
    @property
    def batch_size(self) -> int:
        """The most pictures that are worth running together."""

    def __call__(self, pictures: NDArray[Any]) -> list[NDArray[Any]]: ...


OpenEngine = Callable[[Bundle, str], Engine]
"""Takes a bundle and the name of one of its graphs."""


class CpuEngine:
    batch_size = 1
    """A batch is no quicker on one core, and would hold back the first camera's answer."""

    def __init__(self, bundle: Bundle, graph: str = GRAPH) -> None:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        options.log_severity_level = 4
        self._name = f"model {bundle.folder}: {graph}"
        try:
            self._session = onnxruntime.InferenceSession(
                bundle.read(graph), options, providers=["CPUExecutionProvider"]
            )
        except _REFUSALS as error:
            raise HearthwatchError(f"{self._name} cannot be loaded: {error}") from error

    def __call__(self, pictures: NDArray[Any]) -> list[NDArray[Any]]:
        try:
            return list(self._session.run(None, {"pictures": pictures}))
        except (*_REFUSALS, ValueError) as error:
            raise HearthwatchError(f"{self._name} cannot be run: {error}") from error
