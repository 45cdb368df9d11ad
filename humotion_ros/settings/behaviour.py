"""Settings of postures, basic activities and events."""

from dataclasses import dataclass


@dataclass(frozen=True)
class BehaviourSettings:
    pass
