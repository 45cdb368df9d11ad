"""The CMU database's ASF/AMC trials as poses of the rig."""

from pathlib import Path

import numpy as np
from scipy.spatial.transform import Rotation

from humotion_ros.errors import InputError
from humotion_ros.geometry import Array
from training import rig

NAMES = (
    *["root", "lowerback", "thorax", "upperneck", "head"],
    *(side + name for side in "lr" for name in ["clavicle", "humerus", "radius", "hand", "femur", "tibia", "foot"]),
)
FROM_Y_UP = np.array([[0, 0, 1.0], [1, 0, 0], [0, 1, 0]])


def read_folder(folder: Path) -> list[Array]:
    """Each trial's (frames, 19, 3, 3) local rotations. A subject's folder holds its one ASF file."""
    trials = [_trial(asf, amc) for asf in sorted(folder.rglob("*.asf")) for amc in sorted(asf.parent.glob("*.amc"))]
    if not trials:
        raise InputError(f"{folder} holds no .amc file beside an .asf file. Give --motions the unpacked CMU trials.")
    return trials


def _trial(asf: Path, amc: Path) -> Array:
    bone_text, hierarchy = asf.read_text().split(":bonedata")[1].split(":hierarchy")
    bones = {"root": {"axis": ["0"] * 3, "dof": ["rx", "ry", "rz"], "direction": ["0"] * 3, "length": ["0"]}}
    for block in bone_text.split("begin")[1:]:
        fields = {words[0]: words[1:] for words in map(str.split, block.splitlines()) if words}
        bones[fields["name"][0]] = fields
    values: dict[str, list[list[str]]] = {}
    for words in map(str.split, amc.read_text().splitlines()):
        if words and words[0] in bones:
            values.setdefault(words[0], []).append(words[1:][-3:])

    def turn(name: str) -> Rotation:
        angles = np.zeros((len(values["root"]), 3))
        if name in values:
            angles[:, ["xyz".index(dof[1]) for dof in bones[name]["dof"]]] = np.array(values[name], float)
        axis = Rotation.from_euler("xyz", np.array(bones[name]["axis"][:3], float), degrees=True)
        return axis * Rotation.from_euler("xyz", angles, degrees=True) * axis.inv()

    turns, starts = {"root": turn("root")}, {"root": np.zeros(3)}
    for parent, *children in (line.split() for line in hierarchy.splitlines() if line.strip()):
        for child in children:
            turns[child] = turns[parent] * turn(child)
            along = np.array(bones[parent]["direction"], float) * float(bones[parent]["length"][0])
            starts[child] = starts[parent] + along
    moved = FROM_Y_UP @ np.stack([turns[name].as_matrix() for name in NAMES], 1) @ FROM_Y_UP.T
    local = rig.to_local(moved @ rig.rest_turns(np.array([starts[name] for name in NAMES]) @ FROM_Y_UP.T))
    for bone in (rig.NECK, rig.HEAD, *rig.HAND):  # these carry a large constant error of marker placement
        local[:, bone] = local[:, bone] @ Rotation.from_matrix(local[:, bone]).mean().inv().as_matrix()
    return local.astype(np.float32)
