"""Every setting, defined once: its default, its meaning and its valid values.

The nodes' parameters, `config/tracking.yaml`, `--set` and the manual's table all come from here.
"""

import re
from collections.abc import Iterable, Mapping
from dataclasses import Field, dataclass, field, fields
from typing import Any

from humotion_ros.errors import InputError


def _setting(default: Any, nodes: str, text: str, **rule: Any) -> Any:
    return field(default=default, metadata={"nodes": nodes.split(), "text": text, **rule})


DEPTH_TOPIC = "/camera/depth/image_raw"
_CAMERA, _GEODESIC, _NETWORK, _FITTER = "depth_camera", "geodesic_tracker", "network_tracker", "ik_fitter"
_TOPIC_USERS = f"{_CAMERA} demo_camera bag_player bag_recorder"


@dataclass(frozen=True)
class Settings:
    method: str = _setting(
        "auto",
        _TOPIC_USERS,
        "How people are found and posed. auto is network.",
        choices=("auto", "network", "geodesic"),
    )
    depth_topic: str = _setting(
        "",
        _TOPIC_USERS,
        f"An Image, compressedDepth or PointCloud2 topic. Empty for {DEPTH_TOPIC}, or a bag's only one.",
    )
    info_topic: str = _setting(
        "", _TOPIC_USERS, "The depth's CameraInfo. Empty for the camera_info beside depth_topic."
    )
    intensity_topic: str = _setting(
        "",
        _TOPIC_USERS,
        "An infrared or colour image registered to the depth, for the geodesic tracker's optical flow.",
    )
    depth_unit: float = _setting(0.001, _CAMERA, "Metres per count of 16-bit depth.", within=(1e-5, 0.01))
    rectified: bool = _setting(False, _CAMERA, "The depth is already undistorted: use camera_info's P and not K and D.")
    mirrored: bool = _setting(
        False, _CAMERA, "The driver flips the image left to right, which would swap people's sides."
    )
    max_range: float = _setting(7.5, _CAMERA, "Metres beyond which nobody is looked for.", within=(1.0, 20.0))
    max_people: int = _setting(10, _CAMERA, "The most people to follow; the nearest come first.", within=(1, 50))
    target_frame: str = _setting("", _CAMERA, "The frame to smooth and publish people in. Empty for the depth image's.")
    fixed_frames: str = _setting(
        "odom map world base_footprint base_link",
        _CAMERA,
        "Frames with z up. The first that TF joins to the camera gives gravity and the camera's motion.",
    )
    exclude: str = _setting(
        "",
        _CAMERA,
        "Boxes that hold no person, such as the robot's arm: 'FRAME X Y Z SIZE_X SIZE_Y SIZE_Z', joined by ';'.",
        pattern=r"(\s*[^\s;]+(\s+-?\d*\.?\d+){3}(\s+(?=[\d.]*[1-9])\d*\.?\d+){3}\s*(;\s*|$))*",
    )
    detection_threshold: float = _setting(
        0.6, _CAMERA, "How sure the detector must be to propose a person.", within=(0.05, 0.99)
    )
    background: str = _setting(
        "auto",
        _CAMERA,
        "For the geodesic method: learn the background, or take it as already removed. auto tells from each image.",
        choices=("auto", "learn", "removed"),
    )
    background_file: str = _setting(
        "",
        _CAMERA,
        "The file of save_background and load_background, loaded at start if it exists. "
        "Empty for $ROS_HOME/humotion/background.npz, which is not.",
    )
    background_seconds: float = _setting(
        20.0, _CAMERA, "How long a thing that is no person stays foreground after it is put down.", within=(1.0, 3600.0)
    )
    edge_length: float = _setting(
        0.085, _GEODESIC, "Metres beyond which neighbouring pixels are on different surfaces.", within=(0.04, 0.3)
    )
    optical_flow: bool = _setting(
        True, _GEODESIC, "Carry limb maps along to part an arm from the body it lies against."
    )
    person_threshold: float = _setting(
        0.8, _NETWORK, "How sure the pose network must be to confirm a proposed person.", within=(0.05, 0.999)
    )
    body_id: str = _setting(
        "",
        _FITTER,
        "Report one person only, under this id. ROS4HRI tools expect five characters.",
        pattern=r"([A-Za-z][A-Za-z0-9]{0,31})?",
        form="Use up to 32 letters and digits, starting with a letter.",
    )
    smoothing: float = _setting(1.0, _FITTER, "0 for none; more holds a still person steadier.", within=(0.0, 4.0))
    fit_surface: bool = _setting(
        True, _FITTER, "Lay the body against the depth points that the geodesic tracker sends."
    )

    def __post_init__(self) -> None:
        for setting in fields(self):
            name, value, rule, kind = setting.name, getattr(self, setting.name), setting.metadata, type(setting.default)
            if type(value) is not kind and (kind, type(value)) != (float, int):
                raise InputError(f"{name} is {value!r}, but must be a {kind.__name__}, such as {setting.default!r}.")
            if "choices" in rule and value not in rule["choices"]:
                raise InputError(f"{name} is {value!r}. Choose from {', '.join(rule['choices'])}.")
            if "within" in rule and not rule["within"][0] <= value <= rule["within"][1]:
                raise InputError(f"{name} is {value}, but must be from {rule['within'][0]} to {rule['within'][1]}.")
            if "pattern" in rule and not re.fullmatch(rule["pattern"], value):
                raise InputError(
                    f"{name} is {value!r}, which is not of the right form. {rule.get('form', rule['text'])}"
                )

    @property
    def geodesic(self) -> bool:
        return self.method == "geodesic"

    @property
    def live_topics(self) -> tuple[str, str]:
        """The depth and the camera_info to subscribe to."""
        depth = self.depth_topic or DEPTH_TOPIC
        return depth, self.info_topic or sibling_info(depth)

    @property
    def excluded_boxes(self) -> list[tuple[str, list[float]]]:
        """Each box's frame, and its centre and size."""
        boxes = [box.split() for box in self.exclude.split(";") if box.strip()]
        return [(frame, [float(number) for number in numbers]) for frame, *numbers in boxes]


