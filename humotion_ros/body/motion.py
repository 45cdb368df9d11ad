"""One person's poses over time."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from humotion_ros.body.kinematics import Pose
from humotion_ros.body.model import POINT_LINKS
from humotion_ros.geometry import Array


@dataclass(frozen=True)
class Motion:
    """Evenly spaced poses, in a frame with z up."""

    rate: float
    roots: Array
    """(frames, 4, 4)"""
    angles: Array
    lengths: Array

    @classmethod
    def of(cls, rate: float, poses: Sequence[Pose]) -> "Motion":
        roots, angles = np.array([pose.root for pose in poses]), np.array([pose.angles for pose in poses])
        return cls(rate, roots, angles, np.median([pose.lengths for pose in poses], axis=0))

    def __len__(self) -> int:
        return len(self.roots)

    def pose(self, index: int) -> Pose:
        return Pose(self.roots[index].copy(), self.angles[index].copy(), self.lengths)

    def frames(self) -> Array:
        """(frames, links, 4, 4)"""
        return np.array([self.pose(index).frames() for index in range(len(self))])

    def points(self) -> Array:
        """(frames, points, 3), in the order of `model.POINTS`."""
        return self.frames()[:, POINT_LINKS, :3, 3]
