"""Time and memory of `humotion track`, from start to exit, on simulated recordings from seconds to an hour long."""

import argparse
import os
import subprocess
import sys
import time
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from humotion_ros.body.motion import Motion
from humotion_ros.formats.bags import Bag
from humotion_ros.formats.bvh import write_bvh
from humotion_ros.nodes.bag_output import BagFile
from humotion_ros.simulation.demo_scene import DemoScene

_SECONDS = 10


def _humotion(*arguments: object) -> tuple[float, float]:
    """Seconds, and the most megabytes."""
    start, command = time.monotonic(), [sys.executable, "-m", "humotion_ros", *map(str, arguments)]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE) as process:
        log = process.stderr.read() if process.stderr else b""
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise SystemExit(log.decode())
    return time.monotonic() - start, usage.ru_maxrss / 1000


def _repeated(source: Path, path: Path, seconds: int, prefixes: Sequence[str]) -> Path:
    """Some of its topics again and again, with their stamps moved on."""
    bag = Bag(source)
    records = list(bag.serialised([topic for topic in bag.types if topic.startswith(tuple(prefixes))]))
    with closing(BagFile(path)) as out:
        for later in range(0, seconds, _SECONDS):
            for topic, stamp, data in records:
                moved = (np.frombuffer(data, "<i4", 1, 4) + later).tobytes()
                out.write(topic, bag.types[topic], stamp + later * 10**9, data[:4] + moved + data[8:])
    return path


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=int, nargs="+", default=[_SECONDS, 60], help="of recording; try 3600")
    lengths = parser.parse_args().seconds
    with TemporaryDirectory() as name:
        folder, scene = Path(name), DemoScene()
        for label, start in (("wave", 2.0), ("squat", 10.0)):
            motion = folder / "lessons" / label / "take.bvh"
            write_bvh(motion, Motion.of(30, [scene.pose_at(start + i / 30) for i in range(30 * _SECONDS)]))
            _humotion("simulate", motion, "--out", motion.with_suffix(""), "--sensors", "depth", "silhouette", "imus")
        _humotion("train", "activities", folder / "lessons", "--out", folder / "model")
        cases = {
            "network": (["/camera/depth"], []),
            "geodesic": (["/camera/depth"], ["--method", "geodesic"]),
            "gait": (["/camera/silhouette"], ["--method", "gait"]),
            "activities from six IMUs": (["/imu"], ["--model", str(folder / "model")]),
        }
        for case, (prefixes, options) in cases.items():
            for seconds in lengths:
                bag = _repeated(motion.with_suffix(""), folder / f"{case}{seconds}", seconds, prefixes)
                took, megabytes = _humotion("track", bag, "--out", folder, *options)
                print(
                    f"{case}, {seconds} s: {took:.1f} s, {seconds / took:.1f}x real time, {megabytes:.0f} MB",
                    flush=True,
                )


if __name__ == "__main__":
    main()
