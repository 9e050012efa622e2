"""Who spoke when, on the time line of the talkers' mouths."""

from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from callbench.core.audio import Samples, fit, read_audio
from callbench.core.signals import frame_levels_db, runs, whole_frames
from callbench.recorder.records import Call

RATE = 16_000

_FRAME_S = 0.02
_ABOVE_NOISE_DB = 10
_BELOW_PEAK_DB = 30
_SILENCE_DBOV = -70
_LONGEST_GAP_S = 0.2
"""A shorter pause lies within a talk spurt."""
_SHORTEST_SPURT_S = 0.1

Activity = NDArray[np.bool_]


class Turns(NamedTuple):
    double_talk_pct: float
    silence_pct: float
    turns_per_min: float
    """How often the one who speaks alone changes."""


def turns_of(root: Path, call: Call) -> Turns:
    """From the dry speech if the call has it, and else from the microphones."""
    tracks = (root / (way.source or way.mic) for way in (call.a_to_b, call.b_to_a))
    return measure(*(activity(read_audio(path, RATE)) for path in tracks))


def activity(samples: Samples) -> Activity:
    """Whether each 20 ms lies in a talk spurt."""
    size = round(_FRAME_S * RATE)
    levels = frame_levels_db(whole_frames(fit(samples, max(len(samples), size)), size))
    noise, peak = np.percentile(levels, [5, 99])
    loud = levels > max(noise + _ABOVE_NOISE_DB, peak - _BELOW_PEAK_DB, _SILENCE_DBOV)
    starts, ends = runs(loud).T
    gaps = np.flatnonzero(starts[1:] - ends[:-1] < round(_LONGEST_GAP_S / _FRAME_S))
    active = np.zeros(len(loud), bool)
    for start, end in zip(np.delete(starts, gaps + 1), np.delete(ends, gaps), strict=True):
        active[start:end] = end - start >= round(_SHORTEST_SPURT_S / _FRAME_S)
    return active


def measure(a: Activity, b: Activity) -> Turns:
    a, b = a[: len(b)], b[: len(a)]
    changes = np.count_nonzero(np.diff(a[a != b]))
    minutes = len(a) * _FRAME_S / 60
    return Turns(
        100 * float((a & b).mean()), 100 * float((~a & ~b).mean()), float(changes / minutes)
    )
