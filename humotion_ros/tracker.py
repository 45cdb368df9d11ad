"""The three stages in a row, without ROS. The nodes run the same stages, one each."""

import numpy as np

from humotion_ros.camera import Camera
from humotion_ros.data import DepthFrame, Skeleton, Skeletons
from humotion_ros.depth.geodesic import GeodesicTracker
from humotion_ros.depth.network import NetworkTracker
from humotion_ros.depth.people import PeopleFinder
from humotion_ros.errors import InputError
from humotion_ros.fitting.fitter import Fitter
from humotion_ros.formats.images import millimetres
from humotion_ros.geometry import Array
from humotion_ros.settings import Settings


class Tracker:
    """Skeletons from one camera's depth images, given in order.

    >>> tracker = Tracker()
    >>> for body in tracker.track(depth, Camera(640, 480, 570, 570, 319.5, 239.5), seconds):
    ...     print(body.id, body["r_wrist"])
    """

    def __init__(self, settings: Settings | None = None) -> None:
        self.settings = settings or Settings()
        self.finder = PeopleFinder(self.settings)
        self.landmarks = (GeodesicTracker if self.settings.geodesic else NetworkTracker)(self.settings)
        self.fitter = Fitter(self.settings)

    def track(self, depth: Array, camera: Camera, seconds: float) -> list[Skeleton]:
        """`depth` is 16-bit millimetres or floating-point metres. The skeletons are in the optical frame."""
        depth = np.asarray(depth)
        if depth.shape != (camera.height, camera.width):
            raise InputError(f"The depth has shape {depth.shape}, but the camera's is {(camera.height, camera.width)}.")
        return self.step(DepthFrame(round(seconds * 1e9), millimetres(depth, self.settings.depth_unit), camera)).bodies

    def step(self, frame: DepthFrame) -> Skeletons:
        """As `track`, for a frame that may also carry the camera's pose and an infrared image."""
        return self.fitter.step(self.landmarks.step(self.finder.step(frame)))
