"""Follow a movement along the taught takes: a hidden Markov model with a state for each stored moment.

A state mostly moves on along its take, at between none and twice the taught speed. It may also leap to any other,
and most easily from a take's end to a take's start. The filter is exact, so it needs no particles and no seed.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from humotion_ros.geometry import Array

LAG = 4
"""Ticks over which a channel's change is taken."""
_ADVANCES = {1: (0.25, 0.5, 0.25), 2: (0.55, 0.4, 0.05), 3: (0.68, 0.3, 0.02)}
"""By the ticks between states: the chances of moving on by 0, 1 and 2 states."""
MOST_STRIDE = max(_ADVANCES)
_LEAP = 0.002
_SHARPNESS = 3.0
"""The likelihood falls as the squared distance to this power. Its long tail forgives a style that was not taught."""
_NOISE = 0.002
"""A mean squared difference that means nothing."""


def keys_of(channels: Array, weights: Array) -> Array:
    """What is compared at each tick."""
    earlier = channels[np.maximum(np.arange(len(channels)) - LAG, 0)]
    return (np.hstack([channels, channels - earlier]) * weights.ravel())[:, weights.ravel() > 0].astype(np.float32)


@dataclass(frozen=True)
class Library:
    """The stored moments, run after run, in the order of their labels. Every label has some."""

    keys: Array
    labels: Array
    starts: Array
    """True where a run begins."""
    stride: int

    @classmethod
    def of(cls, runs: Sequence[Array], labels: Sequence[int], stride: int) -> "Library":
        lengths = [len(run) for run in runs]
        starts = np.concatenate([np.arange(length) == 0 for length in lengths])
        return cls(np.vstack(runs), np.repeat(labels, lengths), starts, stride)


class Matcher:
    """Holds nothing of any one person, so that all can share it."""

    def __init__(self, library: Library) -> None:
        self._keys = np.ascontiguousarray(library.keys.T, np.float32)
        self._norms = {np.ones(len(self._keys), bool).tobytes(): (self._keys**2).sum(0)}
        self._advances = _ADVANCES[library.stride]
        self._firsts, counts = np.unique(library.labels, return_index=True, return_counts=True)[1:]
        self._onward = (~library.starts[1:]).astype(np.float32)
        self._ends = np.flatnonzero(np.roll(library.starts, -1))
        anywhere = 1 / counts[library.labels]
        starts = library.starts / np.add.reduceat(library.starts * 1.0, self._firsts)[library.labels]
        self._entry = ((anywhere + starts) / (2 * len(counts))).astype(np.float32)

    def step(self, belief: Array | None, key: Array) -> tuple[Array, float]:
        """The belief over the states, and the mean squared difference from the nearest. NaN in `key` is not compared."""
        known = np.isfinite(key)
        if (norms := self._norms.get(known.tobytes())) is None:
            norms = known.astype(np.float32) @ self._keys**2
            self._norms = {known.tobytes(): norms}
        key = np.where(known, key, np.float32(0))
        distances = (-2 * key) @ self._keys
        distances += norms
        distances += float(key @ key) + _NOISE * known.sum()
        nearest = distances.min()
        likelihood = np.divide(nearest, distances, out=distances) ** np.float32(_SHARPNESS)
        likelihood *= self._entry if belief is None else self._predict(belief)
        likelihood /= likelihood.sum()
        return likelihood, float(nearest / known.sum())

    def by_label(self, belief: Array) -> Array:
        return np.add.reduceat(belief, self._firsts)

    def _predict(self, belief: Array) -> Array:
        stay, step, skip = self._advances
        once = belief[:-1] * self._onward
        prior = stay * belief + float(_LEAP + (1 - stay) * belief[self._ends].sum()) * self._entry
        prior[1:] += step * once
        prior[2:] += skip * once[:-1] * self._onward[1:]
        return prior
