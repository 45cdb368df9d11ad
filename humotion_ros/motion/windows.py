"""Tell activities apart by the last seconds of movement: random features of a filter bank, and linear classifiers.

Each classifier reads the features' running mean over its own span. As both steps are linear, the mean can be taken of
the few scores instead of the many features.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from humotion_ros.geometry import Array
from humotion_ros.motion.signals import RATE

HISTORY = 32
"""Ticks that the filters look at."""
SPANS = np.array([0.2, 1.0, 4.0])
"""Seconds."""
_KEPT = np.exp(-1 / (RATE * SPANS))
_UNITS, _INPUTS = 1200, 3
_STILL = 1e-5
"""A variance that means nothing."""
_RIDGE = 0.02


def _filters() -> tuple[Array, Array]:
    """Values, slopes and curvatures at growing delays; and the means that variances are taken over."""
    age = np.arange(HISTORY)[::-1, None]
    bumps = np.exp(-0.5 * ((age - np.array([0, 3, 7, 13, 24])) / np.array([0.8, 1.2, 2, 3, 5])) ** 2)
    bumps, means = bumps / bumps.sum(0), (age < np.array([5, 12, HISTORY])) / np.array([5, 12, HISTORY])
    slopes, curvatures = bumps[:, :1] - bumps[:, 1:], np.diff(bumps, 2)
    return np.hstack([means, bumps[:, [0, 2, 4]], slopes, curvatures]).astype(np.float32), means.astype(np.float32)


_LINEAR, _MEANS = _filters()
FILTERS = _LINEAR.shape[1] + _MEANS.shape[1] + 1


def windows_of(channels: Array) -> Array:
    """(ticks, channels, HISTORY). Before the first tick, the person is taken to have held still."""
    return sliding_window_view(np.vstack([channels[:1].repeat(HISTORY - 1, 0), channels]), HISTORY, axis=0)


def filtered(windows: Array) -> Array:
    """(ticks, FILTERS * channels)"""
    flat = windows.reshape(-1, HISTORY)
    linear, steps = flat @ _LINEAR, flat[:, -16:] - flat[:, -17:-1]
    variances = np.abs((flat * flat) @ _MEANS - linear[:, : _MEANS.shape[1]] ** 2)
    roughness = np.einsum("ij,ij->i", steps, steps)[:, None] / 16
    return np.hstack([linear, np.log(np.hstack([variances, roughness]) + _STILL)]).reshape(len(windows), -1)


@dataclass(frozen=True)
class Units:
    """Each is a soft step, at a random level, of a random mix of a few filters' outputs."""

    inputs: Array
    gains: Array
    """Both are (_INPUTS, units)."""
    biases: Array
    usual: Array
    """What stands in for a unit that reads a silent sensor."""

    @classmethod
    def drawn(cls, samples: Array, rng: np.random.Generator) -> "Units":
        """Scaled to some outputs of `filtered`. No label is used."""
        channel = rng.integers(samples.shape[1] // FILTERS, size=(_INPUTS, _UNITS))
        kind = np.where(rng.random((_INPUTS, _UNITS)) < 0.5, *rng.integers(FILTERS, size=(2, 1, _UNITS)))
        used = np.arange(_INPUTS)[:, None] <= rng.integers(_INPUTS, size=_UNITS)
        inputs = np.where(used, channel, channel[0]) * FILTERS + kind
        gains = used * rng.normal(size=inputs.shape) / (samples.std(0)[inputs] + 0.01)
        mixed = (samples[:, inputs] * gains).sum(1)
        scale = 1.5 / (mixed.std(0) + 1e-3)
        levels = mixed[rng.integers(len(mixed), size=_UNITS), range(_UNITS)]
        usual = np.clip((mixed - levels) * scale, -1, 1).mean(0)
        return cls(inputs, *(values.astype(np.float32) for values in (gains * scale, -levels * scale, usual)))

    def __call__(self, windows: Array) -> Array:
        outputs = filtered(windows)
        mixed = self.biases + sum(outputs.take(i, axis=1) * g for i, g in zip(self.inputs, self.gains, strict=True))
        return np.where(np.isnan(mixed), self.usual, np.minimum(np.maximum(mixed, -1), 1))


class Pool:
    """Running means of the scores, one for each span."""

    def __init__(self) -> None:
        self._sums, self._weights = np.zeros((len(SPANS), 1)), np.zeros((len(SPANS), 1))

    def step(self, scores: Array) -> Array:
        """Both are (spans, labels)."""
        self._sums, self._weights = self._sums * _KEPT[:, None] + scores, self._weights * _KEPT[:, None] + 1
        return self._sums / self._weights


def pooled(features: Array, ticks: Array, at: Array) -> Array:
    """(spans, len(at), units): what `Pool` would hold at those ticks, from the features at `ticks`."""
    age = at[:, None] - ticks
    weights = np.where(age >= 0, _KEPT[:, None, None] ** np.abs(age), 0)
    return (weights / weights.sum(-1, keepdims=True)).astype(np.float32) @ features


class Scatter:
    """What ridge regression needs to know of some examples. Those of several folds can be added."""

    def __init__(self, examples: Array, labels: Array, weights: Array, count: int) -> None:
        root = np.sqrt(weights).astype(np.float32)[:, None]
        rows = [np.hstack([span, np.ones_like(root)]) * root for span in examples]
        self.gram = np.array([each.T @ each for each in rows])
        self.sums = np.array([each.T @ (np.eye(count, dtype=np.float32)[labels] * root) for each in rows])


def classifiers(scatters: Sequence[Scatter]) -> Array:
    """(spans, units + 1, labels): least squares against one-hot labels. The last row is the constant."""
    from scipy.linalg import cho_factor, cho_solve

    heads = []
    for span in range(len(SPANS)):
        gram, sums = sum(s.gram[span].astype(float) for s in scatters), sum(s.sums[span] for s in scatters)
        gram[range(_UNITS), range(_UNITS)] += _RIDGE * gram[-1, -1]
        heads.append(cho_solve(cho_factor(gram, check_finite=False), sums, check_finite=False))
    return np.array(heads, np.float32)


def scores_of(features: Array, heads: Array) -> Array:
    """(ticks, spans, labels)"""
    return (features @ heads[:, :-1] + heads[:, -1:]).swapaxes(0, 1)
