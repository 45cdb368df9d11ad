"""Skeletons, activities and gestures of the people around a robot. docs/python.md describes the names below."""

from importlib import import_module
from pkgutil import extend_path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from humotion_ros.analysis import Analysis
    from humotion_ros.camera import Camera
    from humotion_ros.data import DepthFrame, Placement, Skeleton, Skeletons
    from humotion_ros.errors import InputError
    from humotion_ros.formats.motion_files import read_motion
    from humotion_ros.formats.recordings import open_recording
    from humotion_ros.models import load_model
    from humotion_ros.settings import Settings
    from humotion_ros.tracker import Tracker

__all__ = [
    "Analysis",
    "Camera",
    "DepthFrame",
    "InputError",
    "Placement",
    "Settings",
    "Skeleton",
    "Skeletons",
    "Tracker",
    "load_model",
    "open_recording",
    "read_motion",
]
__path__ = extend_path(__path__, __name__)  # a checkout finds the messages that an install generated

_HOMES = {
    **dict.fromkeys(("DepthFrame", "Placement", "Skeleton", "Skeletons"), "data"),
    "Analysis": "analysis",
    "Camera": "camera",
    "load_model": "models",
    "read_motion": "formats.motion_files",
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
