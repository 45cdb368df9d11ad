"""Fit the body model to where motion capture puts the joints and how it turns the segments (thesis B.3)."""

from dataclasses import dataclass

import numpy as np

from humotion_ros.body.ik import add_targets, descend, empty_systems
from humotion_ros.body.kinematics import Pose, forward, reach
from humotion_ros.body.model import LENGTHS, LIMBS, LINK, OFFSET_BASIS, lengths_for, stature_of
from humotion_ros.body.motion import Motion
from humotion_ros.compiled import kernel
from humotion_ros.errors import InputError
from humotion_ros.geometry import Array, rigid
from humotion_ros.triples import triple

SEGMENTS = np.array([LINK["body"], LINK["torso"], LINK["neck"], *LIMBS.flat])
"""The links of the pelvis, the chest, the head, and each limb's three segments."""
_TIPS = LIMBS[:, 2] + 1
_PLACED = np.concatenate([LIMBS.ravel(), _TIPS])
_PLACE_SIGMAS = np.array([0.008] * 12 + [0.03, 0.03, 0.018, 0.018])
_TURNED = np.array([0, 1, 2, 3, 4, 6, 7, 9, 10, 12, 13])
"""The model's wrists and ankles are hinges, so a hand or a foot only says where it points."""
_TURN_SIGMAS = np.array([0.05, 0.1, 0.06] + [0.08, 0.3] * 2 + [0.08, 0.15] * 2)
_SHOULDER_HEIGHT = 0.83
"""As a share of the torso."""
_STUCK = 0.03
"""Metres between a joint and its goal at which another start is tried."""


@dataclass(frozen=True)
class Goals:
    """For one frame or, with a first axis, for many. NaN stands for what is not known."""

    joints: Array
    """(4, 3, 3), as `model.LIMBS`."""
    turns: Array
    """(segments, 3, 3): the rotations of the links in `SEGMENTS`."""

    def __getitem__(self, frames: int | slice | Array) -> "Goals":
        return Goals(self.joints[frames], self.turns[frames])

    @classmethod
    def of(cls, frames: Array) -> "Goals":
        """Those that the links' frames meet exactly."""
        return cls(frames[..., :3, 3][..., LIMBS, :], frames[..., SEGMENTS, :3, :3])


def lengths_of(joints: Array) -> Array:
    """From many frames of `Goals.joints`. What is never seen is in proportion to the rest."""
    bones, tops = np.linalg.norm(np.diff(joints, axis=2), axis=3), joints[:, :, 0]
    shoulders, hips = tops[:, :2], tops[:, 2:]
    spans = {
        "torso": np.linalg.norm((shoulders - hips).mean(1), axis=1) / _SHOULDER_HEIGHT,
        "half_shoulders": np.linalg.norm(np.diff(shoulders, axis=1), axis=2) / 2,
        "half_hips": np.linalg.norm(np.diff(hips, axis=1), axis=2) / 2,
        "upper_arm": bones[:, :2, 0],
        "forearm": bones[:, :2, 1],
        "thigh": bones[:, 2:, 0],
        "shank": bones[:, 2:, 1],
    }
    lengths = np.full(len(LENGTHS), np.nan)
    for name, span in spans.items():
        if len(known := span[np.isfinite(span)]):  # bending only shortens the torso, and shrugging the shoulders
            is_chord = name in ("torso", "half_shoulders")
            middle = known[(known >= np.percentile(known, 20)) & (known <= np.percentile(known, 80))]
            lengths[LENGTHS.index(name)] = np.percentile(known, 75) if is_chord else np.mean([*middle] or known)
    shares = lengths / lengths_for(1.0)
    if np.isnan(shares).all():
        raise InputError("No limb is seen from end to end.")
    usual = lengths_for(float(np.nanmedian(shares)))
    for name, length, expected in zip(LENGTHS, lengths, usual, strict=True):
        if length < 0.2 * expected or length > 3 * expected:
            raise InputError(f"Its {name} is {length:.3f} m long, where about {expected:.3f} m is a person's.")
    return np.where(np.isnan(lengths), usual, lengths)


