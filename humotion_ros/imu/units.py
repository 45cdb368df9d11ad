"""Tell from a stream's own values whether its driver keeps to REP 145, and put it right if not."""

import math

from humotion_ros.imu.observation import GRAVITY
from humotion_ros.imu.samples import Vector
from humotion_ros.imu.sensors import ACCELERATION_UNITS, RATE_UNITS

_MEMORY = 10.0
"""Seconds over which accelerations are averaged."""
_FASTEST = 40.0
"""Radians a second. Worn gyroscopes saturate at 35."""


class Accelerations:
    """A body stays on the ground, so its mean upward specific force is gravity, in whatever unit."""

    def __init__(self, unit: str) -> None:
        self._given = unit
        self.note = ""
        self._seconds, self._count, self._size, self._upward = 0.0, 0, 0.0, 0.0

    def step(self, values: Vector, up: Vector | None, seconds: float) -> Vector:
        """`up` is from the sensor's own orientation, if it has one."""
        x, y, z = values
        size = math.hypot(x, y, z)
        self._seconds, self._count = self._seconds + seconds, self._count + 1
        if self._seconds > 1:  # a knock or a glitch says nothing of the unit
            size = min(size, 10 * self._size + GRAVITY)
        gain = max(1 / self._count, min(seconds / _MEMORY, 0.05))
        upward = min(max(x * up[0] + y * up[1] + z * up[2], -size), size) if up else size
        self._size += gain * (size - self._size)
        self._upward += gain * (upward - self._upward)

        settled = self._seconds > 0.6  # no jump lasts longer
        unit = self._given
        if unit == "auto":
            in_g = 0.5 < abs(self._upward) < 3.2 and self._size < 4 if settled else 0.85 < self._upward < 1.15
            unit = "g" if in_g else "mg" if 400 < self._size < 4000 else "m/s2"
        scale = ACCELERATION_UNITS[unit]
        self.note = f"gives acceleration in {unit}, which is converted" if scale != 1 and unit != self._given else ""
        upward, size = self._upward * scale, self._size * scale
        if up and abs(upward) < 0.5 and size < (6 if settled else 0.5):
            self.note = "gives acceleration without gravity, which is added"
            return x * scale + GRAVITY * up[0], y * scale + GRAVITY * up[1], z * scale + GRAVITY * up[2]
        if self._seconds > 2 and not 0.6 * GRAVITY < upward < 4 * GRAVITY:
            self.note = (
                f"has a mean upward acceleration of {upward:.1f} m/s2, where 9.8 is due: check its acceleration_unit"
                + ", and that its quaternion is x y z w with z up, or set its orientation to vqf" * bool(up)
            )
        return values if scale == 1 else (x * scale, y * scale, z * scale)


class Rates:
    """Degrees show as rates that no gyroscope can measure, or as turning while gravity stays where it is."""

    def __init__(self, unit: str) -> None:
        self._given, self.scale = unit, RATE_UNITS.get(unit, 1.0)
        self.note = ""
        self._excess, self._streak = 0.0, 0
        self._seconds = self._claimed = self._observed = 0.0
        self._up: Vector | None = None

    def step(self, values: Vector, acceleration: Vector | None, seconds: float) -> Vector:
        if self._given == "auto" and not self.note and self._in_degrees(values, acceleration, min(seconds, 0.1)):
            self.scale, self.note = RATE_UNITS["deg/s"], "gives rates in degrees, which are converted"
        scale = self.scale
        return values if scale == 1 else (values[0] * scale, values[1] * scale, values[2] * scale)

    def _in_degrees(self, values: Vector, acceleration: Vector | None, seconds: float) -> bool:
        speed = math.hypot(*values)
        if speed > _FASTEST:
            self._excess, self._streak = self._excess + (speed - _FASTEST) * seconds, self._streak + 1
        else:
            self._excess, self._streak = 0.0, 0
        if self._streak >= 3 and self._excess > 1.5:
            return True
        if not acceleration or self._seconds > _MEMORY or not (size := math.hypot(*acceleration)):
            return False
        up = acceleration[0] / size, acceleration[1] / size, acceleration[2] / size
        spin = values[0] * up[0] + values[1] * up[1] + values[2] * up[2]
        self._claimed += math.sqrt(max(speed * speed - spin * spin, 0.0)) * seconds * (speed < _FASTEST)
        self._observed += math.dist(up, self._up or up)
        self._seconds, self._up = self._seconds + seconds, up
        return self._seconds > 1 and self._claimed > 1 and 0 < 15 * self._observed < self._claimed
