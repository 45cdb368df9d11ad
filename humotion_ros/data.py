"""What flows between the stages.

Lengths are metres, stamps are nanoseconds, and depth is uint16 millimetres with 0 invalid.
"""

from dataclasses import dataclass, field

import numpy as np

from humotion_ros.body.kinematics import Pose
from humotion_ros.body.model import POINT_LINKS, POINTS
from humotion_ros.camera import Camera
from humotion_ros.geometry import Array

IMAGE_UP = np.array([0.0, -1.0, 0.0])
_Z_UP = np.array([0.0, 0.0, 1.0])
NO_CAMERA = Camera(1, 1, 1.0, 1.0, 0.0, 0.0)
PLAIN_SCORE = 0.8
"""A crop that scores more is plainly a person. Furniture and shadows seldom do."""


@dataclass(frozen=True)
class Placement:
    """Where the camera is, as far as that is known."""

    frame: str = ""
    """The frame in which people are followed and smoothed. Empty for the camera's own."""
    from_camera: Array = field(default_factory=lambda: np.eye(4))
    is_target: bool = False
    """Whether skeletons are also reported in `frame`, and not in the camera's."""
    up: Array | None = None
    """Against gravity, in the optical frame."""


NOWHERE = Placement()


@dataclass(frozen=True)
class DepthFrame:
    stamp: int
    depth: Array
    camera: Camera
    frame_id: str = "camera"
    intensity: Array | None = None
    """An 8-bit infrared or grey image, registered to the depth."""
    placement: Placement = field(default_factory=Placement)
    excluded: tuple[Array, ...] = ()
    """Boxes in which nobody can be. Each matrix takes the cube from -1 to 1 into the optical frame."""


@dataclass(frozen=True)
class View:
    """What all results from one image share."""

    stamp: int
    frame_id: str
    camera: Camera
    placement: Placement
    up: Array
    """The best estimate: from the placement, else the floor, else the top of the image."""
    camera_height: float
    """Above the floor; NaN where no floor was found."""

    @classmethod
    def level(cls, stamp: int, frame_id: str) -> "View":
        """For people who are tracked without a calibrated camera, in a frame with z up and the floor at 0."""
        return cls(stamp, frame_id, NO_CAMERA, NOWHERE, _Z_UP, 0.0)


@dataclass(frozen=True)
class Crop:
    """One person, cut from the image."""

    track: int
    """The same while they stay in view, and never used again."""
    score: float
    """How sure the finder is, up to 1. It is 0 while they are looked for where they should be by now."""
    centre: Array
    camera: Camera
    depth: Array
    mask: Array
    """True on the person."""
    intensity: Array | None = None

    @property
    def centroid(self) -> Array:
        """Of the surface that is seen."""
        points = self.camera.points(self.depth, self.mask)
        return points.mean(0) if len(points) else self.centre


@dataclass(frozen=True)
class People:
    view: View
    crops: list[Crop]


@dataclass(frozen=True)
class Patch:
    """A person's surface in a small upright image. 0 is free space, and `UNKNOWN` is hidden or out of view."""

    UNKNOWN = 1

    depth: Array
    camera: Camera
    camera_from_patch: Array
    """A rotation about the optical axis."""


@dataclass(frozen=True)
class Landmarks:
    """Where a tracker places some of `model.POINTS` on one person, in the optical frame."""

    track: int
    names: tuple[str, ...]
    points: Array
    errors: Array
    """The distance from the truth to be expected."""
    insets: Array
    """How far behind each point, along the line of sight, the joint's centre lies."""
    seen: Array
    lengths: Array | None = None
    """Measured by the tracker. Without them, the fit learns them from the points."""
    patch: Patch | None = None
    """The surface, where the points are too few or too rough to fix the pose alone."""


@dataclass(frozen=True)
class Sightings:
    view: View
    people: list[Landmarks]


@dataclass(frozen=True)
class Skeleton:
    """One person. The arrays follow `model.POINTS`."""

    id: str
    pose: Pose
    positions: Array
    confidences: Array
    """The chance that a joint is within 10 cm of where it is reported."""
    seen: Array
    """False for joints that are hidden or out of view, and so inferred."""
    velocity: Array
    """Of the mid-hip, in metres a second."""

    @classmethod
    def of(cls, id: str, pose: Pose, confidence: float | Array, seen: bool | Array = False) -> "Skeleton":
        """`confidence` and `seen` are for all joints, or for each."""
        positions, each = pose.frames()[POINT_LINKS, :3, 3], len(POINTS)
        return cls(id, pose, positions, np.full(each, confidence, float), np.full(each, seen, bool), np.zeros(3))

    def __getitem__(self, joint: str) -> Array:
        if joint not in POINTS:
            raise KeyError(f"No joint is called {joint!r}. Choose from {', '.join(POINTS)}.")
        return self.positions[POINTS.index(joint)]


@dataclass(frozen=True)
class Skeletons:
    view: View
    bodies: list[Skeleton]

    @property
    def frame_id(self) -> str:
        return self.view.placement.frame if self.view.placement.is_target else self.view.frame_id

    @property
    def from_camera(self) -> Array:
        """From the optical frame to the one that the skeletons are in."""
        return self.view.placement.from_camera if self.view.placement.is_target else np.eye(4)

    @property
    def up(self) -> Array:
        """Against gravity, in the frame that the skeletons are in."""
        return self.from_camera[:3, :3] @ self.view.up

    @property
    def floor(self) -> float:
        """`point @ up - floor` is a point's height. NaN where no floor was found."""
        return float(self.from_camera[:3, 3] @ self.up - self.view.camera_height)
