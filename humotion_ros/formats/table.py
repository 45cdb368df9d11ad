"""Skeletons as CSV: one row per body per image."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from decimal import Decimal
from pathlib import Path

import numpy as np

from humotion_ros.body.model import POINTS
from humotion_ros.data import DepthFrame, Skeletons
from humotion_ros.formats.atomic import replacing

Writer = Callable[[DepthFrame, Skeletons], None]
COLUMNS = (
    "stamp",
    "body_id",
    *(f"{joint}_{value}" for joint in POINTS for value in ("x", "y", "z", "confidence", "seen")),
)
_ROW = "%s,%s" + ",%.4f,%.4f,%.4f,%.2f,%d" * len(POINTS) + "\n"


@contextmanager
def csv_writer(path: Path) -> Iterator[Writer]:
    with replacing(path) as draft, draft.open("w", encoding="utf-8") as file:
        file.write(",".join(COLUMNS) + "\n")

        def write(frame: DepthFrame, skeletons: Skeletons) -> None:
            for body in skeletons.bodies:
                values = np.column_stack([body.positions, body.confidences, body.seen]).ravel().tolist()
                file.write(_ROW % (f"{Decimal(frame.stamp) / 10**9:.6f}", body.id, *values))

        yield write
