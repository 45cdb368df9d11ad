"""Gait measures as one HTML page that needs no other file."""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from html import escape

import numpy as np

from humotion_ros.gait import report_plots
from humotion_ros.gait.measures import Measures, measure
from humotion_ros.gait.strides import Stride

_ROWS = (
    ("Step time, s", "step_time", 1, ".2f"),
    ("Stride time, s", "stride_time", 1, ".2f"),
    ("Step length, cm", "step_length", 100, ".0f"),
    ("Stride length, cm", "stride_length", 100, ".0f"),
    ("Stance, % of the stride", "stance_share", 100, ".0f"),
)
_FEW_STRIDES = 6
_STYLE = """
body { font: 16px/1.45 system-ui, sans-serif; max-width: 54em; margin: 2em auto; padding: 0 1em; color: #222 }
table { border-collapse: collapse; margin: 1em 0; font-variant-numeric: tabular-nums }
th, td { padding: 0.25em 0.9em; text-align: right; border-bottom: 1px solid #ddd }
th:first-child, td:first-child { text-align: left; padding-left: 0 }
svg { display: block; width: 100%; height: auto; break-inside: avoid }
h2 { margin: 1.5em 0 0; overflow-wrap: anywhere }
.lead { font-size: 1.3em }
.note { color: #555 }
"""
_FOOTER = (
    "A stride runs from one heel strike to the next of the same foot, and a step belongs to the foot that lands. "
    "Asymmetry is left minus right, over their mean. Hip flexion is measured from the trunk, not from the pelvis. "
    "Only forward walking on a roughly straight path is counted. "
    "These are estimates from tracked skeletons: humotion is no medical device, and is not validated for diagnosis."
)


@dataclass(frozen=True)
class Walk:
    """All of one person's strides in one input."""

    title: str
    source: str
    """What measured them, in words."""
    strides: Sequence[Stride]


def page(walks: Iterable[Walk]) -> str:
    return (
        '<!DOCTYPE html>\n<html lang="en"><head><meta charset="utf-8"><title>Gait report</title>\n'
        f'<meta name="viewport" content="width=device-width"><style>{_STYLE}</style></head><body>\n'
        f'<h1>Gait report</h1>\n{"".join(map(_section, walks))}<hr><p class="note">{_FOOTER}</p>\n</body></html>\n'
    )


def headline(measures: Measures) -> str:
    speed = f", at {measures.speed:.2f} m/s" if math.isfinite(measures.speed) else ""
    return f"{measures.cadence:.0f} steps a minute{speed}, over {measures.steps} steps"


def _section(walk: Walk) -> str:
    strides, measures = walk.strides, measure(walk.strides)
    with_lengths = math.isfinite(measures.both.stride_length)
    notes = "".join(f"<li>{note}</li>" for note in _notes(strides, measures))
    each = _table(
        ("Foot", "Heel strike, s", "Toe-off, s", "Next heel strike, s", "Stride length, cm"),
        [
            [
                stride.side,
                *(_cell(time - strides[0].start, ".2f") for time in (stride.start, stride.toe_off, stride.end)),
                _cell(100 * stride.length, ".0f") * with_lengths,
            ]
            for stride in strides
        ],
    )
    return (
        f'<h2>{escape(walk.title)}</h2>\n<p class="note">{escape(walk.source)}</p>\n'
        f'<p class="lead">{headline(measures)}.</p>\n{_summary(strides, measures)}<ul class="note">{notes}</ul>\n'
        f"{report_plots.svg(strides, with_lengths)}\n<details><summary>Each stride</summary>{each}</details>\n"
    )


def _summary(strides: Sequence[Stride], measures: Measures) -> str:
    legs, rows = (measures.both, measures.left, measures.right), []
    for title, name, scale, form in _ROWS:
        asymmetry = "" if name.startswith("stride") else _cell(100 * measures.asymmetry(name), "+.0f")
        rows.append([title, *(_cell(scale * getattr(leg, name), form) for leg in legs), asymmetry])
    extremes: list[tuple[str, Callable[..., float]]] = [("Most", np.max), ("Least", np.min)]
    for joint in ("hip", "knee"):
        for word, extreme in extremes:
            degrees = (_cell(np.degrees(extreme(getattr(leg, joint))), ".0f") for leg in legs)
            rows.append([f"{word} {joint} flexion, degrees", *degrees, ""])
    if len(strides) >= _FEW_STRIDES and not any(stride.coarse for stride in strides):
        seconds = np.array([stride.seconds for stride in strides])
        rows.append(["Stride time's variation (SD over mean), %", f"{100 * seconds.std(ddof=1) / seconds.mean():.1f}"])
    return _table(("", "Both", "Left", "Right", "Asymmetry, %"), [[*row, "", "", ""][:5] for row in rows if row[1]])


def _notes(strides: Sequence[Stride], measures: Measures) -> list[str]:
    """What is left out, and why."""
    both, coarse = measures.both, all(stride.coarse for stride in strides)
    placed = any(math.isfinite(stride.length) for stride in strides)
    notes = {
        "There are few strides, so take the means, and above all the asymmetries, as rough.": len(strides)
        < _FEW_STRIDES,
        "Speed and lengths are left out: the sensor does not measure where the person is.": not placed,
        "Speed and lengths are left out: the planted foot moves, as on a treadmill, under a moving camera, or in a "
        "pose that is held in one place.": placed and math.isnan(both.stride_length),
        "Left and right are left out: the tracker could not tell them apart.": not any(s.side for s in strides),
        "Stance, joint angles and asymmetry are left out: there are under 12 frames a second.": coarse,
        "Stance is left out: the toes were not measured.": not coarse and math.isnan(both.stance_share),
        "Joint angles are left out: the knees were not measured.": not coarse and math.isnan(both.knee[0]),
    }
    return [note for note, applies in notes.items() if applies]


def _cell(value: float, form: str) -> str:
    if not math.isfinite(value):
        return ""
    text = format(value, form)
    return text if float(text) else text.lstrip("+-")


def _table(titles: Sequence[str], rows: list[list[str]]) -> str:
    """Without the columns that are empty."""
    kept = [column for column in range(len(titles)) if any(row[column] for row in rows)]
    head = "".join(f"<th>{titles[column]}</th>" for column in kept)
    body = "".join("<tr>" + "".join(f"<td>{row[column]}</td>" for column in kept) + "</tr>\n" for row in rows)
    return f"<table><tr>{head}</tr>\n{body}</table>\n"
