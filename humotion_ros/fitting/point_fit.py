"""One person's pose and limb lengths from joint positions alone."""

import numpy as np

from humotion_ros.body.ik import fit_points
from humotion_ros.body.kinematics import Pose, reach
from humotion_ros.body.model import LIMBS, LINK, LINKS, SHARES
from humotion_ros.geometry import Array, unit
from humotion_ros.triples import triple

# For each of model.LENGTHS, the pairs of links that measure it, and the share of their distance that it is.
_RULERS = (
    ((("body", "neck"),) * 2, 1.005),
    ((("neck", "head"),) * 2, 1.0),
    ((("l_shoulder", "r_shoulder"),) * 2, 0.51),
    ((("l_shoulder", "l_elbow"), ("r_shoulder", "r_elbow")), 1.0),
    ((("l_elbow", "l_wrist"), ("r_elbow", "r_wrist")), 1.0),
    ((("l_hip", "r_hip"),) * 2, 0.5),
    ((("l_hip", "l_knee"), ("r_hip", "r_knee")), 1.0),
    ((("l_knee", "l_ankle"), ("r_knee", "r_ankle")), 1.0),
)
_PAIRS = np.array([[[LINK[name] for name in pair] for pair in pairs] for pairs, _ in _RULERS])
_FACTORS = np.array([[factor] for _, factor in _RULERS])
_L_HIP, _R_HIP, _SPINE = (LINK[name] for name in ("l_hip", "r_hip", "spine"))


def _by_link(links: Array, values: Array, missing: float) -> Array:
    table = np.full((len(LINKS), *values.shape[1:]), missing)
    table[links] = values
    table[0] = (table[_L_HIP] + table[_R_HIP]) / 2
    return table


class LengthEstimate:
    """The running mean of each measured length, weighted by how sure both its ends are.

    Lengths that were seldom seen follow the others, in the usual proportions.
    """

    def __init__(self) -> None:
        self._sums, self._weights = np.zeros(len(SHARES)), np.zeros(len(SHARES))

    def step(self, links: Array, targets: Array, errors: Array) -> Array:
        ends = _by_link(links, targets, 0.0)[_PAIRS]
        weights = 1e-6 / np.square(_by_link(links, errors, np.inf)[_PAIRS]).sum(2) ** 2
        measured = np.linalg.norm(ends[:, :, 0] - ends[:, :, 1], axis=2) * _FACTORS
        self._sums = 0.999 * self._sums + (weights * measured).sum(1)
        self._weights = 0.999 * self._weights + weights.sum(1)
        stature = (self._sums @ SHARES + 1.7e-6) / (self._weights @ SHARES**2 + 1e-6)
        usual, pull = np.clip(stature, 0.7, 2.3) * SHARES, 0.1 * self._weights.mean() + 1e-6
        return np.clip((self._sums + pull * usual) / (self._weights + pull), 0.75 * usual, 1.25 * usual)


def fit_joints(pose: Pose, links: Array, targets: Array, errors: Array) -> None:
    """Start the trunk and each fully given limb from their closed forms, which no local minimum can trap."""
    places = _by_link(links, targets, np.nan)
    if np.isfinite(places[[0, _SPINE], 0]).all():
        up, left = unit(places[_SPINE] - places[0]), unit(places[_L_HIP] - places[_R_HIP])
        if min(up @ pose.root[:3, 2], left @ pose.root[:3, 1]) < 0.75 and abs(up @ left) < 0.9:
            ahead = unit(np.cross(left, up))
            pose.root[:3, :3] = np.column_stack([ahead, np.cross(up, ahead), up])
        pose.root[:3, 3] = places[0]
    frames = pose.frames()
    for limb, (ball, middle, end) in enumerate(LIMBS):
        if np.isfinite(places[middle, 0] + places[end, 0]):
            shift = frames[ball, :3, 3] - places[ball] if np.isfinite(places[ball, 0]) else 0
            reach(frames, limb, triple(places[middle] + shift), triple(places[end] + shift), pose.angles)
    fit_points(pose, links, targets, 0.4 * errors)
