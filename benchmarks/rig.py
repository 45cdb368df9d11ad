"""A camera driver and a listener around the live graph, for the benchmarks that run it."""

import os
import signal
import subprocess
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import psutil
import rclpy
from rclpy.executors import SingleThreadedExecutor
from rclpy.serialization import serialize_message
from sensor_msgs.msg import CameraInfo, Image
from tf2_msgs.msg import TFMessage

from humotion_ros.data import DepthFrame
from humotion_ros.nodes import graph, messages
from humotion_ros.settings import Settings


@contextmanager
def launched(*arguments: str, prefix: Sequence[str] = (), log: Path | None = None) -> Iterator[psutil.Process]:
    command = [*prefix, sys.executable, "-m", "humotion_ros", "run", "rviz:=false", *arguments]
    with (log or Path(os.devnull)).open("a") as file:
        process = subprocess.Popen(command, stdout=file, stderr=file)
    try:
        yield psutil.Process(process.pid)
    finally:
        process.send_signal(signal.SIGINT)
        process.wait(30)


def cpu_seconds(runner: psutil.Process) -> float:
    return sum(sum(process.cpu_times()[:2]) for process in (runner, *runner.children()))


def megabytes(runner: psutil.Process) -> float:
    """Proportional set size: a page that several processes share is counted once."""
    return sum(process.memory_full_info().pss for process in (runner, *runner.children())) / 1e6


class Driver:
    """Publishes frames reliably, with the shipped shared-memory profile, and notes when each is answered on /tf."""

    def __init__(self) -> None:
        os.environ.update(graph.build({"rviz": "false"}).environment)
        rclpy.init(signal_handler_options=rclpy.signals.SignalHandlerOptions.NO)
        self.node, self._executor = rclpy.create_node("driver"), SingleThreadedExecutor()
        self._executor.add_node(self.node)
        depth_topic, info_topic = Settings().live_topics
        self._depth = self.node.create_publisher(Image, depth_topic, 2)
        self._info = self.node.create_publisher(CameraInfo, info_topic, 2)
        self.node.create_subscription(TFMessage, "/tf", self._on_tf, 100, raw=True)
        self.answers: dict[int, float] = {}
        """By stamp, the seconds until a body's frames came."""
        self._next = 0

    def _on_tf(self, data: bytes) -> None:
        if b"body_" in data:
            seconds, nanoseconds = np.frombuffer(data, "<u4", 2, 8).tolist()
            stamp = seconds * 10**9 + nanoseconds
            self.answers[stamp] = (time.time_ns() - stamp) * 1e-9

    def spin(self, until: float) -> None:
        while (left := until - time.monotonic()) > 0:
            self._executor.spin_once(timeout_sec=left)

    def play(self, frames: Sequence[DepthFrame], seconds: float, rate: float = 30) -> list[int]:
        """Forward and back again, going on from where the last call ended. Returns the stamps."""
        start, stamps = time.monotonic(), []
        for index in range(round(seconds * rate)):
            self._next += 1
            frame = frames[abs(self._next % (2 * len(frames) - 2) - len(frames) + 1)]
            stamped = messages.header(0, frame.frame_id)
            data = bytearray(serialize_message(messages.image_message(frame.depth, stamped)))
            self._info.publish(messages.info_message(frame.camera, stamped))
            self.spin(start + index / rate)
            stamps.append(time.time_ns())
            data[4:12] = np.array(divmod(stamps[-1], 10**9), "<u4").tobytes()
            self._depth.publish(bytes(data))
            self.spin(start + (index + 0.8) / rate)
        return stamps

    def until_answered(self, frames: Sequence[DepthFrame], patience: float = 120) -> float:
        """Seconds until an image sent from now on gives a body."""
        start, stamps = time.monotonic(), list[int]()
        while not self.answers.keys() & stamps:
            if time.monotonic() - start > patience:
                raise TimeoutError("The graph gives no skeleton.")
            stamps += self.play(frames, 0.1)
        return time.monotonic() - start

    def latencies(self, frames: Sequence[DepthFrame], seconds: float, rate: float = 30) -> dict[str, float]:
        stamps = self.play(frames, seconds, rate)
        self.spin(time.monotonic() + 0.1)
        times = [1000 * self.answers[stamp] for stamp in stamps if stamp in self.answers] or [np.nan]
        median, worst = np.percentile(times, [50, 99])
        return {"median ms": median, "99th ms": worst, "answered %": 100 * np.isfinite(times).sum() / len(stamps)}
