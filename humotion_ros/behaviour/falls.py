"""A fall is a fast drop of the trunk that ends on the floor, or out of sight on the way there, and lasts."""

import math
from collections import deque

from humotion_ros.behaviour.stance import Stance
from humotion_ros.settings import Settings

FALL, ON_FLOOR, GOT_UP = "fall", "on_floor", "got_up"
_SPEED_SECONDS, _DROP_SECONDS = 0.4, 1.5
_STAY_SECONDS = 1.0
"""Someone who is up again sooner has rolled or dived."""
_LOST_SECONDS = 2.0
"""How long to wait for someone who vanished while falling."""
_LANDING_SECONDS = 2.0
"""How long after the fast drop they may take to come to rest."""


class FallWatch:
    """One person's events."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._heights: deque[tuple[float, float]] = deque()
        self._latest: Stance | None = None
        self._dropped = self._down_since = self._up_since = math.nan
        """When the trunk last sank fast, and since when they have been down, or up. NaN fails every comparison."""
        self._drop = 0.0
        self._reported: set[str] = set()

    @property
    def concerned(self) -> bool:
        """Whether they are down, or on their way."""
        return bool(self._reported) or not math.isnan(self._dropped) or not math.isnan(self._down_since)

    def forget_heights(self) -> None:
        self._heights.clear()

    def seen(self, stance: Stance, posture: str) -> list[str]:
        now, self._latest = stance.seconds, stance
        self._watch_speed(stance)
        hurt = FALL in self._reported or not math.isnan(self._dropped)
        if math.isnan(stance.floor):  # then only the drop tells the floor from a bed
            down = hurt and (posture == "lying" or (posture == "sitting" and stance.rise < 0.07))
            up = posture in ("standing", "sitting") and not down
        else:
            down = stance.hip_height < 0.19 and (stance.neck_height < 0.24 or (hurt and posture != "crouching"))
            up = stance.hip_height > 0.27 and stance.neck_height > 0.45
        self._up_since = _since(self._up_since, now) if up else math.nan
        if down:
            self._down_since = _since(self._down_since, now)
        elif now - self._up_since > 0.15 and not self._reported:
            self._down_since = math.nan
        elif not hurt and not self._reported and stance.neck_height > 0.3:  # they have sat up
            self._down_since = math.nan

        events = []
        if down and now - self._down_since >= _STAY_SECONDS and not math.isnan(self._dropped):
            events, self._dropped = [FALL], math.nan
        elif not down and now - self._dropped > _LANDING_SECONDS:
            self._dropped = math.nan
        if down and now - self._down_since >= self._settings.floor_seconds:
            events.append(ON_FLOOR)
        if self._reported and now - self._up_since >= _STAY_SECONDS:
            self._reported, self._down_since = set(), math.nan
            return [GOT_UP]
        return self._once(events)

    def missing(self, now: float) -> list[str]:
        """While there is no skeleton, or none to be sure of."""
        last = self._latest
        if last is None or math.isnan(self._dropped) or now - last.seconds < _LOST_SECONDS:
            return []
        # Lower than anyone sits on furniture, or tipping over.
        low = self._drop > 0.33 or (last.hip_height + last.neck_height) / 2 < 0.33 or last.upright < 0.6
        fell = not math.isnan(self._down_since) or (last.seconds - self._dropped < 0.5 and low)
        self._dropped = math.nan
        return self._once([FALL] * fell)

    def _once(self, events: list[str]) -> list[str]:
        events = [event for event in events if event not in self._reported]
        self._reported.update(events)
        return events

    def _watch_speed(self, stance: Stance) -> None:
        now, heights = stance.seconds, self._heights
        heights.append((now, stance.trunk_z))
        while now - heights[0][0] > _DROP_SECONDS:
            heights.popleft()
        if heights[0][1] - stance.trunk_z < 0.1 and heights[len(heights) // 2][1] - stance.trunk_z < 0.1:
            return
        drop = (max(z for _, z in heights) - stance.trunk_z) / stance.stature
        # A body of any size falls through its own height at a speed that goes with the root of that height.
        least = self._settings.fall_speed * math.sqrt(stance.stature / 1.72)
        span = _SPEED_SECONDS * math.sqrt(stance.stature / 1.72)
        if drop > 0.2 and any(z - stance.trunk_z > least * max(now - then, span) for then, z in heights):
            self._dropped, self._drop = now, drop


def _since(start: float, now: float) -> float:
    return now if math.isnan(start) else start
