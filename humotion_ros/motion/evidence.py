"""What the matcher and the window classifiers make of one person's movement, tick by tick."""

from dataclasses import dataclass

import numpy as np

from humotion_ros.geometry import Array
from humotion_ros.motion.matching import LAG, Matcher, keys_of
from humotion_ros.motion.signals import RATE, Signal
from humotion_ros.motion.windows import HISTORY, SPANS, Pool, Units, scores_of

VOTERS = 1 + len(SPANS)
_MOST_MATCHES = 64
_NOVELTY_SECONDS = 0.25


@dataclass(frozen=True)
class Experts:
    signal: Signal
    matcher: Matcher
    units: Units
    heads: Array


def softmax(scores: Array) -> Array:
    odds = np.exp(scores - scores.max(-1, keepdims=True))
    return odds / odds.sum(-1, keepdims=True)


class Evidence:
    def __init__(self, experts: Experts) -> None:
        self._experts, self._pool, self._ticks = experts, Pool(), 0
        self._reading = self._history = np.zeros(0)
        self._belief: Array | None = None
        self.votes = np.zeros((VOTERS, experts.heads.shape[-1]))
        """The matcher's log-probability of each label, then each classifier's score."""
        self.novelty = 0.0
        """The logarithm of how far the movement has lately been from the nearest taught one."""

    def tick(self, reading: Array) -> None:
        experts = self._experts
        channels = experts.signal.channels(reading[None], (self._reading if self._ticks else reading)[None])
        self._history = np.vstack([self._history[1:], channels]) if self._ticks else channels.repeat(HISTORY, 0)
        self._reading, self._ticks = reading, self._ticks + 1
        key = keys_of(self._history[-1 - LAG :], experts.signal.weights)[-1]
        self._belief, distance = experts.matcher.step(self._belief, key)
        self.novelty += (np.log(distance) - self.novelty) * max(1 / self._ticks, 1 / (_NOVELTY_SECONDS * RATE))
        self.votes[0] = np.log(experts.matcher.by_label(self._belief) + 1e-3)
        self.votes[1:] = self._pool.step(scores_of(experts.units(self._history.T[None]), experts.heads)[0])

    def matches(self, posed: Array) -> tuple[Array, Array]:
        """The likeliest of the stored moments that are `posed`, and their probabilities."""
        belief = self._belief * posed
        best = np.flatnonzero(belief >= 0.002 * belief.max())
        if len(best) > _MOST_MATCHES:
            best = best[np.argpartition(belief[best], -_MOST_MATCHES)[-_MOST_MATCHES:]]
        return best, belief[best].astype(float)
