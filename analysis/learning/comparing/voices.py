"""The paper's measurement study: how pitch, level, rate and zero crossings move with the rating."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from callbench.analysis.learning.dataset import Dataset
from callbench.analysis.learning.plus.prosody import prosody
from callbench.analysis.learning.speech import RATE, hear
from callbench.core.audio import Samples
from callbench.core.progress import Tracker
from callbench.core.seeds import generator
from callbench.core.signals import frame_energies
from callbench.recorder.records import Record

MEASURES = ("pitch_semitones", "level_db", "syllables_per_s", "zero_crossings_per_s")

_MOST_EXAMPLES = 2000
_LONGEST_S = 10
_FRAME = RATE // 100
_SYLLABLE_FRAMES, _SYLLABLE_RISE_DB = 8, 4


class Quartiles(Record):
    label: str
    examples: int
    low: float
    median: float
    high: float


def voice_study(dataset: Dataset, seed: int, track: Tracker) -> dict[str, list[Quartiles]]:
    """Each measure by class, less the talker's own mean, as voices differ more than moods do."""
    order = generator(seed, "voices").permutation(len(dataset.examples))[:_MOST_EXAMPLES]
    examples = [dataset.examples[index] for index in order]
    each = track(examples, "Measuring voices", len(examples))
    values = np.array([measure(hear(example)[: _LONGEST_S * RATE]) for example in each])
    talkers, labels = np.array([e.talker for e in examples]), np.array([e.label for e in examples])
    for talker in np.unique(talkers):
        values[talkers == talker] -= values[talkers == talker].mean(axis=0)
    study: dict[str, list[Quartiles]] = {name: [] for name in MEASURES}
    for label in np.unique(labels):
        own, name = values[labels == label], dataset.classes[label]
        for key, (low, median, high) in zip(
            MEASURES, np.percentile(own, [25, 50, 75], 0).T, strict=True
        ):
            study[key].append(
                Quartiles(label=name, examples=len(own), low=low, median=median, high=high)
            )
    return study


def measure(speech: Samples) -> tuple[float, float, float, float]:
    """`MEASURES` of speech without pauses. A syllable is a peak in the level."""
    seconds, centred = len(speech) / RATE, speech - speech.mean()
    power = frame_energies(centred, _FRAME) / _FRAME
    level = 10 * np.log10(np.convolve(power, np.hanning(7), "same") + 1e-12)
    around = sliding_window_view(np.pad(level, _SYLLABLE_FRAMES, "edge"), 2 * _SYLLABLE_FRAMES + 1)
    peaks = (around.argmax(axis=1) == _SYLLABLE_FRAMES) & (
        np.ptp(around, axis=1) >= _SYLLABLE_RISE_DB
    )
    return (
        float(prosody(speech)[0]),
        float(10 * np.log10(power.mean() + 1e-12)),
        int(peaks.sum()) / seconds,
        int(np.count_nonzero(np.diff(centred > 0))) / seconds,
    )
