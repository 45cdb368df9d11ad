"""Skeletons over the depth, as a video."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import cv2

from humotion_ros.data import DepthFrame, Skeletons
from humotion_ros.depth.rectify import rectified
from humotion_ros.drawing import draw
from humotion_ros.formats.atomic import replacing
from humotion_ros.formats.table import Writer
from humotion_ros.timing import jumped

_RATE = 30


@contextmanager
def video_writer(path: Path, mirrored: bool) -> Iterator[Writer]:
    """It plays in real time at any frame rate: an image is repeated for as long as it stood."""
    video, size, shown_until = cv2.VideoWriter(), (0, 0), 0.0
    with replacing(path) as draft:

        def write(frame: DepthFrame, skeletons: Skeletons) -> None:
            nonlocal size, shown_until
            image = draw(rectified(frame, mirrored).depth, skeletons)
            if not video.isOpened():
                size, shown_until = (image.shape[1], image.shape[0]), frame.stamp
                if not video.open(str(draft), cv2.VideoWriter.fourcc(*"mp4v"), _RATE, size):
                    raise OSError(
                        f"OpenCV cannot write {path}. Check the folder, and that OpenCV was built with FFmpeg."
                    )
            if jumped(int(shown_until), frame.stamp):
                shown_until = frame.stamp
            while shown_until <= frame.stamp + 0.5e9 / _RATE:
                video.write(cv2.resize(image, size))
                shown_until += 1e9 / _RATE

        try:
            yield write
        finally:
            video.release()
