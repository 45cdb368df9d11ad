"""Labelled recordings to learn from: FOLDER/<label>/<recording>, each with or without reference poses."""

import re
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from tqdm import tqdm

from humotion_ros.body.kinematics import Pose
from humotion_ros.errors import InputError
from humotion_ros.findings import Moment
from humotion_ros.formats.bags import natural_order
from humotion_ros.geometry import Array, looking_along, rigid
from humotion_ros.settings import Settings

Report = Callable[[str], object]
FEWEST_MOMENTS = 10
_NEAR = 0.1
"""Seconds within which a reference pose counts as simultaneous."""


@dataclass(frozen=True)
class Take:
    label: str
    name: str
    moments: list[Moment]
    """Never empty, and without images."""
    poses: list[Pose] | None = None
    """One for each moment, in a frame with z up. Moments that the reference does not cover are left out."""

    @property
    def person(self) -> str:
        """anna, for a take called anna_take3. Otherwise empty."""
        match = re.fullmatch(r"(.+)_take\d+", self.name, re.IGNORECASE)
        return match[1].lower() if match else ""

    @property
    def seconds(self) -> Array:
        """Each moment's time since the first."""
        return np.array([moment.stamp - self.moments[0].stamp for moment in self.moments]) * 1e-9


@dataclass(frozen=True)
class Lesson:
    """A take's files."""

    label: str
    name: str
    recording: Path
    mocap: Path | None


def warn(text: str) -> None:
    tqdm.write(f"humotion: warning: {text}", sys.stderr)


def find_lessons(folder: Path) -> list[Lesson]:
    """In the order of labels, then names. Hidden files, and notes and pictures, are passed over."""
    from humotion_ros.formats.motion_files import SUFFIXES

    if not folder.is_dir():
        raise InputError(f"{folder} is no folder. Give one that holds <label>/<recording>.")
    lessons = []
    for label in filter(Path.is_dir, _entries(folder)):
        if (label / "metadata.yaml").exists():
            raise InputError(f"{label} is a recording. Move it into a folder named for its label: <label>/<recording>.")
        entries = _entries(label)
        mocap = [entry for entry in entries if entry.is_file() and entry.suffix.lower() in SUFFIXES]
        recordings = [e for e in entries if e.is_dir() or e.suffix.lower() in (".mcap", ".db3", ".bag", ".csv")]
        for recording in recordings:
            name = recording.name if recording.is_dir() else recording.stem
            beside = [file for file in mocap if file.stem.lower() == name.lower()]
            if len(beside) > 1:
                raise InputError(f"{recording} has {len(beside)} mocap files beside it. Keep the one that you want.")
            lessons.append(Lesson(label.name, name, recording, beside[0] if beside else None))
    if not lessons:
        raise InputError(f"{folder} holds no recording. Lay it out as <label>/<recording>, as humotion record does.")
    return lessons


def read_lessons(
    folder: Path, sensors: Sequence[str], settings: Settings | None = None, *, poses: bool = True
) -> list[Take]:
    """`sensors` are from `formats.models.SENSORS`.

    Reference poses come from the mocap file of the same stem, or else from tracking the recording's depth images.
    """
    takes = []
    for lesson in tqdm(find_lessons(Path(folder)), "Reading", leave=False, unit=" takes", disable=None):
        with naming(lesson.recording):
            takes.append(_read(lesson, tuple(sensors), settings or Settings(), poses))
    return takes


@contextmanager
def naming(path: Path) -> Iterator[None]:
    """Say which file an error within the block is about."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{path}: {error}") from None


def check_takes(takes: Sequence[Take]) -> None:
    """That they can be learned from together."""
    parts = [{part for moment in take.moments if moment.imus for part in moment.imus.parts} for take in takes]
    every = set[str]().union(*parts)
    for take, own in zip(takes, parts, strict=True):
        if len(take.moments) < FEWEST_MOMENTS:
            raise InputError(
                f"{take.label}/{take.name} has {len(take.moments)} samples, and a take needs {FEWEST_MOMENTS}. "
                "Record it again, or move it away."
            )
        if own != every:
            raise InputError(
                f"{take.label}/{take.name} lacks the IMU on {', '.join(sorted(every - own))}, which other takes have. "
                "Record it again, or move it away."
            )


def _entries(folder: Path) -> list[Path]:
    return sorted((entry for entry in folder.iterdir() if not entry.name.startswith((".", "__"))), key=natural_order)


def _read(lesson: Lesson, sensors: tuple[str, ...], settings: Settings, poses: bool) -> Take:
    from humotion_ros.formats.motion_files import read_motion
    from humotion_ros.pipeline import Moments, sensors_in

    take = Take(
        lesson.label, lesson.name, [replace(m, frame=None) for m in Moments(lesson.recording, sensors, settings)]
    )
    if not take.moments:
        raise InputError("It holds no sample. Record it again, or move it away.")
    if poses and lesson.mocap:
        motion = read_motion(lesson.mocap)
        reference = [(index / motion.rate, motion.pose(index)) for index in range(len(motion))]
    elif poses and "skeleton" not in sensors and "skeleton" in sensors_in(lesson.recording, settings):
        reference = _depth_poses(Moments(lesson.recording, ("skeleton",), settings), take.moments[0].stamp)
    else:
        return take
    return _with_poses(take, reference, lesson)


def _depth_poses(moments: Iterable[Moment], start: int) -> list[tuple[float, Pose]]:
    """Of whoever is in view the longest."""
    found: dict[str, list[tuple[float, Pose]]] = {}
    for moment in moments:
        if skeletons := moment.skeletons:
            for body in skeletons.bodies:
                found.setdefault(body.id, []).append(((moment.stamp - start) * 1e-9, upright(body.pose, skeletons.up)))
    return max(found.values(), key=len, default=[])


def upright(pose: Pose, up: Array) -> Pose:
    """The pose in a frame with z up."""
    return pose.moved(rigid(looking_along(up, np.array([1.0, 0.0, 0.0])).T))


def _with_poses(take: Take, reference: list[tuple[float, Pose]], lesson: Lesson) -> Take:
    seconds, times = take.seconds, np.array([time for time, _ in reference] or [np.inf])
    nearest = np.searchsorted((times[1:] + times[:-1]) / 2, seconds)
    covered = np.flatnonzero(np.abs(times[nearest] - seconds) <= _NEAR)
    if len(covered) < 0.8 * len(seconds):
        source = lesson.mocap or "the depth skeleton"
        warn(f"{source} covers only {len(covered)} of the {len(seconds)} samples of {lesson.recording}.")
    if not len(covered):
        return take
    return replace(take, moments=[take.moments[i] for i in covered], poses=[reference[i][1] for i in nearest[covered]])
