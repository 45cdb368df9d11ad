"""Skeletons as TF frames."""

from functools import lru_cache

import numpy as np
from geometry_msgs.msg import TransformStamped
from tf2_msgs.msg import TFMessage

from humotion_ros.body.model import LINKS, PARENTS
from humotion_ros.data import NO_CAMERA, Skeletons, View
from humotion_ros.geometry import Array, looking_along, poses_of, rigid, unit
from humotion_ros.nodes.messages import fill, time_of
from humotion_ros.nodes.topics import GROUND_FRAME


def _named(parent: str, child: str) -> TransformStamped:
    message = TransformStamped(child_frame_id=child)
    message.header.frame_id = parent
    return message


@lru_cache(64)
def _transforms(body_id: str) -> list[TransformStamped]:
    """Filling these again costs a fraction of making them."""
    return [
        _named(f"{LINKS[parent]}_{body_id}", f"{link}_{body_id}") for link, parent in zip(LINKS, PARENTS, strict=True)
    ]


def _ground(view: View) -> Array:
    if view.camera == NO_CAMERA:
        ahead = np.eye(3)[np.abs(view.up).argmin()]
        ahead = unit(ahead - view.up * (ahead @ view.up))
        return rigid(np.column_stack([ahead, np.cross(view.up, ahead), view.up]))
    left, backward, up = looking_along(view.up, np.array([0.0, 0.0, 1.0])).T
    return rigid(np.column_stack([-backward, left, up]), -view.up * np.nan_to_num(view.camera_height, nan=1.0))


def tf_message(skeletons: Skeletons, ground_frame: str = GROUND_FRAME) -> TFMessage:
    """Publish it before the next call, which writes over it."""
    view = skeletons.view
    transforms, matrices = [_named(view.frame_id, ground_frame)], [_ground(view)[None]]
    for body in skeletons.bodies:
        frames = body.pose.frames()
        frames[1:] = np.linalg.inv(frames[PARENTS[1:]]) @ frames[1:]
        _transforms(body.id)[0].header.frame_id = skeletons.frame_id
        transforms += _transforms(body.id)
        matrices.append(frames)
    stamp = time_of(view.stamp)
    for message, values in zip(transforms, poses_of(np.concatenate(matrices)).tolist(), strict=True):
        message.header.stamp = stamp
        fill(message.transform.translation, message.transform.rotation, values)
    return TFMessage(transforms=transforms)