def valid_values(setting: "Field[Any]") -> str:
    rule = setting.metadata
    return ", ".join(rule.get("choices", ())) or " to ".join(f"{limit:g}" for limit in rule.get("within", ()))


def sibling_info(depth_topic: str) -> str:
    base = depth_topic.removesuffix("/compressedDepth").removesuffix("/compressed")
    return base[: base.rfind("/") + 1] + "camera_info"


def from_text(name: str, text: str, default: Any) -> Any:
    """A word from a command line, as the type of `default`."""
    try:
        if isinstance(default, bool):
            return {"true": True, "1": True, "false": False, "0": False}[text.lower()]
        return type(default)(text)
    except (KeyError, ValueError):
        expected = "true or false" if isinstance(default, bool) else f"a number, such as {default}"
        raise InputError(f"{name} is {text!r}, but must be {expected}.") from None


def parse(values: Mapping[str, Any]) -> dict[str, Any]:
    """Named values, as text or already typed, checked and ready for `Settings(**...)`."""
    defaults = {setting.name: setting.default for setting in fields(Settings)}
    for name in values.keys() - defaults.keys():
        raise InputError(f"There is no setting called {name!r}. Choose from {', '.join(defaults)}.")
    typed = {name: from_text(name, str(value), defaults[name]) for name, value in values.items()}
    Settings(**typed)
    return typed


def pairs(words: Iterable[str]) -> dict[str, str]:
    """From `name=value` or `name:=value`."""
    found = {}
    for word in words:
        if not (match := re.fullmatch(r"(\w+):?=(.*)", word, re.DOTALL)):
            raise InputError(f"{word!r} is not of the form name:=value.")
        found[match[1]] = match[2]
    return found
