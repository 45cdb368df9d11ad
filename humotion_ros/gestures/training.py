"""Learn gestures from recordings."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from humotion_ros.errors import InputError
from humotion_ros.gestures.arms import Arms, samples_of
from humotion_ros.gestures.strokes import find_stroke, marked_stroke, repetitions_in
from humotion_ros.gestures.taught import learn
from humotion_ros.gestures.vocabulary import Vocabulary
from humotion_ros.motion.lessons import Report, Take, naming
from humotion_ros.motion.signals import RATE
from humotion_ros.settings import Settings


def train(
    takes: Sequence[Take],
    report: Report = lambda _: None,
    settings: Settings | None = None,
    marks: Mapping[str, tuple[float, float]] | None = None,
) -> Vocabulary:
    """`marks` give the seconds at which the controlling part starts and ends, by a take's `label/name`."""
    marks, names = marks or {}, [f"{take.label}/{take.name}" for take in takes]
    for name in marks.keys() - set(names):
        raise InputError(f"There is no take called {name} to mark. Name it as label/take, such as {names[0]}.")
    vocabulary = Vocabulary(Arms.seen_in(takes[0].moments[-1], settings or Settings()))
    for label in dict.fromkeys(take.label for take in takes):
        repetitions, strokes, marked = [], [], []
        for take, name in ((take, name) for take, name in zip(takes, names, strict=True) if take.label == label):
            with naming(Path(name)):
                samples = samples_of(take.moments, vocabulary.arms)
                late = next(s for s, m in zip(take.seconds, take.moments, strict=True) if vocabulary.arms.read(m))
                parts = repetitions_in(samples, vocabulary.arms)
                if not parts:
                    raise InputError("The arms hardly move in it. Record it again, or move it away.")
                if name in marks:
                    start, end = (round((seconds - late) * RATE) for seconds in marks[name])
                    parts = [part for part in parts if max(start, part.start) + 2 < min(end, part.stop)]
                    if len(parts) != 1 or end > len(samples) + 1:
                        raise InputError("The marks must be a start and a later end, within one repetition.")
            for part in parts:
                repetitions.append(samples[part])
                if name in marks:
                    marked.append(len(strokes))
                    strokes.append(marked_stroke(samples[part], start - part.start, end - part.start))
                else:
                    strokes.append(find_stroke(samples[part]))
                first, last = (late + (part.start + index) / RATE for index in (strokes[-1].start, strokes[-1].end))
                report(
                    f"{name}: the value runs from {first:.2f} s to {last:.2f} s" + ", round a loop" * strokes[-1].closed
                )
        vocabulary = vocabulary.including(learn(label, repetitions, strokes, marked, vocabulary.arms))
    return vocabulary
