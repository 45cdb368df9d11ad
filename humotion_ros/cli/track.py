"""Track recordings, and write a table, a bag or a video of each.

humotion track my_bag --out results --format csv video
"""

import argparse
import sys
from collections import Counter
from contextlib import AbstractContextManager, ExitStack
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from tqdm import tqdm

from humotion_ros.errors import InputError
from humotion_ros.settings import Settings, pairs, parse

if TYPE_CHECKING:
    from humotion_ros.formats.table import Writer

_SHORTCUTS = ("method", "depth_topic", "info_topic", "intensity_topic", "target_frame")
_STILL_LOOKS = 10
"""A recording of one image is shown this often, so that its people can be confirmed."""


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("inputs", nargs="+", type=Path, metavar="INPUT", help="a bag, a folder of 16-bit PNGs, or a .pcd file")
    add("--out", type=Path, required=True, metavar="DIR")
    add("--format", nargs="+", choices=("csv", "bag", "video"), default=["csv"])
    add("--method", choices=("auto", "network", "geodesic"))
    for name in _SHORTCUTS[1:]:
        add(f"--{name.replace('_', '-')}", metavar="NAME")
    add("--intrinsics", nargs=4, type=float, metavar=("FX", "FY", "CX", "CY"), help="in place of camera_info")
    add("--rate", type=float, default=30.0, help="images a second, for PNGs whose names are not stamps (30)")
    add("--set", action="append", default=[], metavar="NAME=VALUE", help="any setting in docs/reference.md")


def execute(options: argparse.Namespace) -> int:
    shortcuts = {name: getattr(options, name) for name in _SHORTCUTS if getattr(options, name)}
    settings = Settings(**parse({**pairs(options.set), **shortcuts}))
    if not 0.5 <= options.rate <= 1000:
        raise InputError(f"--rate is {options.rate}, but must be from 0.5 to 1000 images a second.")
    names = [path.resolve().name if path.is_dir() else path.stem for path in options.inputs]
    name, count = Counter(names).most_common(1)[0]
    if count > 1:
        raise InputError(f"{count} inputs would all be written as {name}. Track them to different --out folders.")
    failed = False
    for path, name in zip(options.inputs, names, strict=True):
        try:
            _track(path, options.out / name, settings, options)
        except (InputError, OSError) as error:
            print(f"humotion: {path}: {error}", file=sys.stderr)
            failed = True
    return failed


def _writer(kind: str, stem: Path, settings: Settings) -> "AbstractContextManager[Writer]":
    if kind == "bag":
        from humotion_ros.nodes.bag_output import bag_writer

        return bag_writer(Path(f"{stem}_skeletons"))
    from humotion_ros.formats.table import csv_writer
    from humotion_ros.formats.video import video_writer

    return csv_writer(Path(f"{stem}.csv")) if kind == "csv" else video_writer(Path(f"{stem}.mp4"), settings.mirrored)


def _track(path: Path, stem: Path, settings: Settings, options: argparse.Namespace) -> None:
    from humotion_ros.compiled import announce_compiling
    from humotion_ros.formats.recordings import open_recording
    from humotion_ros.tracker import Tracker

    recording = open_recording(path, settings, options.intrinsics and tuple(options.intrinsics), options.rate)
    tracker, ids, count, waiting = Tracker(settings), set[str](), 0, ""
    with ExitStack() as stack:
        stack.enter_context(announce_compiling(lambda text: tqdm.write(text, sys.stderr)))
        writers = [stack.enter_context(_writer(kind, stem, settings)) for kind in set(options.format)]
        for frame in tqdm(recording, stem.name, recording.length, leave=False, unit=" images", disable=None):
            for look in range(_STILL_LOOKS if recording.length == 1 else 0, 0, -1):
                tracker.step(replace(frame, stamp=frame.stamp - look * 33_333_333))
            skeletons = tracker.step(frame)
            ids.update(body.id for body in skeletons.bodies)
            count, waiting = count + 1, tracker.landmarks.waiting or waiting
            for write in writers:
                write(frame, skeletons)
    for problem in recording.problems:
        print(f"humotion: {path}: warning: {problem}", file=sys.stderr)
    outcome = f"{len(ids)} tracked" if ids else f"nobody tracked{': ' * bool(waiting)}{waiting}"
    print(f"{path}: {count} images, {outcome}", file=sys.stderr)
