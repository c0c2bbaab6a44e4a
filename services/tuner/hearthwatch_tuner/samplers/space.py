"""A search space as the unit cube: an axis for each number, and one for each category."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from optuna.distributions import (
    BaseDistribution,
    CategoricalDistribution,
    FloatDistribution,
    IntDistribution,
)

Array = NDArray[np.float64]
Indices = NDArray[np.intp]

MOST_AXES = 1024


class Number:
    """A float or an integer. Each step of a stepped range gets a whole cell, the ends included."""

    width = 1

    def __init__(self, distribution: FloatDistribution | IntDistribution) -> None:
        self.distribution = distribution
        margin = (distribution.step or 0) / 2
        ends = np.array([distribution.low - margin, distribution.high + margin])
        self._low, high = np.log(ends) if distribution.log else ends
        self._span = high - self._low
        self.origin = -self._low / self._span

    def encode(self, values: Sequence[Any] | Array) -> Array:
        inside = np.clip(np.array(values, float), self.distribution.low, self.distribution.high)
        scaled = np.log(inside) if self.distribution.log else inside
        return np.asarray((scaled - self._low) / self._span)[..., None]

    def _values(self, points: Array) -> Array:
        low, step = self.distribution.low, self.distribution.step
        scaled = self._low + points[..., 0] * self._span
        values = np.exp(scaled) if self.distribution.log else scaled
        if step:
            values = low + np.round((values - low) / step) * step
        return np.asarray(np.clip(values, low, self.distribution.high))

    def snap(self, points: Array) -> Array:
        return self.encode(self._values(points))

    def decode(self, point: Array) -> Any:
        return self.distribution.to_external_repr(float(self._values(point)))


class Choice:
    """Categories have no order, so each has an axis and the highest coordinate wins."""

    origin = 0.0

    def __init__(self, distribution: CategoricalDistribution) -> None:
        self.distribution = distribution
        self.width = len(distribution.choices)

    def encode(self, values: Sequence[Any]) -> Array:
        return np.eye(self.width)[[int(self.distribution.to_internal_repr(v)) for v in values]]

    def snap(self, points: Array) -> Array:
        return np.asarray(np.eye(self.width)[points.argmax(-1)])

    def decode(self, point: Array) -> Any:
        return self.distribution.choices[point.argmax()]


def _axis_of(distribution: BaseDistribution) -> Number | Choice:
    if isinstance(distribution, CategoricalDistribution):
        return Choice(distribution)
    if isinstance(distribution, FloatDistribution | IntDistribution):
        return Number(distribution)
    raise TypeError(f"Cannot search a {type(distribution).__name__}.")


class Space:
    def __init__(self, distributions: Mapping[str, BaseDistribution]) -> None:
        self._parts: list[tuple[str, Number | Choice, slice]] = []
        self.width = 0
        for name, distribution in distributions.items():
            axis = _axis_of(distribution)
            self._parts.append((name, axis, slice(self.width, self.width + axis.width)))
            self.width += axis.width
        if self.width > MOST_AXES:
            raise ValueError(f"A space may hold at most {MOST_AXES} numbers and categories in all.")
        axes = [axis for _, axis, _ in self._parts]
        # For each coordinate: its parameter's index, where zero lies, and whether it is a number.
        self.owners = np.repeat(np.arange(len(axes)), [axis.width for axis in axes])
        self.origin = np.array([axis.origin for axis in axes])[self.owners]
        self.ordered = np.array([isinstance(axis, Number) for axis in axes])[self.owners]

    def __len__(self) -> int:
        return len(self._parts)

    def encode(self, rows: Sequence[Mapping[str, Any]], rng: np.random.Generator) -> Array:
        """A point for each row. A parameter that a row lacks had no effect, so it is random."""
        points = self.snap(rng.random((len(rows), self.width)))
        for name, axis, columns in self._parts:
            present = [index for index, row in enumerate(rows) if name in row]
            points[present, columns] = axis.encode([rows[index][name] for index in present])
        return points

    def snap(self, points: Array) -> Array:
        """The nearest points that stand for allowed values."""
        inside = points.clip(0, 1)
        snapped = [axis.snap(inside[..., columns]) for _, axis, columns in self._parts]
        return np.concatenate(snapped, axis=-1)

    def decode(self, point: Array) -> dict[str, Any]:
        return {name: axis.decode(point[columns]) for name, axis, columns in self._parts}
