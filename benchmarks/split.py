"""The graph split over two network namespaces, with loss and a cut link. It needs root, and iproute2.

The camera's node runs beside the driver, and the rest at the other end of a virtual cable.
"""

import argparse
import fcntl
import multiprocessing
import os
import random
import select
import struct
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

import psutil

from benchmarks.rig import Driver, filmed, launched, show
from benchmarks.speed import moving_people

_TUNSETIFF, _TAP = 0x400454CA, 0x1002
_INSIDE = "HUMOTION_SPLIT_INSIDE"


def _run(command: str, prefix: tuple[str, ...] = ()) -> None:
    subprocess.run([*prefix, *command.split()], check=True)


def _plug(name: str) -> int:
    end = os.open("/dev/net/tun", os.O_RDWR)
    fcntl.ioctl(end, _TUNSETIFF, struct.pack("16sH22x", name.encode(), _TAP))
    return end


def _carry(ends: tuple[int, int], loss: Any) -> None:
    """The cable. It is a program because not every kernel has netem."""
    chance = random.Random(0)
    while True:
        for end in select.select(ends, (), ())[0]:
            with suppress(OSError):  # an end is not up yet, or is gone
                packet = os.read(end, 2048)
                if chance.random() >= loss.value:
                    os.write(ends[end == ends[0]], packet)


@contextmanager
def _other_machine(loss: Any) -> Iterator[tuple[str, ...]]:
    """Yields the words that run a command there. It has its own host name and shared memory."""
    multiprocessing.get_context("fork").Process(
        target=_carry, args=((_plug("cable"), _plug("far")), loss), daemon=True
    ).start()
    script = "mount -t tmpfs tmpfs /dev/shm && hostname other && echo && exec cat"
    command = ["unshare", "--net", "--mount", "--uts", "sh", "-c", script]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as holder:
        assert holder.stdout
        holder.stdout.readline()
        there = ("nsenter", f"--target={holder.pid}", "--net", "--mount", "--uts", "--wd")
        _run(f"ip link set far netns {holder.pid}")
        for prefix, end, host in (((), "cable", 1), (there, "far", 2)):
            _run(f"ip address add 10.9.0.{host}/24 dev {end}", prefix)
            for step in (f"link set {end} up", "link set lo up", f"route add default dev {end}"):
                _run(f"ip {step}", prefix)
        yield there


def _sent() -> int:
    return psutil.net_io_counters(pernic=True)["cable"].bytes_sent


def main() -> None:
    argparse.ArgumentParser(description=__doc__).parse_args()
    if _INSIDE not in os.environ:  # multicast must not leave the namespaces
        os.environ.update({_INSIDE: "1", "ROS_AUTOMATIC_DISCOVERY_RANGE": "SUBNET", "ROS_DOMAIN_ID": "7"})
        os.environ.pop("ROS_STATIC_PEERS", None)
        os.execvp("unshare", ["unshare", "--net", sys.executable, "-m", "benchmarks.split"])
    loss = multiprocessing.RawValue("d", 0.0)
    one, six = (filmed(moving_people((640, 480), people, 90)) for people in (1, 6))
    with (
        _other_machine(loss) as there,
        launched("nodes:=depth_camera"),
        launched("nodes:=network_tracker,ik_fitter", prefix=there),
    ):
        driver = Driver()
        for name, frames, people in (("six people", six, 6), ("one person", one, 1)):
            driver.until_answered(frames)
            driver.play(frames, 3)
            before = _sent()
            figures = driver.latencies(frames, 10)
            show(name, {**figures, "Mbit/s a person": (_sent() - before) * 8e-7 / people})
        for percent in (1, 5):
            loss.value = percent / 100
            show(f"{percent}% of packets lost", driver.latencies(one, 10))
        for seconds in (3, 30):
            loss.value = 1.0
            driver.spin(time.monotonic() + 0.2)
            figures = {"answered % while cut": driver.latencies(one, seconds)["answered %"]}
            loss.value = 0.0
            driver.answers.clear()
            figures["s to resume"] = driver.until_answered(one)
            show(f"cut for {seconds} s", {**figures, "s, the oldest answer": max(driver.answers.values())})


if __name__ == "__main__":
    main()
