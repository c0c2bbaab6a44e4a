"""Heads, from batch x steps x width to a logit for each class."""

import math

import torch
from torch import Tensor, nn
from torch.nn import functional as F  # noqa: N812

from hearthwatch_vision.recipes import classifiers as specs

_ELM_SHARPNESS = 3.0
"""Its outputs aim at -1 and 1, which this turns into 99.8% between two classes."""


class Linear(nn.Module):
    def __init__(self, width: int, classes: int, spec: specs.Linear) -> None:
        super().__init__()
        self.layers = nn.Sequential(nn.Dropout(spec.dropout), nn.Linear(width, classes))

    def forward(self, steps: Tensor) -> Tensor:
        logits: Tensor = self.layers(steps.mean(1))
        return logits


class _Additive(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.score = nn.Sequential(nn.Linear(width, width), nn.Tanh(), nn.Linear(width, 1, False))

    def forward(self, steps: Tensor) -> Tensor:
        weights: Tensor = self.score(steps).softmax(1)
        return (weights * steps).sum(1, keepdim=True)


class _MultiHead(nn.Module):
    def __init__(self, width: int, heads: int) -> None:
        super().__init__()
        self.attention = nn.MultiheadAttention(width, heads, batch_first=True)

    def forward(self, steps: Tensor) -> Tensor:
        attended: Tensor = self.attention(steps, steps, steps)[0]
        return steps + attended


class BiLstm(nn.Module):
    def __init__(self, width: int, classes: int, spec: specs.BiLstm) -> None:
        super().__init__()
        both = 2 * spec.units
        self.narrow = nn.Sequential(nn.Dropout(spec.dropout), nn.Linear(width, both))
        self.lstm = nn.LSTM(both, spec.units, spec.layers, batch_first=True, bidirectional=True)
        self.attend: nn.Module = nn.Identity()
        if spec.attention != "none":
            additive = spec.attention == "additive"
            self.attend = _Additive(both) if additive else _MultiHead(both, spec.heads)
        self.output = nn.Sequential(nn.Dropout(spec.dropout), nn.Linear(both, classes))

    def forward(self, steps: Tensor) -> Tensor:
        logits: Tensor = self.output(self.attend(self.lstm(self.narrow(steps))[0]).mean(1))
        return logits


class Elm(nn.Module):
    """One hidden layer that keeps its random weights, and output weights found by ridge."""

    def __init__(self, width: int, classes: int, spec: specs.Elm) -> None:
        super().__init__()
        self._spec = spec
        self.hidden, self.output = (
            nn.Linear(width, spec.units),
            nn.Linear(spec.units, classes, False),
        )
        nn.init.normal_(self.hidden.weight, std=spec.input_scale / math.sqrt(width))
        nn.init.uniform_(self.hidden.bias, -1, 1)

    def activations(self, steps: Tensor) -> Tensor:
        values: Tensor = getattr(torch, self._spec.activation)(self.hidden(steps.mean(1)))
        return values

    @torch.no_grad()
    def solve(self, steps: Tensor, labels: Tensor, weights: Tensor) -> None:
        """`weights` has one for each example. Solves whichever of the two forms is smaller."""
        roots = (weights if self._spec.weighted else torch.ones_like(weights)).sqrt()[:, None]
        hidden = (self.activations(steps) * roots).double()
        targets = ((2 * F.one_hot(labels, self.output.out_features) - 1) * roots).double()
        is_wide = hidden.shape[1] > len(hidden)
        gram = hidden @ hidden.T if is_wide else hidden.T @ hidden
        gram.diagonal().add_(1 / self._spec.penalty)
        solved = torch.linalg.solve(gram, targets if is_wide else hidden.T @ targets)
        self.output.weight.copy_((hidden.T @ solved if is_wide else solved).T)

    def forward(self, steps: Tensor) -> Tensor:
        # Its weights are large and cancel each other, which half precision would not survive.
        with torch.autocast(steps.device.type, enabled=False):
            outputs: Tensor = self.output(self.activations(steps.float()))
        return _ELM_SHARPNESS * outputs


def build_head(whole: specs.Classifier, width: int, classes: int) -> nn.Module:
    match whole.head:
        case specs.BiLstm():
            return BiLstm(width, classes, whole.head)
        case specs.Elm():
            return Elm(width, classes, whole.head)
    return Linear(width, classes, whole.head)
