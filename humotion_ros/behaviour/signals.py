"""Filters over time that work at any frame rate."""

import math


class Steady:
    """A label that changes only once something else has been seen for a while."""

    def __init__(self, seconds: float) -> None:
        self.label, self._seconds = "", seconds
        self._rival, self._rival_since, self._confirmed = "", math.inf, -math.inf

    def step(self, seen: str, now: float) -> str:
        if seen != self._rival:
            self._rival, self._rival_since = seen, now
        if seen == self.label or (seen and now - self._rival_since >= self._seconds):
            self.label, self._confirmed = seen, now
        elif now - self._confirmed > 2 * self._seconds:
            self.label = ""
        return self.label


class Swings:
    """Counts how often a value has turned round, each time by more than `least`."""

    def __init__(self, least: float, longest: float) -> None:
        """A swing that takes more than `longest` seconds ends the run."""
        self._least, self._longest = least, longest
        self.reset()

    def reset(self) -> None:
        self._low, self._high, self.direction, self._count, self._turned = math.inf, -math.inf, 0, 0, -math.inf

    def step(self, value: float, now: float) -> int:
        if now - self._turned > self._longest:
            self.reset()
            self._turned = now
        self._low, self._high = min(self._low, value), max(self._high, value)
        rose, sank = value - self._low > self._least, self._high - value > self._least
        if (rose and self.direction <= 0) or (sank and self.direction >= 0):
            self.direction = 1 if rose and self.direction <= 0 else -1
            self._low = self._high = value
            self._count, self._turned = self._count + 1, now
        return self._count
