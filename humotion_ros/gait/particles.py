"""Zhang and Fan's inference (paper 2.3): pose, view, shape and gait in turn, each by its likeness to the outline."""

import numpy as np
from numpy.random import Generator

from humotion_ros.gait.manifolds import SAMPLES, circular_mean, sample_at, wrapped
from humotion_ros.gait.model import GaitModel
from humotion_ros.gait.tensors import circle_basis
from humotion_ros.gait.visual import CENTRES, COMPONENTS, ELEVATIONS, SHAPES
from humotion_ros.geometry import Array

PARTICLES = 64
_SHARPNESS = 6.0
"""An outline twice as far from a synthesis, in squared distance, as from the best is e to this less likely."""
_MODES, _BURN_IN, _THINNING, _KEPT = 6, 8, 2, 12
_CONTACT_WIDTH, _JUMPS = 0.05, 0.8
"""The paper's delta, in turns, and beta."""
_LEAST_WIDTH, _DIFFUSION = 0.01, 0.03


def _log_likelihoods(synthesised: Array, code: Array) -> Array:
    """The noise's variance follows the best fit, since clothes that the model lacks add to every distance."""
    squares = ((synthesised - code) ** 2).sum(-1)
    return -_SHARPNESS * (squares / max(squares.min(), 1e-6) - 1)


def _resampled(particles: Array, scores: Array, rng: Generator) -> Array:
    sums = np.exp(scores - scores.max()).cumsum()
    return particles[sums.searchsorted((np.arange(len(sums)) + rng.random()) * (sums[-1] * (1 - 1e-6) / len(sums)))]


class GaitSearch:
    """The place on the gait manifold, by one of the paper's four algorithms.

    The second and the fourth need what the first and the third have found. The paper runs those over the whole
    recording. Live, they run for the first few strides.
    """

    def __init__(self, method: str, first_strides: float = 2.0) -> None:
        self.place, self._settled, self._strides_left = 0.0, False, first_strides
        self._method, self._rng, self._evidence = method, np.random.default_rng(0), np.zeros(SAMPLES)
        self._particles, self._visited = np.arange(PARTICLES) / PARTICLES, np.zeros(SAMPLES)
        self._means, self._widths = np.arange(_MODES) / _MODES, np.full(_MODES, 0.5 / _MODES)
        self._visits = np.ones(_MODES)

    def settle(self) -> None:
        """End the first pass. Algorithm 2 keeps the place about which algorithm 1 spent the most time."""
        self._settled = True
        if self._method == "fixed":
            self.place = float(sum(np.roll(self._visited, shift) for shift in range(-5, 6)).argmax() / SAMPLES)

    def step(self, scores: Array, phase: float, turned: float) -> None:
        """`scores` are the log-likelihoods along the manifold, and `turned` is the phase since the last ones."""
        self._strides_left -= turned
        if self._strides_left < 0 and not self._settled:
            self.settle()
        if self._method in ("segmental", "learned_modes"):
            self._evidence = self._evidence * np.exp(-turned / 0.5) + scores * min(turned / 0.1, 1)
            self._jump_diffuse(phase)
        elif not (self._settled and self._method == "fixed"):
            moved = self._particles + self._rng.normal(0, _DIFFUSION, PARTICLES)
            self._particles = _resampled(moved, scores[sample_at(moved)], self._rng)
            self.place = circular_mean(self._particles)
            self._visited[sample_at(self.place)] += 1

    def _jump_diffuse(self, phase: float) -> None:
        """Metropolis-Hastings on the evidence of the last segment, which is half a stride."""
        rng, learned = self._rng, self._settled and self._method == "learned_modes"
        jumps = _JUMPS * np.exp(-0.5 * (wrapped(2 * phase) / 2 / _CONTACT_WIDTH) ** 2)
        shares = self._visits / self._visits.sum() if learned else np.full(_MODES, 1 / _MODES)
        gaps = wrapped(np.arange(SAMPLES)[:, None] / SAMPLES - self._means) / self._widths
        densities = np.exp(-0.5 * np.minimum(gaps**2, 1000)) / self._widths
        proposal = np.log(densities @ shares + 1e-3)
        posterior = self._evidence + learned * proposal
        steps = _BURN_IN + _THINNING * _KEPT
        modes, place, chain, accepted = rng.choice(_MODES, steps, p=shares), self.place, [], 0
        for mode, noise, (gamma, eta) in zip(modes, rng.normal(size=steps), rng.random((steps, 2)), strict=True):
            jump = gamma <= jumps
            width = self._widths[mode] if jump else _DIFFUSION / (1 + accepted) ** 0.5
            candidate = (self._means[mode] if jump else place) + width * noise
            old, new = round(place * SAMPLES) % SAMPLES, round(candidate * SAMPLES) % SAMPLES
            if np.log(eta + 1e-300) <= posterior[new] - posterior[old] + jump * (proposal[old] - proposal[new]):
                place, accepted = candidate, accepted + (not jump)
            chain.append(place)
        samples = np.array(chain[_BURN_IN::_THINNING])
        self.place = circular_mean(samples, np.abs(wrapped(samples - place)) < 0.5 / _MODES)
        if not learned:
            mode = densities[sample_at(self.place)].argmax()
            self._visits[mode] += 1
            self._means[mode] += wrapped(self.place - self._means[mode]) / 2
            self._widths[mode] = _LEAST_WIDTH + (0.5 / _MODES - _LEAST_WIDTH) / self._visits[mode] ** 0.5


