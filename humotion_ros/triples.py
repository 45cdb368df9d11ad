"""Vector arithmetic on tuples, for the inner loops of kernels: tuples stay in registers, arrays are allocated."""

import numpy as np

from humotion_ros.compiled import kernel
from humotion_ros.geometry import Array

Triple = tuple[float, float, float]


@kernel
def triple(values: Array) -> Triple:
    return values[0], values[1], values[2]


@kernel
def dot(a: Triple, b: Triple) -> float:
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]


@kernel
def cross(a: Triple, b: Triple) -> Triple:
    return a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]


@kernel
def subtract(a: Triple, b: Triple) -> Triple:
    return a[0] - b[0], a[1] - b[1], a[2] - b[2]


@kernel
def stepped(start: Triple, direction: Triple, amount: float) -> Triple:
    return start[0] + amount * direction[0], start[1] + amount * direction[1], start[2] + amount * direction[2]


@kernel
def length(a: Triple) -> float:
    return np.sqrt(dot(a, a))


@kernel
def normalised(a: Triple) -> Triple:
    return stepped((0.0, 0.0, 0.0), a, 1 / max(length(a), 1e-9))


@kernel
def about_axis(a: Triple, axis: Triple, cosine: float, sine: float) -> Triple:
    """`a` turned about a unit axis."""
    return stepped(
        stepped(stepped((0.0, 0.0, 0.0), a, cosine), cross(axis, a), sine), axis, dot(axis, a) * (1 - cosine)
    )


@kernel
def turned(frame: Array, a: Triple) -> Triple:
    """A direction given in `frame`, seen from outside it."""
    return (
        frame[0, 0] * a[0] + frame[0, 1] * a[1] + frame[0, 2] * a[2],
        frame[1, 0] * a[0] + frame[1, 1] * a[1] + frame[1, 2] * a[2],
        frame[2, 0] * a[0] + frame[2, 1] * a[1] + frame[2, 2] * a[2],
    )


@kernel
def unturned(frame: Array, a: Triple) -> Triple:
    """An outside direction, seen from within `frame`."""
    return (
        frame[0, 0] * a[0] + frame[1, 0] * a[1] + frame[2, 0] * a[2],
        frame[0, 1] * a[0] + frame[1, 1] * a[1] + frame[2, 1] * a[2],
        frame[0, 2] * a[0] + frame[1, 2] * a[1] + frame[2, 2] * a[2],
    )
