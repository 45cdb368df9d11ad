"""Settings of live motion capture."""

from dataclasses import dataclass


@dataclass(frozen=True)
class MocapSettings:
    pass
