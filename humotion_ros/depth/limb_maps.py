"""Limb maps, carried by optical flow while an arm or a leg lies against the body (thesis 6.3.4)."""

from dataclasses import dataclass
from functools import cache

import cv2
import numpy as np

from humotion_ros.depth.surface_graph import SurfaceGraph
from humotion_ros.geometry import Array

_ROOT = 0.12
"""Metres at the top of a limb where its edges to the body are real."""


@dataclass(frozen=True)
class Picture:
    """What the flow is measured on. All have one size, and are centred on the person."""

    depth: Array
    """Metres behind the person's centre; large off the person."""
    intensity: Array | None


class Flow:
    """For each pixel, where it was in the previous picture."""

    def __init__(self, previous: Picture, current: Picture) -> None:
        if current.intensity is None or previous.intensity is None:
            images = [np.clip(160 - 250 * picture.depth, 0, 255).astype(np.uint8) for picture in (current, previous)]
        else:
            images = [current.intensity, previous.intensity]
        row, column = np.indices(current.depth.shape, np.float32)
        self._source = _estimator().calc(images[0], images[1], None) + np.dstack([column, row])
        self.plausible = np.abs(self.carry(previous.depth, np.inf) - current.depth) < 0.12

    def carry(self, image: Array, outside: float) -> Array:
        """Equation 6.6."""
        return cv2.remap(image, self._source, np.empty(0, np.float32), cv2.INTER_NEAREST, borderValue=outside)


@cache
def _estimator() -> cv2.DISOpticalFlow:
    estimator = cv2.DISOpticalFlow.create(cv2.DISOPTICAL_FLOW_PRESET_ULTRAFAST)
    estimator.setFinestScale(0)
    estimator.setGradientDescentIterations(6)
    return estimator


@dataclass(frozen=True)
class LimbMap:
    from_end: Array
    """For each pixel on the limb, its distance from the hand or foot. Infinite elsewhere."""
    length: float
    first_area: int

    @classmethod
    def of(cls, graph: SurfaceGraph, end: int, length: float, shape: tuple[int, ...]) -> "LimbMap":
        """Equation 6.5."""
        distances, _, reached = graph.distances_from(end, length)
        image = np.full(shape, np.inf, np.float32)
        image[graph.pixels] = distances
        return cls(image, length, len(reached))

    def carried(self, flow: Flow) -> "LimbMap | None":
        """None once too little of it is left, or it has spread over the body."""
        image = np.where(flow.plausible, flow.carry(self.from_end, np.inf), np.float32(np.inf))
        whole = cv2.medianBlur(np.isfinite(image).view(np.uint8), 3).view(bool)
        filled = np.where(np.isfinite(image), image, cv2.erode(image, np.ones((3, 3), np.uint8)))
        if not 0.4 < np.count_nonzero(whole) / self.first_area < 1.6:
            return None
        return LimbMap(np.where(whole, filled, np.float32(np.inf)), self.length, self.first_area)

    def separate(self, graph: SurfaceGraph) -> SurfaceGraph:
        from_end = self.from_end[graph.pixels]
        inside = from_end < self.length
        return graph.cut(inside, inside & (from_end > min(self.length, from_end.max(where=inside, initial=0)) - _ROOT))
