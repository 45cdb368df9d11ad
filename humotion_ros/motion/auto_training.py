"""Train `motion.auto`. Whatever is not learned from the takes directly is set on those that a fold held out."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
from tqdm import tqdm

from humotion_ros.errors import InputError
from humotion_ros.formats.models import Model
from humotion_ros.geometry import Array
from humotion_ros.imu.parts import PART_LINK
from humotion_ros.motion import auto, pulling, windows
from humotion_ros.motion.auto_calibration import calibrate
from humotion_ros.motion.lessons import FEWEST_MOMENTS, Report, Take, warn
from humotion_ros.motion.matching import MOST_STRIDE, Library, keys_of
from humotion_ros.motion.runs import Run, excerpts
from humotion_ros.motion.signals import RATE, ImuSignal, Signal, SkeletonSignal, Ticker, channels_of
from humotion_ros.motion.validation import folds_of
from humotion_ros.timing import jumped

MOST_LABELS = 200
_MOST_STATES, _STATE_RUN = 12_000, 6 * RATE
_MOST_TICKS, _WINDOW_RUN = 60_000, 15 * RATE
"""What is kept of long lessons for the matcher and for the classifiers, and in runs of how many ticks."""
_VARIED_TICKS, _MOST_VARIATIONS = 200_000, 8
_EXAMPLES = 24_000


def train(takes: Sequence[Take], report: Report) -> tuple[Model, dict[int, Model]]:
    """The model, and for each of `validation.folds_of` one that lacks that fold's takes."""
    labels = tuple(dict.fromkeys(take.label for take in takes))
    if len(labels) > MOST_LABELS:
        raise InputError(f"There are {len(labels)} labels, and a model holds {MOST_LABELS}. Train several models.")
    parts = next((moment.imus.parts for take in takes for moment in take.moments if moment.imus), ())
    signal = ImuSignal(parts) if parts else SkeletonSignal()
    runs = _runs(takes, labels, signal)
    rng, blank = np.random.default_rng(0), Model("activities", "auto", ("imu" if parts else "skeleton",), labels, parts)
    if len(labels) == 1:
        report(f"With one activity, the model can only tell {labels[0]} from everything else.")
    report("Learning what tells the activities apart.")
    units, scatters = _scatters(excerpts(runs, _MOST_TICKS, _WINDOW_RUN), signal, len(labels), rng)
    shared = {"unit_" + name: array for name, array in vars(units).items()}
    if posed := [run for run in runs if run.poses]:
        report(f"Learning poses from the {len(posed)} takes that have them.")
        shared["lengths"] = np.median([run.poses[0].lengths for run in posed], axis=0)
        some = excerpts(posed, 10_000, _STATE_RUN)
        shared["mounts"] = pulling.mounts_of([(run.readings, run.targets(_links(parts))) for run in some])

    def without(fold: int | None) -> Model:
        heads = windows.classifiers([scatter for key, scatter in scatters.items() if key != fold])
        library = _library([run for run in runs if run.fold != fold], signal, _links(parts) if posed else [])
        return replace(blank, arrays={**shared, **library, "heads": heads})

    partial = {fold: without(fold) for fold in sorted({run.fold for run in runs} - {-1})}
    if partial:
        report("Trying it on takes that were held out.")
    settled = calibrate(partial, runs, _links(parts) if posed else [], rng)

    def finished(model: Model) -> Model:
        return replace(model, facts={"version": auto.VERSION}, arrays={**model.arrays, **settled})

    return finished(without(None)), {fold: finished(model) for fold, model in partial.items()}


def _links(parts: Sequence[str]) -> list[int]:
    return [PART_LINK[part] for part in parts]


def _readings(take: Take, signal: ImuSignal | SkeletonSignal) -> Iterator[tuple[int, Array]]:
    """With the index of their moment. Of several people, the one who is in view the longest teaches."""
    ids = Counter(body.id for moment in take.moments if moment.skeletons for body in moment.skeletons.bodies)
    teacher = max(ids, key=ids.__getitem__, default="")
    for index, moment in enumerate(take.moments):
        if isinstance(signal, ImuSignal):
            if moment.imus and np.isfinite(reading := signal.read(moment.imus)).all():
                yield index, reading
        elif skeletons := moment.skeletons:
            yield from ((index, signal.read(body, skeletons.up)) for body in skeletons.bodies if body.id == teacher)


