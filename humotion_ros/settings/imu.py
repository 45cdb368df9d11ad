"""Settings of body-worn IMUs."""

from dataclasses import dataclass


@dataclass(frozen=True)
class ImuSettings:
    pass
