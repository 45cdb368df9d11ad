"""Any motion capture file, as a motion of our body model."""

from pathlib import Path

import numpy as np

from humotion_ros.body.motion import Motion
from humotion_ros.errors import InputError
from humotion_ros.formats.amc import parse_amc, skeleton_beside
from humotion_ros.formats.bvh import parse_bvh
from humotion_ros.mocap.goals import Goals, fit_motion
from humotion_ros.mocap.hierarchy import Hierarchy
from humotion_ros.mocap.retarget import goals_of

SUFFIXES = (".bvh", ".amc", ".c3d", ".trc")
MAX_BYTES = 512 << 20
MAX_FRAMES = 1_000_000
RATES = (1.0, 10_000.0)


def read_motion(path: Path, rate: float | None = None) -> Motion:
    """In metres with z up, about the file's own origin. `rate` replaces the file's, which AMC files seldom state."""
    goals, stated = read_goals(path)
    rate = rate or stated
    if not RATES[0] <= rate <= RATES[1]:
        raise InputError(f"{path} has {rate:g} frames a second. From {RATES[0]:g} to {RATES[1]:g} are possible.")
    return fit_motion(goals, rate)


def read_goals(path: Path) -> tuple[Goals, float]:
    """The file's own joints and bones, before our model is fitted to them, and its rate."""
    try:
        with np.errstate(all="ignore"):
            hierarchy = read_hierarchy(path)
            return goals_of(hierarchy), hierarchy.rate
    except OSError as error:
        raise InputError(f"Cannot read {error.filename or path}: {error.strerror}.") from None
    except InputError as error:
        raise InputError(f"Cannot use {path}. {error}") from None


def read_hierarchy(path: Path) -> Hierarchy:
    if path.suffix.lower() == ".bvh":
        return parse_bvh(_text(path))
    if path.suffix.lower() == ".amc":
        motion = _text(path)
        return parse_amc(_text(skeleton_beside(path)), motion)
    raise InputError(f"Motion files end in {', '.join(SUFFIXES)}.")


def _text(path: Path) -> str:
    if path.stat().st_size > MAX_BYTES:
        raise InputError(f"{path.name} is larger than {MAX_BYTES >> 20} MB. Export it in parts.")
    return path.read_text("utf-8-sig", "replace")
