"""Settings of the gait tracker."""

from dataclasses import dataclass


@dataclass(frozen=True)
class GaitSettings:
    pass
