"""Masks from a camera's images: as they are if they are masks, else by subtracting the background.

Pictures are compared as logarithms. There a change of exposure is one offset for the whole picture, and a shadow
is a local offset that leaves the hue and the texture beneath it as they were.
"""

import cv2
import numpy as np

from humotion_ros.geometry import Array
from humotion_ros.settings import Settings
from humotion_ros.timing import seconds_between

_MOST_PIXELS = 150_000
"""Larger pictures are shrunk."""
_LOG = np.log(np.arange(256, dtype=np.float32) + 16)
_LEAST_CHANGE, _DARKEST_SHADOW = 0.08, -0.95
_ADAPT_SECONDS, _ABSORB_SECONDS = 2.0, 15.0
"""How fast the background follows the light, and how long it takes to accept a thing that was put down."""
_SQUARE = np.ones((3, 3), np.uint8)


class Masker:
    """Feed it grey or three-channel 8-bit images, in order."""

    def __init__(self, settings: Settings) -> None:
        self._content = settings.image_content
        self._background: _Background | None = None

    def step(self, image: Array, stamp: int) -> Array:
        """255 on whatever is in front of the background. It may be smaller than the image."""
        if self._content == "mask" or (self._content == "auto" and not self._background and _is_mask(image)):
            grey = image if image.ndim == 2 else np.maximum.reduce(cv2.split(image))
            return cv2.threshold(grey, int(grey.max()) // 2, 255, cv2.THRESH_BINARY)[1]
        shrink = 1 / np.ceil(np.sqrt(image.shape[0] * image.shape[1] / _MOST_PIXELS))
        small = image if shrink == 1 else cv2.resize(image, None, fx=shrink, fy=shrink, interpolation=cv2.INTER_AREA)
        planes = [cv2.LUT(plane, _LOG) for plane in cv2.split(small)]
        if not self._background or not self._background.fits(planes):
            self._background = _Background(planes, stamp)
        return self._background.subtract(planes, stamp)


def _is_mask(image: Array) -> bool:
    """Mostly black, with next to nothing between that and the brightest value. A lossy codec's ringing is allowed."""
    step = max(image.shape[:2]) // 64 + 1
    sample = image[::step, ::step]
    dark, bright = (sample <= 8).mean(), (sample >= 0.9 * sample.max()).mean()
    return bool(dark > 0.4 and dark + bright > 0.9)


def _middle(image: Array) -> float:
    step = max(image.shape) // 32 + 1
    sample = image[::step, ::step].ravel()
    return float(np.partition(sample, len(sample) // 2)[len(sample) // 2])


def _detail(image: Array) -> Array:
    return image - cv2.blur(image, (3, 3))


class _Background:
    def __init__(self, planes: list[Array], stamp: int) -> None:
        self._planes, self._stamp = [plane.copy() for plane in planes], stamp
        self._changed_seconds = np.zeros(planes[0].shape, np.float32)

    def fits(self, planes: list[Array]) -> bool:
        return len(planes) == len(self._planes) and planes[0].shape == self._planes[0].shape

    def subtract(self, planes: list[Array], stamp: int) -> Array:
        seconds, self._stamp = min(seconds_between(self._stamp, stamp), 0.5), stamp
        changes = []
        for plane, known in zip(planes, self._planes, strict=True):
            plane -= _middle(change := plane - known)
            changes.append(cv2.blur(np.subtract(plane, known, out=change), (3, 3)))
        largest = np.maximum.reduce([np.abs(change) for change in changes])
        noise = _middle(largest)
        changed = (largest > max(_LEAST_CHANGE, 5 * noise)).view(np.uint8)
        changed = cv2.morphologyEx(changed, cv2.MORPH_OPEN, _SQUARE)
        stale = self._changed_seconds > _ABSORB_SECONDS
        mask = np.zeros(changed.shape, np.uint8)
        if changed.mean() > 0.6:  # the camera moved, or the lights came on
            stale[:] = True
        else:
            contours = cv2.findContours(changed, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]
            for contour in sorted(contours, key=cv2.contourArea)[-12:]:
                self._judge(contour, planes, changes, changed, noise, mask, stale)
        self._changed_seconds += seconds
        self._changed_seconds *= changed
        calm, any_stale = 1 - cv2.dilate(changed, _SQUARE), stale.any()
        for plane, known in zip(planes, self._planes, strict=True):
            cv2.accumulateWeighted(plane, known, seconds / _ADAPT_SECONDS, calm)
            if any_stale:
                np.copyto(known, plane, where=stale)
        return mask

    def _judge(
        self, contour: Array, planes: list[Array], changes: list[Array], changed: Array, noise: float,
        mask: Array, stale: Array,
    ) -> None:  # fmt: skip
        """Add one changed region to `mask`, less its shadow, or to `stale` if it is where someone has left."""
        left, top, width, height = cv2.boundingRect(contour)
        left, top = max(left - 2, 0), max(top - 2, 0)
        box = np.s_[top : top + height + 4, left : left + width + 4]
        region = np.zeros(changed[box].shape, np.uint8)
        cv2.drawContours(region, [contour], 0, 1, -1, offset=(-left, -top))
        now, before = (np.mean([plane[box] for plane in each], 0) for each in (planes, self._planes))
        rim = cv2.morphologyEx(region, cv2.MORPH_GRADIENT, _SQUARE)
        edges = [cv2.mean(cv2.morphologyEx(image, cv2.MORPH_GRADIENT, _SQUARE), rim)[0] for image in (now, before)]
        if edges[1] > 1.3 * edges[0]:
            stale[box] |= cv2.dilate(region, _SQUARE).view(bool)
            return
        local = np.array([change[box] for change in changes])
        person = _without_shadow(region & changed[box], local, now, before, noise)
        mask[box] |= 255 * _mended(person)


def _without_shadow(region: Array, changes: Array, now: Array, before: Array, noise: float) -> Array:
    """Grey clothes on a plain grey floor look just like a shadow. What tells them apart is that people stand up."""
    shade, hue = changes.mean(0), np.ptp(changes, axis=0)
    dimmed = (shade > _DARKEST_SHADOW) & (shade < 0) & (hue < 3 * noise + 0.03 - 0.15 * shade)
    texture, lost = (cv2.blur(_detail(image) ** 2, (5, 5)) for image in (before, now - before))
    sure, possible = region & ~dimmed, region & ~(dimmed & (lost < 0.5 * texture))
    rows = np.flatnonzero(possible.any(1))
    if not len(rows):
        return possible
    upright = cv2.morphologyEx(possible, cv2.MORPH_OPEN, np.ones((np.ptp(rows) // 10 | 1, 1), np.uint8))
    sure_rows = np.flatnonzero(cv2.morphologyEx(sure, cv2.MORPH_OPEN, _SQUARE).any(1))
    if len(sure_rows) and np.ptp(sure_rows) > 0.65 * np.ptp(rows):  # from head to foot: the rest lies on the floor
        upright[sure_rows[-1] + 1 :] = upright[: sure_rows[0]] = 0
        near = cv2.dilate(sure, np.ones((1, np.ptp(sure_rows) // 6 | 1), np.uint8))
        seen_rows = sure.any(1)
        upright[seen_rows] &= near[seen_rows]
    return sure | upright


def _mended(person: Array) -> Array:
    """Close the cracks where clothes match the background, and shed the rim that blurring added."""
    person = cv2.morphologyEx(person, cv2.MORPH_CLOSE, np.ones((len(person) // 20 | 3, 1), np.uint8))
    return cv2.erode(person, cv2.getStructuringElement(cv2.MORPH_CROSS, (3, 3)))
