"""Run the node graph on a built-in scene, and save a picture of the result.

It talks only to this machine, in a ROS domain of its own, so it cannot disturb a robot.
"""

import argparse
import os
from pathlib import Path

from humotion_ros.formats.atomic import replacing
from humotion_ros.nodes import graph
from humotion_ros.nodes.runner import Runner
from humotion_ros.settings import Settings


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--out", type=Path, default=Path("out/demo.png"), help="the picture (out/demo.png)")
    parser.add_argument("--method", choices=("auto", "network", "geodesic"), default="auto")


def execute(options: argparse.Namespace) -> int:
    os.environ.update(ROS_AUTOMATIC_DISCOVERY_RANGE="LOCALHOST", ROS_DOMAIN_ID=str(215 + os.getpid() % 17))
    if os.environ.get("ROS_DISTRO") == "humble":
        os.environ["ROS_LOCALHOST_ONLY"] = "1"
    os.environ.pop("ROS_STATIC_PEERS", None)
    import cv2

    from humotion_ros.nodes.snapshot import photograph_demo

    plan = graph.build({"demo": "true", "method": options.method})
    os.environ.update(plan.environment)
    with Runner(plan) as runner:
        picture = photograph_demo(*Settings().live_topics, alive=lambda: runner.poll() is None)
    with replacing(options.out) as draft:
        draft.write_bytes(cv2.imencode(".png", picture)[1].tobytes())
    print(f"Saved {options.out}")
    return 0
