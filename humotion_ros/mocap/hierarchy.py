"""Another program's skeleton and its motion, as a BVH or ASF/AMC file gives them."""

from dataclasses import dataclass, field, replace

import numpy as np

from humotion_ros.geometry import Array

MAX_JOINTS = 2000


@dataclass(frozen=True)
class Bone:
    name: str
    parent: int
    """An earlier bone's index, or -1."""
    offset: Array
    """Where it starts, from where its parent starts, at rest."""
    shifts: tuple[tuple[int, int], ...] = ()
    """The axis and the column of each channel that is added to the offset."""
    turns: tuple[tuple[int, int], ...] = ()
    """The axis and the column of each channel of degrees. The rotations are multiplied from left to right."""
    axes: Array = field(default_factory=lambda: np.eye(3))
    """The axes that `turns` are about, as columns."""


@dataclass(frozen=True)
class Hierarchy:
    bones: list[Bone]
    values: Array
    """(frames, channels)"""
    rate: float
    """0 if the file states none."""
    metres: float = 1.0
    """The unit of length, if the file states one."""

    def at_rest(self) -> "Hierarchy":
        return replace(self, values=np.zeros((1, self.values.shape[1])))

    def thinned(self, frames: int) -> "Hierarchy":
        return replace(self, values=self.values[:: -(-len(self.values) // frames)])

    def lineage(self, index: int) -> list[int]:
        """A bone, its parent, and so on up."""
        line = []
        while index >= 0:
            line.append(index)
            index = self.bones[index].parent
        return line

    def placed(self, wanted: list[int]) -> tuple[Array, Array]:
        """Where the bones start, (frames, bones, 3), and how they have turned from rest, (frames, bones, 3, 3)."""
        count, needed = len(self.values), set()
        for index in wanted:
            needed.update(self.lineage(index))
        starts, turns = {-1: np.zeros((count, 3))}, {-1: np.tile(np.eye(3), (count, 1, 1))}
        for index in sorted(needed):
            bone = self.bones[index]
            offset = np.tile(bone.offset, (count, 1))
            for axis, column in bone.shifts:
                offset[:, axis] += self.values[:, column]
            starts[index] = starts[bone.parent] + np.einsum("tij,tj->ti", turns[bone.parent], offset)
            turn = turns[bone.parent] @ bone.axes
            for axis, column in bone.turns:
                turn_about(turn, axis, self.values[:, column])
            turns[index] = turn @ bone.axes.T
        return np.stack([starts[i] for i in wanted], 1), np.stack([turns[i] for i in wanted], 1)


def turn_about(rotations: Array, axis: int, degrees: Array) -> None:
    """Turn each of the (n, 3, 3) frames about its own axis, in place."""
    j, k, radians = (axis + 1) % 3, (axis + 2) % 3, np.radians(degrees)[:, None]
    c, s, first, second = np.cos(radians), np.sin(radians), rotations[..., j], rotations[..., k]
    rotations[..., j], rotations[..., k] = c * first + s * second, c * second - s * first
