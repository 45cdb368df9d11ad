"""An exact Bayesian filter over phase and view, on a grid. Both are circles, so together they are a torus."""

import numpy as np

from humotion_ros.gait.manifolds import circular_mean, wrapped
from humotion_ros.geometry import Array

ORDER = 4
SIZE = (2 * ORDER + 1) ** 2
_CELLS = 48
_PLACES = np.arange(_CELLS) / _CELLS
_GAPS = wrapped(_PLACES[:, None] - _PLACES)
_PHASE_DRIFT, _VIEW_DRIFT = 0.055, 0.055
"""Turns, in one second."""
_INDEPENDENT_SECONDS = 0.2
"""Readings nearer than this repeat each other's errors, and count as one."""
_SWAPS, _LEAPS = 0.1, 0.003
"""The chances, each second, that left and right were mistaken, and that anything was."""
SETTLING_SECONDS, _GIVE_UP = 0.45, 0.02
_TWIN_VIEWS = (_CELLS // 2 - np.arange(_CELLS)) % _CELLS


def _waves(places: Array | float, order: int) -> Array:
    angles = 2 * np.pi * np.asarray(places)[..., None] * np.r_[: order + 1, 1 : order + 1]
    return np.cos(angles - np.pi / 2 * (np.arange(2 * order + 1) > order)).astype(np.float32)


def harmonics(phases: Array | float, views: Array | float, order: int = ORDER) -> Array:
    """(..., (2 * order + 1) ** 2) The Fourier basis of the torus."""
    products = _waves(phases, order)[..., :, None] * _waves(views, order)[..., None, :]
    return products.reshape(*products.shape[:-2], -1)


def _bell(gaps: Array, width: float) -> Array:
    return np.exp(np.maximum(-0.5 * (wrapped(gaps) / width) ** 2, -40))


class TorusFilter:
    """It keeps to one peak until that has all but gone, so that the legs do not change sides from frame to frame."""

    def __init__(self, view: float = 0.0) -> None:
        self.phase, self.view, self._age = 0.0, view, 0.0
        self.belief = 0.0
        """The share of the probability that is at this peak."""
        self._chances, self._waves = np.full((_CELLS, _CELLS), _CELLS**-2.0), _waves(_PLACES, ORDER)

    def step(self, likelihood: Array, cadence: float, seconds: float) -> None:
        self._age += seconds
        root, least = np.sqrt(seconds), 0.4 / _CELLS
        onward = _bell(_GAPS - cadence * seconds, max(_PHASE_DRIFT * root, least))
        chances = onward @ self._chances @ _bell(_GAPS, max(_VIEW_DRIFT * root, least))
        chances += seconds * (_SWAPS * np.roll(chances, _CELLS // 2, 0)[:, _TWIN_VIEWS] + _LEAPS * chances.mean())
        scores = self._waves @ likelihood.reshape(2 * ORDER + 1, -1) @ self._waves.T
        chances *= np.exp(np.maximum(scores - scores.max(), -60) * min(seconds / _INDEPENDENT_SECONDS, 1))
        self._chances = chances / chances.sum()
        self._settle(self.phase + cadence * seconds, self.view)
        if self.belief < (0.5 if self._age < SETTLING_SECONDS else _GIVE_UP):
            self._settle(*_PLACES[list(np.unravel_index(self._chances.argmax(), chances.shape))])

    def _settle(self, phase: float, view: float) -> None:
        near = self._chances * np.outer(*(np.abs(wrapped(_PLACES - place)) < 0.17 for place in (phase, view)))
        self.belief = float(near.sum())
        self.phase, self.view = circular_mean(_PLACES, near.sum(1)), circular_mean(_PLACES, near.sum(0))