class ParticleInference:
    """The paper does not say how it starts. Here the first phase, cadence and view are given."""

    def __init__(self, model: GaitModel, search: GaitSearch, phase: float, cadence: float, view: float) -> None:
        self.phase, self.view, self.search = phase, view, search
        self._model, self._rng = model, np.random.default_rng(0)
        self._poses = self._rng.normal((phase, cadence), (0.02, 0.08), (PARTICLES, 2))
        self._views = self._rng.normal((view, 0.7), (0.02, 0.5), (PARTICLES, 2))
        self._shapes = self._rng.dirichlet(np.ones(len(SHAPES)), PARTICLES)

    def step(self, code: Array, seconds: float) -> Array:
        """The stance."""
        visual, manifolds, rng, root = self._model.visual, self._model.manifolds, self._rng, np.sqrt(seconds)
        code, weight = code[:COMPONENTS], min(30 * seconds, 1)
        of_gait = np.tensordot(manifolds.visual_gaits(self.search.place), visual.core, 1)
        view = self._view_vectors(np.array([[self.view, self._views[:, 1].mean()]]))[0]
        shape = self._shapes.mean(0) @ visual.shapes

        poses = self._poses + rng.normal(0, (0.05 * root, 0.1 * root), (PARTICLES, 2))
        poses[:, 1] = poses[:, 1].clip(0.4, 1.4)
        poses[:, 0] += poses[:, 1] * seconds
        by_shape = np.tensordot(view, of_gait.reshape(len(view), *of_gait.shape[2:]), 1)
        synthesised = circle_basis(poses[:, 0], CENTRES) @ np.tensordot(shape, by_shape, 1)
        self._poses = _resampled(poses, weight * _log_likelihoods(synthesised, code), rng)
        self.phase, turned = circular_mean(self._poses[:, 0]), float(self._poses[:, 1].mean()) * seconds
        pose = circle_basis(self.phase, CENTRES).astype(np.float32)

        views = self._views + rng.normal(0, (0.04 * root, 0.3 * root), (PARTICLES, 2))
        views[:, 1] = views[:, 1].clip(0, len(ELEVATIONS) - 1)
        of_pose = (pose @ of_gait).reshape(len(view), len(SHAPES), COMPONENTS)
        synthesised = self._view_vectors(views) @ (shape @ of_pose)
        self._views = _resampled(views, weight * _log_likelihoods(synthesised, code), rng)
        self.view = circular_mean(self._views[:, 0])
        view = self._view_vectors(np.array([[self.view, self._views[:, 1].mean()]]))[0]

        shapes = np.abs(self._shapes + rng.normal(0, 0.15 * root, self._shapes.shape))
        shapes /= shapes.sum(1, keepdims=True)
        synthesised = shapes @ visual.shapes @ np.tensordot(view, of_pose, 1)
        self._shapes = _resampled(shapes, weight * _log_likelihoods(synthesised, code), rng)

        others = np.outer(view, self._shapes.mean(0) @ visual.shapes).astype(np.float32).ravel()
        by_gait = pose @ (others @ visual.core.reshape(len(visual.core), len(others), -1)).reshape(
            -1, CENTRES, COMPONENTS
        )
        self.search.step(_log_likelihoods(manifolds.visual_gaits.table @ by_gait, code), self.phase, turned)
        return self._model.kinematic.stances(manifolds.kinematic_gaits(self.search.place), self.phase)

    def _view_vectors(self, views: Array) -> Array:
        """Each row is a place on the view manifold, and one along the heights. Gives their vectors' products."""
        heights = np.maximum(1 - np.abs(views[:, 1:] - np.arange(len(ELEVATIONS))), 0) @ self._model.visual.heights
        products = self._model.manifolds.views(views[:, 0])[:, :, None] * heights[:, None]
        return products.reshape(len(views), -1).astype(np.float32)
