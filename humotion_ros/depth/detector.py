"""Find people with the detector network. Every cell on a person votes for where their centre is."""

import math
from dataclasses import dataclass

import numpy as np

from humotion_ros.compiled import kernel
from humotion_ros.data import IMAGE_UP, Crop, DepthFrame
from humotion_ros.depth.camera import Camera
from humotion_ros.depth.floor import Floor
from humotion_ros.depth.inference import session
from humotion_ros.depth.views import PERSON_REACH, SCENE_CELL, SCENE_FOCAL, SceneView, cells, scene_channels
from humotion_ros.geometry import Array, about, inside_boxes
from humotion_ros.triples import dot, stepped, subtract, triple

_LEAST_CHANCE = 0.25
_LEAST_AREA = 0.05
"""Square metres that must be seen of a person."""
_OWN_AREA = 0.2
"""The same, for someone right beside another."""
_CROP_PIXEL = 0.014
"""Metres. The pose network gains nothing from finer crops."""


@dataclass(frozen=True)
class Detection:
    score: float
    centre: Array
    surface: Array
    """The points of the cells that voted for it."""


def _run(frame: DepthFrame, up: Array) -> tuple[SceneView, Array, Array, float]:
    view = SceneView.of(frame.camera, up)
    depth = view.resample(frame.depth, frame.camera)
    answers, upright = session("detector").run(None, {"image": scene_channels(depth)[None]})
    return view, depth, answers[0], float(upright[0])


def likeliest_up(frame: DepthFrame) -> tuple[Array, float]:
    """Toward which edge of the image up lies, and by how much (in log odds) that beats the top edge."""
    ups = [about(2, quarter * np.pi / 2) @ IMAGE_UP for quarter in range(4)]
    scores = [_run(frame, up)[3] for up in ups]
    return ups[int(np.argmax(scores))], max(scores) - scores[0]


def detect(frame: DepthFrame, up: Array, max_range: float) -> tuple[list[Detection], float]:
    """The people, and the log odds that `up` is the right way up."""
    view, depth, answers, upright = _run(frame, up)
    z = cells(depth) * 1e-3
    row, column = np.nonzero((answers[0] > np.log(_LEAST_CHANCE / (1 - _LEAST_CHANCE))) & (z > 0) & (z < max_range))
    points = view.camera.unproject((column + 0.5) * SCENE_CELL, (row + 0.5) * SCENE_CELL, z[row, column])
    if frame.excluded:
        kept = ~inside_boxes(points @ view.camera_from_view.T, frame.excluded)
        row, column, points = row[kept], column[kept], points[kept]
    logit, *offset, log_spread = answers[:, row, column].astype(float)
    chance, area = 1 / (1 + np.exp(-logit)), (points[:, 2] * SCENE_CELL / view.camera.fx) ** 2
    centres, owner = _cluster(points + np.transpose(offset), np.exp(log_spread), chance * area)
    masses = np.bincount(owner + 1, chance * area, len(centres) + 1)[1:]
    for index in np.argsort(masses)[: np.count_nonzero(masses < _OWN_AREA)]:
        distances = np.where(masses > masses[index], np.linalg.norm(centres - centres[index], axis=1), np.inf)
        if distances.min() < 0.7:  # most likely the stray votes of a limb
            owner[owner == index] = distances.argmin()
    found = []
    for index, centre in enumerate(centres):
        mine = owner == index
        if chance[mine] @ area[mine] > _LEAST_AREA:
            score = float(np.sum(chance[mine] ** 3) / np.sum(chance[mine] ** 2))
            found.append(Detection(score, view.camera_from_view @ centre, points[mine] @ view.camera_from_view.T))
    return found, upright


@kernel
def _cluster(votes: Array, spreads: Array, masses: Array) -> tuple[Array, Array]:
    """Mean shift from the surest vote that is still free. Returns the centres, and each vote's."""
    centres, count = np.empty((64, 3)), 0
    free, owner, fit = masses / spreads**2, np.full(len(votes), -1), np.full(len(votes), 4.5)
    while len(votes) and count < len(centres) and free.max() > 0:
        seed = np.argmax(free)
        centre = triple(votes[seed])
        for _ in range(4):
            total, shift = 1e-12, (0.0, 0.0, 0.0)
            for i in range(len(votes)):
                away, variance = subtract(triple(votes[i]), centre), 0.07**2 + spreads[i] ** 2 / 8
                weight = masses[i] / variance * np.exp(-dot(away, away) / (2 * variance))
                total, shift = total + weight, stepped(shift, away, weight)
            centre = stepped(centre, shift, 1 / total)
        new = True
        for other in range(count):
            away = subtract(triple(centres[other]), centre)
            new &= dot(away, away) > 0.35**2
        free[seed] = 0
        for i in range(len(votes)):
            away = subtract(triple(votes[i]), centre)
            misfit = np.sqrt(dot(away, away)) / (0.08 + 0.4 * spreads[i])
            if misfit < 2:
                free[i] = 0
            if new and misfit < fit[i]:
                owner[i], fit[i] = count, misfit
        if new:
            centres[count, 0], centres[count, 1], centres[count, 2] = centre
            count += 1
    return centres[:count], owner


def crop_around(frame: DepthFrame, track: int, detection: Detection, floor: Floor | None) -> Crop | None:
    """The part of the image that the pose network's cube can cover; None if that is out of view."""
    camera, centre, (x, y, z) = frame.camera, detection.centre, detection.centre.tolist()
    reach = (PERSON_REACH + 0.2) * math.hypot(x, y, z) / max(z, 0.3)
    step = max(1, round(_CROP_PIXEL * camera.fx / max(z, 1.0)))
    corners = camera.project(np.array([(x - reach, y - reach, z), (x + reach, y + reach, z)])).ravel().tolist()
    edges = zip(corners, (camera.width, camera.height) * 2, strict=True)
    left, top, right, bottom = (int(min(max(edge, 0), size) // step * step) for edge, size in edges)
    if z < 0.3 or min(right - left, bottom - top) < 8 * step:
        return None
    depth = frame.depth[top:bottom:step, left:right:step].copy()
    cut = camera.window(left, top, right - left, bottom - top, step)
    mask = _paint(depth, cut, detection.surface)
    if floor:
        mask &= ~floor.covers(depth, cut)
    return Crop(track, detection.score, centre, cut, depth, mask)


def _paint(depth_mm: Array, camera: Camera, surface: Array) -> Array:
    radius = math.ceil(SCENE_CELL * camera.fx / SCENE_FOCAL)
    return _near_cells(depth_mm, np.rint(camera.project(surface)).astype(np.int64), 1000 * surface[:, 2], radius)


@kernel
def _near_cells(depth_mm: Array, pixels: Array, depths: Array, radius: int) -> Array:
    """The pixels beside a cell, at about its depth."""
    mask = np.zeros(depth_mm.shape, np.bool_)
    for i in range(len(pixels)):
        for row in range(max(pixels[i, 1] - radius, 0), min(pixels[i, 1] + radius + 1, depth_mm.shape[0])):
            for column in range(max(pixels[i, 0] - radius, 0), min(pixels[i, 0] + radius + 1, depth_mm.shape[1])):
                at = np.uint32(row), np.uint32(column)  # unsigned, so that no index is checked for being negative
                mask[at] |= abs(depth_mm[at] - depths[i]) < 140
    return mask
