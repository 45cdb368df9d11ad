"""Settings of the gesture recogniser."""

from dataclasses import dataclass


@dataclass(frozen=True)
class GestureSettings:
    pass
