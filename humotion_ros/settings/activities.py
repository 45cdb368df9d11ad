"""Settings of the learned trackers."""

from dataclasses import dataclass


@dataclass(frozen=True)
class ActivitySettings:
    pass
