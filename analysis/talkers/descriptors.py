"""A voice in about 1,400 numbers, named `part.contour.statistic`."""

from collections.abc import Iterator, Mapping
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from callbench.analysis.scores.scorer import Scorer
from callbench.analysis.talkers import contours
from callbench.analysis.talkers.contours import STEP_S, Contour
from callbench.core.audio import Samples
from callbench.core.signals import runs

RATE = 16_000
VOWEL_PITCH = "vowels.pitch_hz.median"

Frames = NDArray[np.bool_]

SILENCE_DB = 25
"""Below the loudest frames: Praat's threshold of silence."""

_DIP_DB, _VOWEL_DB = 2, 6
_QUANTILES = {"min": 0, "q10": 0.1, "q25": 0.25, "median": 0.5, "q75": 0.75, "q90": 0.9, "max": 1}
_WITHOUT_PITCH = ("unvoiced", "pauses")
_PERIODS = (0, 0, 0.0001, 0.02, 1.3)
_PERTURBATIONS = {
    "jitter": ("local", "rap", "ppq5", "ddp"),
    "shimmer": ("local", "local_dB", "apq3", "apq5", "apq11", "dda"),
}


def descriptors(samples: Samples) -> dict[str, float | None]:
    """The same names for every file, with None where a part is empty.

    Each analysis runs once, on the whole signal, and a part is a choice of its frames. Cutting the
    signal up first would add clicks that jitter, shimmer and the spectrum would measure.
    """
    import parselmouth

    sound = parselmouth.Sound(samples.astype(np.float64), RATE)
    pitch = sound.to_pitch(time_step=STEP_S)
    times, pitches = pitch.xs(), contours.pitch_contours(pitch)
    level = contours.intensity_db(sound, times)
    parts, syllables = _parts(level, np.isfinite(pitches["pitch_hz"]))
    shape, bands = contours.spectral_contours(sound, times)
    change = np.diff(level, prepend=np.nan)
    others = {
        "intensity_db": level,
        "below_peak_db": np.quantile(level, 0.99) - level,
        "rise_db": np.where(change > 0, change, np.nan),
        "fall_db": np.where(change < 0, -change, np.nan),
        **shape,
    }
    voice = {"harmonicity_db": contours.harmonicity_db(sound, times)}
    voice |= contours.formant_contours(sound, times)
    found: dict[str, float] = {}
    for part, frames in parts.items():
        wanted = others | ({} if part == "pauses" else voice)
        own = {"share": frames.mean()}
        if part not in _WITHOUT_PITCH:
            wanted |= pitches
            own |= _perturbations(sound, pitch, frames)
        for name, contour in (wanted | bands).items():
            own |= statistics(name, contour[frames], _QUANTILES if name in wanted else {})
        found |= {f"{part}.{name}": value for name, value in own.items()}
    found["unaltered.syllables_per_s"] = syllables / (len(times) * STEP_S)
    found["unaltered.articulation_per_s"] = syllables / (parts["unaltered"].sum() * STEP_S)
    found["voiced.breaks_per_s"] = len(runs(parts["voiced"])) / (len(times) * STEP_S)
    return finite(found)


DESCRIPTORS = Scorer("descriptors", descriptors, RATE, False, "talkers", ("parselmouth",))


def _parts(level: Contour, voiced: Frames) -> tuple[dict[str, Frames], int]:
    """The paper's four preprocessings and the pauses, and the number of syllables.

    A syllable's nucleus is a voiced peak of intensity, and its vowel the voiced frames near that.
    """
    from scipy.signal import find_peaks

    sounding = level > np.quantile(level, 0.99) - SILENCE_DB
    voiced, vowels, syllables = voiced & sounding, np.zeros_like(voiced), 0
    for start, end in runs(voiced):
        run = level[start:end]
        peaks = find_peaks(np.pad(run, 1, constant_values=-np.inf), prominence=_DIP_DB)[0] - 1
        dips = [first + int(run[first:last].argmin()) for first, last in pairwise(peaks)]
        for part in np.split(np.arange(start, end), dips):
            vowels[part] = level[part] > level[part].max() - _VOWEL_DB
        syllables += len(peaks)
    parts = {"unaltered": sounding, "voiced": voiced, "unvoiced": sounding & ~voiced}
    return parts | {"vowels": vowels, "pauses": ~sounding}, syllables


def _perturbations(sound: Any, pitch: Any, frames: Frames) -> Iterator[tuple[str, float]]:
    from parselmouth.praat import call

    pulses, times = call([sound, pitch], "To PointProcess (cc)"), pitch.xs()
    for start, end in runs(~frames):
        call(
            pulses, "Remove points between", times[start] - STEP_S / 2, times[end - 1] + STEP_S / 2
        )
    for kind, variants in _PERTURBATIONS.items():
        objects, more = ([sound, pulses], [1.6]) if kind == "shimmer" else (pulses, [])
        for variant in variants:
            value = call(objects, f"Get {kind} ({variant})", *_PERIODS, *more)
            yield f"{kind}.{variant.lower()}", value


def statistics(name: str, values: Contour, quantiles: Mapping[str, float]) -> dict[str, float]:
    values = np.sort(values[np.isfinite(values)])
    values = values if len(values) else np.array([np.nan])
    at = np.interp(list(quantiles.values()), np.linspace(0, 1, len(values)), values)
    found = {"mean": values.mean(), "std": values.std()} | dict(zip(quantiles, at, strict=True))
    return {f"{name}.{statistic}": value for statistic, value in found.items()}


def finite(values: dict[str, float]) -> dict[str, float | None]:
    return {name: float(value) if np.isfinite(value) else None for name, value in values.items()}
