"""How each sensor sits on its limb, and where its heading has its zero.

    segment = Rz(heading) orientation mounting

While the wearer stands, every link is upright, which leaves one unknown for each sensor: the direction in its own
world in which the wearer faces. A second pose shows it for each limb that it tilts, since the tilt's direction is
known even if its size is not. Walking shows it for the legs, which swing about the wearer's left. Failing those,
it follows from the way that the sensor is said to be mounted.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from humotion_ros.body.motion import nearest_rotations
from humotion_ros.errors import InputError
from humotion_ros.geometry import Array, about
from humotion_ros.imu.observation import ImuObservation
from humotion_ros.imu.parts import PARTS, usual_facing
from humotion_ros.imu.sensors import DIRECTIONS, Sensor

_ARMS = [part for part in PARTS if part.endswith(("arm", "hand"))]
_TILTS = {
    "lean": dict.fromkeys(PARTS, "forward"),
    "reach": dict.fromkeys(_ARMS, "forward"),
    "t_pose": {part: "left" if part.startswith("l_") else "right" for part in _ARMS},
}
"""For each second pose, the side of each moved part that comes to face the ceiling."""
SECONDS = {"stand": 1.0, **dict.fromkeys(_TILTS, 1.0), "walk": 5.0, "heading": 1.0}
"""The steps of a calibration, and how far back each looks."""
LEAST_ERROR = 0.06
"""Radians. Nobody stands exactly as the model does."""
ASSUMED = 0.2
"""Radians by which a sensor is expected to face away from where it is said to."""
_STILL = np.radians(5)


@dataclass(frozen=True)
class Strap:
    mounting: Array
    """From the link to the sensor."""
    heading: float
    error: float
    epoch: int | None
    """The heading holds only while the stream has this `Stream.epoch`. None where all sensors share a north."""


@dataclass(frozen=True)
class _Facing:
    azimuth: float
    error: float
    source: str


def azimuth(vector: Array | Sequence[float]) -> float:
    return float(np.arctan2(vector[1], vector[0]))


def yaw(rotation: Array) -> float:
    """The turn about z that is nearest to a rotation. No single tilt, however steep, changes it."""
    return float(np.arctan2(rotation[1, 0] - rotation[0, 1], rotation[0, 0] + rotation[1, 1]))


def held(observations: Sequence[ImuObservation]) -> dict[str, Array]:
    """The mean orientation of each sensor that was there throughout."""
    parts, turns = observations[0].parts, np.array([each.orientations for each in observations])
    means, there = nearest_rotations(turns.mean(0)), _present(observations)
    wobble = np.sqrt(np.square(turns - means).sum((2, 3)).mean(0) / 2)
    if moved := [part for part, angle in zip(parts, wobble, strict=True) if angle > _STILL and part in there]:
        raise InputError(f"{', '.join(moved)} moved. Hold the pose still for a second, and try again.")
    return {part: means[index] for part, index in there.items()}


def _present(observations: Sequence[ImuObservation]) -> dict[str, int]:
    live = np.mean([each.live for each in observations], 0)
    return {part: index for index, part in enumerate(observations[0].parts) if live[index] > 0.8 and part in PARTS}


class Calibration:
    """It begins with the wearer standing straight, the feet parallel and the palms to the thighs."""

    def __init__(self, standing: Sequence[ImuObservation], sensors: Sequence[Sensor]) -> None:
        self._standing = held(standing)
        self._facings: dict[str, _Facing] = {}
        for sensor in sensors:
            if sensor.part in self._standing:
                axis, direction = (sensor.mounting or f"z {usual_facing(sensor.part)}").split()
                pointing = self._standing[sensor.part][:, "xyz".index(axis)]
                if np.hypot(*pointing[:2]) > 0.25:
                    self._offer(sensor.part, pointing, direction, ASSUMED, "assumed from the mounting")

    def refine(self, step: str, observations: Sequence[ImuObservation]) -> None:
        before = dict(self._facings)
        if step == "walk":
            self._walk(observations)
        else:
            for part, orientation in held(observations).items():
                if part in _TILTS[step] and part in self._standing:
                    up = self._standing[part] @ orientation[2]
                    if (tilt := np.hypot(*up[:2])) > 0.3:
                        self._offer(part, up, _TILTS[step][part], 0.055 / tilt, f"measured by {step}")
        if all(before.get(part) is facing for part, facing in self._facings.items()):
            raise InputError(f"No sensor moved as {step} asks, or more clearly than before. See docs/imus.md.")

    def _walk(self, observations: Sequence[ImuObservation]) -> None:
        """A leg swings forward faster than it swings back, and a foot rolls as its shank does."""
        rates, swings = np.array([each.rates for each in observations]), dict[str, Array]()
        for part, index in sorted(_present(observations).items(), key=lambda item: PARTS.index(item[0])):
            if part.endswith(("thigh", "shank", "foot")) and part in self._standing:
                level = (rates[:, index] @ self._standing[part].T)[:, :2]
                (across, along), axes = np.linalg.eigh(level.T @ level / len(level))
                swing = level @ axes[:, 1]
                shank = swings.get(f"{part[0]}_shank", 0 * swing)
                sign = np.sign(swing @ shank if part.endswith("foot") else -(swing**3).sum())
                if along > max(0.5, 3 * across) and sign:
                    swings[part] = sign * swing
                    self._offer(part, sign * axes[:, 1], "left", 0.1, "measured by walk")

    def _offer(self, part: str, pointing: Array, direction: str, error: float, source: str) -> None:
        if part not in self._facings or error < self._facings[part].error:
            self._facings[part] = _Facing(azimuth(pointing) - azimuth(DIRECTIONS[direction]), error, source)

    def straps(self, epochs: Mapping[str, int], oriented: Sequence[str], heading: str) -> tuple[dict[str, Strap], str]:
        """With a report. `oriented` are the sensors that give their own orientation; `heading` is the setting."""
        facings = dict(self._facings)
        known = {part: facing for part, facing in facings.items() if part in oriented}
        if heading == "shared":  # limbs' mountings are not trusted while a better witness is there
            known = {p: f for p, f in known.items() if f.error < ASSUMED or p == "pelvis"} or known
        north = np.angle(sum(np.exp(1j * facing.azimuth) / facing.error**2 for facing in known.values()))
        agree = len(known) >= 4 and all(np.cos(facing.azimuth - north) > np.cos(0.6) for facing in known.values())
        shared = set(oriented) & self._standing.keys() if known and {"auto": agree, "shared": True}.get(heading) else ()
        for part in shared:
            if part not in facings or facings[part].error >= ASSUMED:
                facings[part] = _Facing(float(north), 0.1, "taken from the shared north")
        straps, sources = {}, dict[str, list[str]]()
        for part, standing in self._standing.items():
            if facing := facings.get(part):
                mounting, error = (about(2, -facing.azimuth) @ standing).T, max(0.7 * facing.error, LEAST_ERROR)
                straps[part] = Strap(mounting, -facing.azimuth, error, None if part in shared else epochs[part])
            sources.setdefault(facing.source if facing else "unknown, so not in use", []).append(part)
        report = " ".join(f"Heading {source}: {', '.join(parts)}." for source, parts in sources.items())
        return straps, report
