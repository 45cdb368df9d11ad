"""One person's steady posture and basic activity, from their last moments."""

import math
from collections import deque

from humotion_ros.behaviour.signals import Steady, Swings
from humotion_ros.behaviour.stance import ANKLES, ELBOWS, HEAD, HIP, NECK, SHOULDERS, SURE, WRISTS, Stance

_WINDOW = 1.0
"""Seconds that are kept."""


class Movement:
    def __init__(self) -> None:
        self._past: deque[Stance] = deque(maxlen=1000)
        self._posture, self._activity = Steady(0.19), Steady(0.12)
        self._waves, self._steps = (Swings(0.05, 0.7), Swings(0.05, 0.7)), Swings(0.12, 1.3)
        self._raised_since = [math.inf, math.inf]
        self._stood = self._was_low = -math.inf

    def step(self, stance: Stance) -> tuple[str, str]:
        now, past = stance.seconds, self._past
        past.append(stance)
        while len(past) > 2 and now - past[1].seconds >= _WINDOW:
            past.popleft()
        posture = self._posture.step(stance.posture(self._posture.label), now)
        if posture == "standing":
            self._stood = now
        elif posture:
            self._was_low = now
        return posture, self._activity.step(self._read(stance, posture), now)

    def _read(self, stance: Stance, posture: str) -> str:
        now, last = stance.seconds, len(self._past) - 1
        oldest, middle, recent = (self._past[int(last * share)] for share in (0, 0.4, 0.65))
        hands = [self._hand(stance, side, posture) for side in (0, 1)]
        walking = self._walks(stance, middle)
        climb = (stance.hip_z - recent.hip_z) / stance.stature / max(now - recent.seconds, 0.2)
        if "waving" in hands:
            return "waving"
        if climb > 0.11 and now - self._was_low < 1.2 and stance.upright > 0.3:
            return "standing_up"
        settling = posture == "sitting" and middle.hip_z - stance.hip_z > 0.03 * stance.stature
        if climb > -0.55 and now - self._stood < 2.0 and (settling or (climb < -0.06 and _sits_back(stance, posture))):
            return "sitting_down"
        if "hand_raised" in hands:
            return "hand_raised"
        if posture != "lying" and stance.upright < 0.72 and not stance.leans_back:
            if posture == "standing" or (posture == "sitting" and stance.upright < 0.6):
                return "bending"
        elif walking and stance.upright > 0.72 and stance.posture(posture) == "standing":
            return "walking"
        return "still" if now - oldest.seconds > 0.4 and _same(stance, oldest) and _same(stance, recent) else ""

    def _hand(self, stance: Stance, side: int, posture: str) -> str:
        shoulder, wrist, now = SHOULDERS[side], WRISTS[side], stance.seconds
        lift = (stance.z[wrist] - stance.z[shoulder]) / stance.stature
        forearm = stance.steepness(wrist, ELBOWS[side])
        if not (lift > -0.06 and forearm > 0.3 and stance.sureness[wrist] >= SURE):
            self._waves[side].reset()
            self._raised_since[side] = math.inf
            return ""
        outward = stance.ahead(1j * (stance.place[wrist] - stance.place[shoulder]))
        if self._waves[side].step(outward, now) >= 4:
            return "waving"
        from_head = math.hypot(stance.z[wrist] - stance.z[HEAD], abs(stance.place[wrist] - stance.place[HEAD]))
        raised = lift > 0.08 and forearm > 0.7 and from_head > 0.13 * stance.stature and posture != "lying"
        self._raised_since[side] = min(self._raised_since[side], now) if raised else math.inf
        return "hand_raised" if now - self._raised_since[side] > 0.35 else ""

    def _walks(self, stance: Stance, then: Stance) -> bool:
        """Legs that show must step: a robot that drives without TF moves everyone else past it."""
        seconds = max(stance.seconds - then.seconds, 0.4)
        travels = stance.located and abs(stance.place[HIP] - then.place[HIP]) > 0.14 * stance.stature * seconds
        if not stance.has_legs:
            return travels and abs(stance.hip_z - then.hip_z) < 0.04 * stance.stature
        swings = self._steps.step(stance.ahead(stance.place[ANKLES[0]] - stance.place[ANKLES[1]]), stance.seconds)
        if not travels:
            return swings >= 3 and not _same(stance, then, ANKLES)
        return swings > 0 or any(abs(_stride(stance) - _stride(past)) > 0.05 * stance.stature for past in self._past)


def _sits_back(stance: Stance, posture: str) -> bool:
    """The hips go further behind the feet than they do in a squat."""
    back = stance.has_legs and stance.rise < 0.42 and stance.ahead(stance.feet - stance.place[HIP]) > 0.13
    return back and posture not in ("crouching", "lying")


def _stride(stance: Stance) -> complex:
    return stance.place[ANKLES[0]] - stance.place[ANKLES[1]]


def _same(now: Stance, then: Stance, joints: tuple[int, ...] = (HIP, NECK, *WRISTS, *ANKLES)) -> bool:
    """Whether no joint that the tracker is sure of has moved much. Hands and feet have twice the room."""
    return all(
        math.hypot(now.z[i] - then.z[i], abs(now.place[i] - then.place[i]))
        < (0.04 if i in (HIP, NECK) else 0.08) * now.stature
        for i in joints
        if min(now.sureness[i], then.sureness[i]) >= SURE
    )
