"""A walker's skeleton from the silhouettes of one uncalibrated camera."""

import math
from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from humotion_ros.body.model import POINTS
from humotion_ros.data import Skeleton, Skeletons
from humotion_ros.findings import WEARER, Findings, Moment
from humotion_ros.formats.models import Model
from humotion_ros.gait.cycles import PHASES
from humotion_ros.gait.history import History
from humotion_ros.gait.kinematic import pose_of, standing
from humotion_ros.gait.model import GaitModel
from humotion_ros.gait.outline import LEAST_HEIGHT, Outline, find_outline
from humotion_ros.gait.particles import GaitSearch, ParticleInference
from humotion_ros.gait.placement import Placer
from humotion_ros.gait.torus import SETTLING_SECONDS, TorusFilter
from humotion_ros.geometry import Array
from humotion_ros.settings import Settings
from humotion_ros.timing import seconds_between

UNSURE, EITHER_SIDE, SURE = 0.1, 0.5, 0.85
"""Confidences: not walking; walking, but left and right may be exchanged; and walking."""
_LOST_SECONDS, _LEAST_AGE = 0.5, 0.26
_WALKING_SECONDS, _STANCE_SECONDS, _BLEND_SECONDS = 0.2, 0.04, 0.15
_START, _STOP = 1.0, -1.0
"""The log of the odds of walking at which it is taken to start, and to stop."""
_CENTRAL = np.array([point[1] != "_" for point in POINTS])
_FEET = [POINTS.index(f"{side}_{name}") for side in "lr" for name in ("ankle", "toe")]
_SOLES = np.array([0.044, 0.018] * 2)
"""How far below each of those the sole is, in statures."""


class GaitTracker:
    """It follows one person: the largest region, and then the same one for as long as it stays."""

    def __init__(self, model: Model | None = None, settings: Settings | None = None) -> None:
        self._model, self._settings = GaitModel.of(model), settings or Settings()
        self.walker: Walker | None = None
        self.status = "Nobody is in view."
        self._stamp = 0
        self._found: GaitSearch | None = None

    def first_pass(self, moments: Iterable[Moment]) -> None:
        """Let algorithm 2 or 4 learn from a whole recording, as in the paper, before it is tracked again."""
        self._found = GaitSearch(self._settings.gait_inference, math.inf)
        for moment in moments:
            self.step(moment)
        self.walker = None
        self._found.settle()

    def step(self, moment: Moment) -> Findings:
        if not -0.1 <= (moment.stamp - self._stamp) * 1e-9 <= _LOST_SECONDS:
            self.walker = None
        mask = outline = None
        if moment.silhouette is not None:
            mask = np.ascontiguousarray(moment.silhouette[:, :: -1 if self._settings.mirrored else 1] > 0)
            outline = find_outline(mask.view(np.uint8) * np.uint8(255), self.walker and self.walker.outline)
        if mask is None or outline is None:
            self.status = f"Nobody is in view who is at least {LEAST_HEIGHT} pixels tall."
            return Findings(Skeletons(moment.view, []))
        if not (self.walker and outline.overlaps(self.walker.outline)):
            search = self._found or GaitSearch(self._settings.gait_inference)
            self.walker, self._stamp = Walker(self._model, self._settings, outline, search), moment.stamp
        skeleton = self.walker.step(outline, mask.shape, seconds_between(self._stamp, moment.stamp))
        state = (
            "cut off by the image's edge" if outline.cut_off else "walking" if self.walker.walking else "not walking"
        )
        self._stamp, self.status = moment.stamp, f"Someone is in view, and is {state}."
        return Findings(Skeletons(moment.view, [skeleton]))


class Walker:
    """Whoever is not plainly walking is shown standing, with a low confidence."""

    def __init__(self, model: GaitModel, settings: Settings, outline: Outline, search: GaitSearch) -> None:
        self.outline, self.walking, self.cadence = outline, False, 1.0
        self.filter, self._search = TorusFilter(), search
        self._model, self._settings, self._history, self._placer = model, settings, History(), Placer(settings)
        self._standing = standing(model.networks.usual_at(PHASES))
        self._stance, self._departure = self._standing, np.zeros(len(self._standing))
        self._odds = self._share = self._belief = 0.0
        self._particles: ParticleInference | None = None

    def step(self, outline: Outline, size: tuple[int, ...], seconds: float) -> Skeleton:
        networks, code = self._model.networks, self._model.components(outline.image)
        if outline.cut_off or self.outline.cut_off:
            self._history, self.filter = History(), TorusFilter(self.filter.view)
        inputs = self._history.step(code, outline.place, seconds)
        reading, self.outline = networks.read(inputs), outline
        self._placer.step(outline, reading.geometry, size, seconds)
        gain = 1 - np.exp(-seconds / min(_WALKING_SECONDS, self._history.age / 2 + 1e-6))
        self._odds += gain * (np.clip(reading.walking, -4, 4) - self._odds)
        self.cadence += gain * (reading.cadence - self.cadence)
        self.walking = self._history.age >= _LEAST_AGE and self._odds > (_STOP if self.walking else _START)
        if not outline.cut_off:
            self.filter.step(reading.likelihood, self.cadence, seconds)
        self._belief += gain * (self.filter.belief - self._belief)
        if not self.walking:
            self._particles = None
        elif self._settings.gait_inference == "auto":
            departure = networks.departure(inputs, self.filter.phase, self.filter.view)
            self._departure += (departure - self._departure) * (1 - np.exp(-seconds / _STANCE_SECONDS))
            self._stance = networks.usual_at(self.filter.phase) + self._departure
        else:
            if not self._particles or self._history.age < SETTLING_SECONDS:
                start = self.filter.phase - self.cadence * seconds, self.cadence, self.filter.view
                self._particles = ParticleInference(self._model, self._search, *start)
            self._stance = self._particles.step(code, seconds)
        self._share = float(np.clip(self._share + (2 * self.walking - 1) * seconds / _BLEND_SECONDS, 0, 1))
        return self._skeleton()

    def _skeleton(self) -> Skeleton:
        heading = 2 * np.pi * (self._particles or self.filter).view + self._placer.bearing
        pose = pose_of(self._standing + self._share * (self._stance - self._standing), self._placer.lengths, heading)
        body = Skeleton.of(self._settings.body_id or WEARER, pose, self._confidences(), self.walking)
        pose.root[:3, 3] = self._placer.position
        pose.root[2, 3] = (_SOLES * self._settings.height - body.positions[_FEET, 2]).max()
        # Travel along the line of sight rests on the field of view, which is a guess unless it was set.
        body.seen[0] &= abs(np.sin(heading)) > 0.8 or self._settings.field_of_view != Settings.field_of_view
        return replace(body, positions=body.positions + pose.root[:3, 3], velocity=self._placer.velocity)

    def _confidences(self) -> Array | float:
        if not self.walking or self._share < 1:
            return UNSURE
        return np.where(_CENTRAL | (self._belief > 0.95 and not self._particles), SURE, EITHER_SIDE)