def _runs(takes: Sequence[Take], labels: Sequence[str], signal: ImuSignal | SkeletonSignal) -> list[Run]:
    runs, lack = [], "every IMU is heard" if isinstance(signal, ImuSignal) else "somebody is tracked"
    for take, fold in zip(takes, folds_of(takes).tolist(), strict=True):
        ticker, last, ticks = Ticker(), take.moments[0].stamp, list[tuple[int, Array]]()
        for index, reading in _readings(take, signal):
            stamp = take.moments[index].stamp
            ticker, last = Ticker() if jumped(last, stamp) else ticker, stamp
            ticks += [(index, tick) for tick in ticker.feed(stamp, reading)]
        if len(ticks) < FEWEST_MOMENTS:
            warn(f"{take.label}/{take.name} is left out: {lack} for only {len(ticks) / RATE:.1f} s of it.")
            continue
        poses = [take.poses[index] for index, _ in ticks] if take.poses and isinstance(signal, ImuSignal) else []
        runs.append(Run(labels.index(take.label), fold, np.array([tick for _, tick in ticks], np.float32), poses))
    folds = [{run.fold for run in runs if run.label == label} for label in range(len(labels))]
    if empty := [label for label, found in zip(labels, folds, strict=True) if not found]:
        raise InputError(f"No take of {', '.join(empty)} has a third of a second in which {lack}. Record longer ones.")
    runs = [run if len(folds[run.label]) > 1 else replace(run, fold=-1) for run in runs]
    return sorted(runs, key=lambda run: run.label)


def _library(runs: Sequence[Run], signal: Signal, links: Sequence[int]) -> dict[str, Array]:
    stride = min(-(-sum(map(len, runs)) // (_MOST_STATES // 2)), MOST_STRIDE)
    runs = excerpts(runs, _MOST_STATES * stride, _STATE_RUN)
    keys = [keys_of(channels_of(signal, run.readings), signal.weights)[::stride] for run in runs]
    arrays = {name: np.asarray(a) for name, a in vars(Library.of(keys, [r.label for r in runs], stride)).items()}
    if links:
        arrays["targets"] = np.vstack([run.cut(0, len(run), stride).targets(links) for run in runs])
    return arrays


def _variations(
    run: Run, others: Sequence[Run], signal: Signal, count: int, rng: np.random.Generator
) -> Iterator[Array]:
    """Windows on the run as it was, then at other speeds and in other styles, at times straight after another run."""
    yield windows.windows_of(channels_of(signal, run.readings))
    for _ in range(count - 1):
        readings = signal.varied(run.at_speed(np.exp(rng.normal(0, 0.12))), rng)
        lead = others[rng.integers(len(others))].leading_into(readings) if rng.random() < 0.5 else readings[:0]
        yield windows.windows_of(channels_of(signal, np.concatenate([lead, readings])))[len(lead) :]


def _scatters(
    runs: Sequence[Run], signal: Signal, labels: int, rng: np.random.Generator
) -> tuple[windows.Units, dict[int, windows.Scatter]]:
    total, ticks = sum(map(len, runs)), np.bincount([run.label for run in runs], [len(run) for run in runs])
    every = max(total // 2000, 1)
    samples = [windows.windows_of(channels_of(signal, run.readings))[rng.integers(every) :: every] for run in runs]
    units = windows.Units.drawn(windows.filtered(np.concatenate(samples)), rng)
    count = min(_VARIED_TICKS // total, _MOST_VARIATIONS)
    gap, scatters = max(total * count // _EXAMPLES, 4), {}
    with tqdm(total=len(runs), desc="Learning", leave=False, unit=" runs", disable=None) as progress:
        for fold in sorted({run.fold for run in runs}):
            examples, taught = [], list[int]()
            for run in (run for run in runs if run.fold == fold):
                for varied in _variations(run, runs, signal, count, rng):
                    at = np.arange(rng.integers(min(gap, len(varied))), len(varied), gap)
                    examples.append(windows.pooled(units(varied[::2]), np.arange(0, len(varied), 2), at))
                    taught += [run.label] * len(at)
                progress.update()
            scatters[fold] = windows.Scatter(np.hstack(examples), np.array(taught), 1 / ticks[taught], labels)
    return units, scatters
