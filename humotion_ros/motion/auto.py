"""The default learned tracker: activity and anomaly from IMUs or from each skeleton, and with IMUs the pose too."""

from dataclasses import dataclass, field

import numpy as np

from humotion_ros.data import Skeleton, Skeletons
from humotion_ros.findings import WEARER, Activity, Findings, Moment
from humotion_ros.formats.models import Model
from humotion_ros.geometry import Array
from humotion_ros.imu.observation import ImuObservation
from humotion_ros.motion.evidence import Evidence, Experts, softmax
from humotion_ros.motion.matching import Library, Matcher
from humotion_ros.motion.pose_vectors import pose_of
from humotion_ros.motion.pulling import Puller
from humotion_ros.motion.signals import ImuSignal, SkeletonSignal, Ticker
from humotion_ros.motion.windows import Units
from humotion_ros.settings import Settings
from humotion_ros.timing import jumped, seconds_between

VERSION = 1


def experts_of(model: Model) -> Experts:
    arrays = model.arrays
    library = Library(arrays["keys"], arrays["labels"], arrays["starts"], int(arrays["stride"]))
    units = Units(*(arrays[f"unit_{name}"] for name in ("inputs", "gains", "biases", "usual")))
    return Experts(ImuSignal(model.imus) if model.imus else SkeletonSignal(), Matcher(library), units, arrays["heads"])


@dataclass
class _Person:
    evidence: Evidence
    stamp: int
    ticker: Ticker = field(default_factory=Ticker)
    puller: Puller | None = None


class AutoTracker:
    def __init__(self, model: Model, settings: Settings | None = None) -> None:
        self._model, self._settings, self._experts = model, settings or Settings(), experts_of(model)
        self._posed = model.arrays["targets"].any(1) if "targets" in model.arrays else np.zeros(0, bool)
        self._people: dict[str, _Person] = {}

    def step(self, moment: Moment) -> Findings:
        self._people = {id: person for id, person in self._people.items() if not jumped(person.stamp, moment.stamp)}
        signal, skeletons, imus = self._experts.signal, moment.skeletons, moment.imus
        if isinstance(signal, SkeletonSignal) and skeletons:
            up = skeletons.up
            return Findings(activities=[self._judge(b.id, moment.stamp, signal.read(b, up)) for b in skeletons.bodies])
        if not (isinstance(signal, ImuSignal) and imus and imus.live[signal.rows(imus)].any()):
            return Findings(Skeletons(moment.view, []) if self._posed.any() else None)
        id = self._settings.body_id or WEARER
        last = self._people[id].stamp if id in self._people else moment.stamp
        activity = self._judge(id, moment.stamp, signal.read(imus))
        if not self._posed.any():
            return Findings(activities=[activity])
        body = self._skeleton(id, imus, signal.rows(imus), seconds_between(last, moment.stamp))
        return Findings(Skeletons(moment.view, [body]), [activity])

    def _judge(self, id: str, stamp: int, reading: Array) -> Activity:
        if id not in self._people:
            self._people[id] = _Person(Evidence(self._experts), stamp)
        person, labels, arrays = self._people[id], self._model.labels, self._model.arrays
        person.stamp = stamp
        for tick in person.ticker.feed(stamp, reading):
            person.evidence.tick(tick)
        chances = softmax(arrays["blend"] @ person.evidence.votes)
        excess = person.evidence.novelty - arrays["novelty"][1]
        best, familiar = int(chances.argmax()), 1 / (1 + np.exp(6 * excess))
        label = labels[best] if excess <= 0 and chances[best] >= self._settings.activity_threshold else ""
        return Activity(
            id,
            label,
            dict(zip(labels, chances.tolist(), strict=True)),
            float(chances[best] * familiar),
            bool(excess > 0),
        )

    def _skeleton(self, id: str, imus: ImuObservation, rows: list[int], seconds: float) -> Skeleton:
        person, arrays = self._people[id], self._model.arrays
        person.puller = person.puller or Puller(arrays["mounts"], arrays["spread"])
        best, chances = person.evidence.matches(self._posed)
        trust = float(np.clip(np.exp(arrays["novelty"][0] - person.evidence.novelty), 0.05, 1))
        vector, heading = person.puller.step(
            arrays["targets"][best], chances / chances.sum(), imus.orientations[rows], imus.live[rows], seconds, trust
        )
        return Skeleton.of(id, pose_of(vector, arrays["lengths"], heading), 0.7)