class GoalFitter:
    """Starts each frame from the last, and anew if that leaves a joint far from its goal."""

    def __init__(self, lengths: Array) -> None:
        self._pose, self._offsets, self._started = Pose(lengths=lengths), OFFSET_BASIS @ lengths, False

    def step(self, goals: Goals) -> tuple[Pose, Array]:
        """The pose, and how far each of the (4, 3) limb joints is from its goal. What has no goal stays as it was."""
        tips = goals.joints[:, 2] + (goals.turns[5::3] @ self._offsets[_TIPS, :, None])[..., 0]
        places, turns = np.concatenate([goals.joints.reshape(12, 3), tips]), goals.turns[_TURNED]
        placed, turned = np.isfinite(places).all(1), np.isfinite(turns).all((1, 2))
        targets = _PLACED[placed], places[placed], _PLACE_SIGMAS[placed]
        rotations = SEGMENTS[_TURNED[turned]], turns[turned], _TURN_SIGMAS[turned]

        def fitted(pose: Pose, rounds: int) -> tuple[Pose, Array]:
            for _ in range(rounds):
                _fit(pose.root, pose.angles, self._offsets, *targets, *rotations, 3)
            miss = forward(pose.root, pose.angles, self._offsets)[LIMBS, :3, 3] - goals.joints
            return pose, np.sqrt((miss * miss).sum(2))

        pose, misses = fitted(self._pose.moved(np.eye(4)), 1)
        if not self._started or (misses > _STUCK).any():
            other, its_misses = fitted(self._guess(goals), 3)
            if not self._started or np.nansum(its_misses) < np.nansum(misses) - _STUCK:
                pose, misses = other, its_misses
        self._pose, self._started = pose, True
        return pose, misses

    def _guess(self, goals: Goals) -> Pose:
        pose = Pose(self._pose.root.copy(), lengths=self._pose.lengths)
        for segment in (1, 0):
            if np.isfinite(goals.turns[segment]).all():
                pose.root = rigid(goals.turns[segment], pose.root[:3, 3])
        shifts = (goals.joints - pose.frames()[LIMBS, :3, 3]).swapaxes(0, 1)[:, ::-1].reshape(12, 3)
        if len(known := shifts[np.isfinite(shifts).all(1)]):
            pose.root[:3, 3] += known[:2].mean(0)  # by the hips, if they are known
        frames = pose.frames()
        for limb, (ball, middle, end) in enumerate(goals.joints):
            if np.isfinite([ball, middle, end]).all():
                shift = frames[LIMBS[limb, 0], :3, 3] - ball
                reach(frames, limb, triple(middle + shift), triple(end + shift), pose.angles)
        return pose


def fit_motion(goals: Goals, rate: float) -> Motion:
    lengths = lengths_of(goals.joints)
    fitter = GoalFitter(lengths)
    return Motion.of(rate, [fitter.step(goals[i])[0] for i in range(len(goals.joints))])


@kernel
def _fit(root, angles, offsets, links, targets, sigmas, turned, turns, turn_sigmas, iterations):
    start = angles.copy()
    for _ in range(iterations):
        frames, systems = forward(root, angles, offsets), empty_systems()
        add_targets(systems, frames, links, targets, sigmas)
        for t in range(len(turned)):
            f, g, w = frames[turned[t]], turns[t], 1 / turn_sigmas[t] ** 2
            for i in range(3):
                j, k, r = (i + 1) % 3, (i + 2) % 3, 0.0
                for c in range(3):
                    r += (g[j, c] * f[k, c] - g[k, c] * f[j, c]) / 2
                systems[turned[t], i, i] += w
                systems[turned[t], i, 6] += w * r
        descend(systems, frames, root, angles, start, 2.0)
