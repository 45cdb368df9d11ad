"""Set, on held-out takes, how much each vote counts, how novel is too novel, and how matched poses err."""

from collections.abc import Mapping, Sequence

import numpy as np
from tqdm import tqdm

from humotion_ros.formats.models import Model
from humotion_ros.geometry import Array
from humotion_ros.motion import pulling
from humotion_ros.motion.auto import experts_of
from humotion_ros.motion.evidence import Evidence, softmax
from humotion_ros.motion.runs import EASING, Run

_USUAL_BLEND = np.array([0.5, 2.0, 2.0, 1.0])
_USUAL_NOVELTY = np.log([0.01, 0.04])
"""The median and the limit, where nothing can be held out."""
_FALSE_ALARMS = 0.015
_MOST_TICKS = 30_000
_CHAIN = 3
"""Held-out takes are played this many in a row, so that both a fresh start and a change of activity are tried."""


def calibrate(
    models: Mapping[int, Model], runs: Sequence[Run], links: Sequence[int], rng: np.random.Generator
) -> dict[str, Array]:
    """`models` lack the fold that they are filed under. `links` is empty if no pose is learned."""
    held_out = [runs[i] for i in rng.permutation(len(runs)) if runs[i].fold in models]
    votes, novelties, truths, weights = [], [], list[int](), list[float]()
    misses = [np.zeros((0, pulling.width(len(links))))]
    for fold, model in tqdm(models.items(), "Calibrating", leave=False, unit=" folds", disable=None):
        experts, tried = experts_of(model), [run for run in held_out if run.fold == fold]
        targets = model.arrays["targets"] if links else np.zeros((0, 0))
        posed, most = targets.any(1), max(_MOST_TICKS // len(held_out), 150)
        for turn, whole in enumerate(tried):
            run = whole.cut(0, most)
            if turn % _CHAIN == 0:
                evidence = Evidence(experts)
            else:
                for reading in tried[turn - 1].cut(0, most).leading_into(run.readings)[-EASING:]:
                    evidence.tick(reading)
            for tick, reading in enumerate(run.readings):
                evidence.tick(reading)
                votes.append(evidence.votes.copy())
                novelties.append(evidence.novelty)
                if run.poses and posed.any() and tick % 3 == 0:
                    best, chances = evidence.matches(posed)
                    misses.append(run.cut(tick, tick + 1).targets(links) - chances @ targets[best] / chances.sum())
            truths += [run.label] * len(run)
            # The end of what is tried stands for the rest of a long take.
            weights += np.r_[
                np.ones(len(run) // 2), np.full(len(run) - len(run) // 2, 2 * len(whole) / len(run) - 1)
            ].tolist()
    settled = {"blend": _USUAL_BLEND, "novelty": _USUAL_NOVELTY}
    if votes:
        settled["blend"] = _blend(np.array(votes), np.array(truths), np.array(weights))
        settled["novelty"] = np.quantile(novelties, [0.5, 1 - _FALSE_ALARMS])
    if links:
        settled["spread"] = pulling.spread_of(np.vstack(misses), links)
    return settled


def _blend(votes: Array, truths: Array, weights: Array) -> Array:
    """The weights that make the truth likeliest. A few hopeless moments cannot sway them, nor can a few takes."""
    from scipy.optimize import minimize

    rows, weights, stiffness = np.arange(len(votes)), weights / weights.sum(), 3 / len(votes)

    def loss(blend: Array) -> tuple[float, Array]:
        chances = softmax(blend @ votes)
        right, away = chances[rows, truths], (blend - _USUAL_BLEND) / _USUAL_BLEND
        slopes = votes[rows, :, truths] - np.einsum("tvl,tl->tv", votes, chances)
        value = stiffness * away @ away - weights @ np.log(right + 0.01)
        return value, 2 * stiffness * away / _USUAL_BLEND - (weights * right / (right + 0.01)) @ slopes

    return np.asarray(minimize(loss, _USUAL_BLEND, jac=True, bounds=[(0, 30)] * len(_USUAL_BLEND)).x)
