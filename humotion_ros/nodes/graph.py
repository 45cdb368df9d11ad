"""The node graph as data. The launch file and `humotion run` both start what this returns."""

import os
import re
import shutil
from collections.abc import Mapping
from dataclasses import dataclass, field, fields, replace
from pathlib import Path
from typing import Any

import yaml

from humotion_ros.errors import InputError
from humotion_ros.settings import Settings, from_text, parse

_OWN_ARGUMENTS = {
    "camera": "A preset from config/cameras: azure_kinect, depthai, openni2, orbbec, realsense or zed.",
    "config": "A YAML file of settings, laid out like config/tracking.yaml. Arguments override it.",
    "demo": "Play a generated person in a room. Default: false.",
    "bag": "Play this bag. The graph stops at its end.",
    "loop": "Play the bag again and again. Default: false.",
    "record": "Record the inputs and the skeletons to this new folder.",
    "rviz": "Start RViz. Default: if it is installed and there is a display.",
    "use_sim_time": "Follow /clock. Default: only with bag.",
    "namespace": "Put the nodes and the humotion/ topics under this name.",
}
ARGUMENTS = {**_OWN_ARGUMENTS, **{setting.name: setting.metadata["text"] for setting in fields(Settings)}}
"""Each name and its description. An empty value is the same as none."""


@dataclass(frozen=True)
class Process:
    executable: str
    parameters: dict[str, Any]
    package: str = "humotion_ros"
    arguments: list[str] = field(default_factory=list)
    respawn: bool = False
    ends_graph: bool = False


@dataclass(frozen=True)
class Graph:
    processes: list[Process]
    namespace: str
    environment: dict[str, str]


def share_folder() -> Path:
    """Where config/, msg/ and urdf/ are: in the install, or in the checkout."""
    places = (place for above in Path(__file__).parents[1:] for place in (above / "share" / "humotion_ros", above))
    return next(place for place in places if (place / "config" / "tracking.yaml").exists())


def _read_settings(path: Path) -> dict[str, Any]:
    try:
        return {
            name: "" if value is None else value
            for node in yaml.safe_load(path.read_bytes()).values()
            for name, value in (node["ros__parameters"] or {}).items()
        }
    except (OSError, yaml.YAMLError) as error:
        raise InputError(f"Cannot read the settings in {path}: {error}") from None
    except (AttributeError, KeyError, TypeError):
        raise InputError(
            f"{path} is no ROS parameter file. Put the settings under '/**:' and 'ros__parameters:'."
        ) from None


def _layered(given: Mapping[str, str]) -> dict[str, Any]:
    """The shipped file, then the preset, then the user's file, then the arguments."""
    config = share_folder() / "config"
    values = _read_settings(config / "tracking.yaml")
    if preset := given.get("camera"):
        presets = {file.stem: file for file in sorted((config / "cameras").glob("*.yaml"))}
        if preset not in presets:
            raise InputError(f"camera is {preset!r}. Choose from {', '.join(presets)}.")
        values |= _read_settings(presets[preset])
    if "config" in given:  # a copy of the shipped file must not undo the preset with its empty topics
        values |= {
            name: value for name, value in _read_settings(Path(given["config"]).expanduser()).items() if value != ""
        }
    return values | {name: value for name, value in given.items() if name not in ("camera", "config")}


def build(arguments: Mapping[str, str]) -> Graph:
    for name in arguments.keys() - ARGUMENTS.keys():
        raise InputError(f"There is no argument called {name!r}. Choose from {', '.join(ARGUMENTS)}.")
    values = _layered({name: value for name, value in arguments.items() if value})
    own = {name: str(values.pop(name)) for name in _OWN_ARGUMENTS if name in values}
    settings = Settings(**parse(values))

    def flag(name: str, default: bool = False) -> bool:
        return from_text(name, own[name], default) if name in own else default

    bag, record = (Path(own[name]).expanduser().absolute() if name in own else None for name in ("bag", "record"))
    if flag("demo") and (bag or flag("use_sim_time")):
        raise InputError("The demo has its own images and runs on the wall clock. Leave out bag and use_sim_time.")
    if record and record.exists():
        raise InputError(f"{record} is already there, and a bag is never written over. Choose another record folder.")
    if flag("demo") and settings.geodesic:
        settings = replace(settings, intensity_topic=settings.intensity_topic or "/camera/ir/image_raw")
    if bag:
        settings = _with_topics_of(bag, settings)
    shared = {"use_sim_time": flag("use_sim_time", bool(bag))}

    def node(name: str, extra: Mapping[str, Any] | None = None, **options: Any) -> Process:
        mine = {s.name: getattr(settings, s.name) for s in fields(Settings) if name in s.metadata["nodes"]}
        return Process(name, {**mine, **shared, **(extra or {})}, **options)

    tracker = "geodesic_tracker" if settings.geodesic else "network_tracker"
    processes = [node(name, respawn=True) for name in ("depth_camera", tracker, "ik_fitter")]
    source = {"listeners": 1 + bool(record)}
    if flag("demo"):
        processes.append(node("demo_camera", source, ends_graph=True))
    if bag:
        processes.append(node("bag_player", {**source, "bag": str(bag), "loop": flag("loop")}, ends_graph=True))
    if record:
        processes.append(node("bag_recorder", {"record": str(record)}, ends_graph=True))
    namespace, config = own.get("namespace", "").strip("/"), share_folder() / "config"
    if not re.fullmatch(r"([A-Za-z_]\w*(/[A-Za-z_]\w*)*)?", namespace, re.ASCII):
        raise InputError(f"namespace is {namespace!r}. Use letters, digits and _, starting with a letter.")
    if flag("rviz", bool(shutil.which("rviz2") and (os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY")))):
        if not shutil.which("rviz2"):
            raise InputError("RViz is not installed. Install ros-$ROS_DISTRO-rviz2, or leave out rviz:=true.")
        view = ["-d", str(config / "tracking.rviz"), "-f", f"{namespace}/humotion_ground".lstrip("/")]
        processes.append(Process("rviz2", shared, "rviz2", view))
    profiles = ("FASTRTPS_DEFAULT_PROFILES_FILE", "FASTDDS_DEFAULT_PROFILES_FILE")
    environment = (
        {} if any(map(os.environ.get, profiles)) else dict.fromkeys(profiles, str(config / "shared_memory.xml"))
    )
    return Graph(processes, f"/{namespace}", environment)


def _with_topics_of(path: Path, settings: Settings) -> Settings:
    from humotion_ros.formats.bags import Bag
    from humotion_ros.formats.topics import CLOUD, find_topics

    try:
        bag = Bag(path)
        found = find_topics(bag, settings)
        if not found.info and bag.types[found.depth] != CLOUD:
            raise InputError(f"It has no camera_info for {found.depth}. Name it with info_topic.")
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    return replace(settings, depth_topic=found.depth, info_topic=found.info, intensity_topic=found.intensity)
