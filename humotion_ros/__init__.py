"""3D skeletons of the people around a robot, from a depth camera. docs/python.md describes the names below."""

from importlib import import_module
from pkgutil import extend_path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from humotion_ros.data import DepthFrame, Placement, Skeleton, Skeletons
    from humotion_ros.depth.camera import Camera
    from humotion_ros.errors import InputError
    from humotion_ros.formats.recordings import open_recording
    from humotion_ros.settings import Settings
    from humotion_ros.tracker import Tracker

__all__ = [
    "Camera",
    "DepthFrame",
    "InputError",
    "Placement",
    "Settings",
    "Skeleton",
    "Skeletons",
    "Tracker",
    "open_recording",
]
__path__ = extend_path(__path__, __name__)  # a checkout finds the messages that an install generated

_HOMES = {
    **dict.fromkeys(("DepthFrame", "Placement", "Skeleton", "Skeletons"), "data"),
    "Camera": "depth.camera",
    "InputError": "errors",
    "Settings": "settings",
    "Tracker": "tracker",
    "open_recording": "formats.recordings",
}


def __getattr__(name: str) -> Any:
    """Import on first use, so that a node that only reads our messages does not load Numba."""
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
