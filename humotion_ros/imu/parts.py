"""The 17 places where an IMU can be worn, and what other people call them."""

import re

import numpy as np

from humotion_ros.body.model import LINK
from humotion_ros.geometry import Array

_MIDDLE = {"pelvis": "body", "torso": "chest", "head": "neck"}
_SIDE = {
    "shoulder": "clavicle",
    "upper_arm": "shoulder",
    "forearm": "elbow",
    "hand": "wrist",
    "thigh": "hip",
    "shank": "knee",
    "foot": "ankle",
}
PART_LINK = {
    **{part: LINK[link] for part, link in _MIDDLE.items()},
    **{f"{side}_{part}": LINK[f"{side}_{link}"] for side in "lr" for part, link in _SIDE.items()},
}
"""The link that each part's sensor turns with. Parents come before their children."""
PARTS = tuple(PART_LINK)
THESIS_PARTS = tuple(f"{side}_{part}" for side in "lr" for part in ("upper_arm", "forearm", "shank"))

_OTHER_NAMES = {
    "upper_arm": "upperarm uparm humerus",
    "forearm": "forearm lowerarm lowarm wrist radius ulna",
    "thigh": "thigh upperleg upleg femur",
    "shank": "shank lowerleg lowleg tibia shin calf ankle",
    "foot": "foot calcn shoe",
    "hand": "hand",
    "shoulder": "shoulder scapula clavicle",
    "pelvis": "pelvis hips hip sacrum waist lumbar lowerback",
    "torso": "torso chest sternum trunk thorax upperback",
    "head": "head",
}
_SIDES = {"l": "l", "left": "l", "r": "r", "right": "r"}


def part_in(name: str) -> str:
    """The part that a topic, file or column is named after, as in LeftUpperArm or femur_r_imu. Empty if unclear."""
    words = [word.lower() for word in re.findall(r"[A-Z]?[a-z]+\d*|[A-Z]+\d*(?![a-z])|\d+", name)]
    sides = {_SIDES[word] for word in words if word in _SIDES}
    terms = {*words, *map("".join, zip(words, words[1:], strict=False))}  # noqa: RUF007
    found = [part for part, names in _OTHER_NAMES.items() if terms & set(names.split())]
    if len(found) != 1 or len(sides) != (found[0] in _SIDE):
        return ""
    return "_".join([*sides, *found])


def usual_topic(part: str) -> str:
    return f"/imu/{part}/data"


def usual_mounting(part: str) -> Array:
    """From the sensor to its link. z points out of the skin and x up; on a foot z is up and x forward.

    The pelvis's and the shoulders' sensors are on the back, the torso's and the head's in front, and the others
    on the outer side of the limb.
    """
    if part.endswith("foot"):
        return np.eye(3)
    sideways = (0, 1 if part.startswith("l_") else -1, 0)
    out = (-1, 0, 0) if part.endswith(("pelvis", "shoulder")) else (1, 0, 0) if part in _MIDDLE else sideways
    return np.column_stack([(0.0, 0.0, 1.0), np.cross(out, (0, 0, 1)), out])
