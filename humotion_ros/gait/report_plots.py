"""The gait report's plots: joint angles over the cycle, foot contacts, and each stride's time and length."""

import io
import math
from collections.abc import Sequence
from typing import Any

import matplotlib
import numpy as np
from matplotlib.figure import Figure

from humotion_ros.gait.measures import HEEL_STRIKE, events_of
from humotion_ros.gait.strides import CYCLE, Stride

_COLOURS = {"left": "#c8402f", "right": "#1f6fb2", "": "#555555"}
_CONTACT_SECONDS = 15.0
"""How much of the walk the contacts are drawn for."""
_STYLE = {"svg.fonttype": "none", "svg.hashsalt": "gait", "axes.spines.top": False, "axes.spines.right": False}


def svg(strides: Sequence[Stride], with_lengths: bool) -> str:
    groups = {side: some for side in _COLOURS if (some := [stride for stride in strides if stride.side == side])}
    curved = any(math.isfinite(stride.knee[0]) for stride in strides)
    rows = [*[["hip", "knee"]] * curved, ["contacts"] * 2, ["seconds", "length" if with_lengths else "seconds"]]
    heights = [*[3.0] * curved, 1.6, 2.2]
    with matplotlib.rc_context(_STYLE):  # type: ignore[arg-type]
        figure = Figure(figsize=(9, sum(heights) + 0.6), constrained_layout=True)
        axes = figure.subplot_mosaic(rows, gridspec_kw={"height_ratios": heights})  # type: ignore[arg-type]
        for joint in ("hip", "knee") * curved:
            _curves(axes[joint], groups, joint)
        _contacts(axes["contacts"], strides)
        for name, title in (("seconds", "Stride time, s"), ("length", "Stride length, m")):
            if name in axes:
                _each(axes[name], groups, strides[0].start, name, title)
        text = io.StringIO()
        figure.savefig(text, format="svg", metadata=dict.fromkeys(("Date", "Creator", "Format", "Type")))
    return "<svg" + text.getvalue().partition("<svg")[2]


def _curves(axes: Any, groups: dict[str, list[Stride]], joint: str) -> None:
    for side, strides in groups.items():
        if curves := [np.degrees(getattr(s, joint)) for s in strides if math.isfinite(s.knee[0])]:
            mean, spread, colour = np.mean(curves, 0), np.std(curves, 0), _COLOURS[side]
            axes.plot(100 * CYCLE, mean, color=colour, label=side or "either leg")
            axes.fill_between(100 * CYCLE, mean - spread, mean + spread, color=colour, alpha=0.15, linewidth=0)
        if shares := [(s.toe_off - s.start) / s.seconds for s in strides if math.isfinite(s.toe_off)]:
            axes.axvline(100 * np.mean(shares), color=_COLOURS[side], linestyle=":", linewidth=1)
    axes.set(title=f"{joint.title()} flexion, mean and SD", xlim=(0, 100), ylabel="degrees")
    axes.set_xlabel("% of the stride (dotted: toe-off)")
    axes.legend(frameon=False)


def _contacts(axes: Any, strides: Sequence[Stride]) -> None:
    start = strides[0].start
    shown = [stride for stride in strides if 0 <= stride.start - start < _CONTACT_SECONDS]
    strikes = [event for event in events_of(shown) if event.kind == HEEL_STRIKE]
    lanes = [side for side in ("", "right", "left") if any(event.side == side for event in strikes)]
    for stride in shown:
        if stride.side in lanes and math.isfinite(stride.toe_off):
            place, colour = (lanes.index(stride.side), stride.toe_off - stride.start), _COLOURS[stride.side]
            axes.barh(*place, 0.5, stride.start - start, color=colour, alpha=0.35)
    for event in strikes:
        axes.plot(event.seconds - start, lanes.index(event.side), "|", color=_COLOURS[event.side], markersize=22)
    axes.set_yticks(range(len(lanes)), [side or "either" for side in lanes])
    axes.set(title="Heel strikes, and stance where measured", xlabel="seconds", ylim=(-0.6, len(lanes) - 0.4))
    axes.set_xlim(-0.1, strikes[-1].seconds - start + 0.1)


def _each(axes: Any, groups: dict[str, list[Stride]], start: float, name: str, title: str) -> None:
    for side, strides in groups.items():
        axes.plot([s.end - start for s in strides], [getattr(s, name) for s in strides], "o", color=_COLOURS[side])
    low, high = axes.get_ylim()
    axes.set(title=title, xlabel="seconds", ylim=(min(low, 0.8 * high), max(high, 1.2 * low)))
