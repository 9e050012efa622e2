"""What a model hears: a talker's speech without its pauses or, in a control, the pauses alone."""

from dataclasses import replace
from pathlib import Path

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from callbench.analysis.learning.dataset import Dataset, Example, Part
from callbench.core.audio import Samples, open_audio, read_audio
from callbench.core.errors import InputError
from callbench.core.progress import Tracker, silent
from callbench.core.signals import frame_levels_db, whole_frames

RATE = 16_000
MIN_SPEECH_S = 0.25

_FRAME = 320
_SILENCE_DBOV = -75
_SPEECH_RANGE_DB = 35
_ABOVE_NOISE_DB = 6
_STEADY_DB = 2.5
"""Hum and hiss vary less than this from frame to frame."""
_HANGOVER_FRAMES = 2
_GUARD_FRAMES = 5
_FEWEST_PAUSE_FRAMES = 4


def hear(example: Example) -> Samples:
    """All that a model may hear of an example, at 16 kHz: its speech, or else its pauses."""
    return read_speech(example.audio, example.part)


def read_speech(path: Path, part: Part = "speech") -> Samples:
    _check_one_talker(path)
    samples = read_audio(path, RATE)
    speech = without_pauses(samples)
    if len(speech) < MIN_SPEECH_S * RATE or _range_db(_levels(samples)) < _STEADY_DB:
        raise InputError(f"{path}: holds under {MIN_SPEECH_S} s of speech; record it again.")
    return speech if part == "speech" else pauses(samples)


def speech_times(path: Path) -> tuple[list[float], list[float]]:
    """When each frame of a recording's speech starts and ends, in seconds."""
    levels = _levels(read_audio(path, RATE))
    kept = np.flatnonzero(_near_speech(levels, _HANGOVER_FRAMES))
    return (kept * _FRAME / RATE).tolist(), ((kept + 1) * _FRAME / RATE).tolist()


def without_pauses(samples: Samples) -> Samples:
    """The 20 ms frames that stand out from the room's noise, with 40 ms around them."""
    frames = _frames(samples)
    return (
        frames[_near_speech(frame_levels_db(frames), _HANGOVER_FRAMES)].ravel()
        if len(frames)
        else frames.ravel()
    )


def pauses(samples: Samples) -> Samples:
    """The frames at least 100 ms from any speech. Where they are too few, the quietest ones."""
    frames = _frames(samples)
    levels = frame_levels_db(frames)
    quiet = ~_near_speech(levels, _GUARD_FRAMES)
    if quiet.sum() < _FEWEST_PAUSE_FRAMES:
        quiet[levels.argsort()[:_FEWEST_PAUSE_FRAMES]] = True
    heard = frames[quiet].ravel()
    return np.resize(heard, max(len(heard), round(MIN_SPEECH_S * RATE)))


def has_pauses(path: Path) -> bool:
    levels = _levels(read_audio(path, RATE))
    return bool((~_near_speech(levels, _GUARD_FRAMES)).sum() >= _FEWEST_PAUSE_FRAMES)


def _check_one_talker(path: Path) -> None:
    """Call recorders put each side on a channel, and their mix would be rated as one voice."""
    with open_audio(path) as file:
        if file.channels != 2:
            return
        left, right = (_levels(x) for x in file.read(60 * file.samplerate, "float32").T)
    both_speak = len(left) > 1 and min(map(_range_db, (left, right))) > _SPEECH_RANGE_DB / 2
    if both_speak and np.corrcoef(left, right)[0, 1] < 0.5:
        raise InputError(f"{path}: its two channels hold different sound; save the talker's alone.")


def _range_db(levels: NDArray[np.float32]) -> float:
    return float(np.ptp(np.percentile(levels, [10, 99])))


def _frames(samples: Samples) -> Samples:
    return whole_frames(samples, _FRAME)


def _levels(samples: Samples) -> Samples:
    return frame_levels_db(_frames(samples))


def _near_speech(levels: NDArray[np.float32], reach: int) -> NDArray[np.bool_]:
    noise, peak = np.percentile(levels, [10, 99])
    above_noise = noise + min(_ABOVE_NOISE_DB, (peak - noise) / 2)
    active = levels >= max(above_noise, peak - _SPEECH_RANGE_DB, _SILENCE_DBOV)
    return np.asarray(sliding_window_view(np.pad(active, reach), 2 * reach + 1).any(axis=1))


def audible(dataset: Dataset, track: Tracker = silent, *, both_ways: bool = False) -> Dataset:
    """The data set without examples whose audio is missing, broken or silent.

    With `both_ways`, the tracks of what the talker heard must be readable too.
    """
    kept, skipped = [], []
    for example in track(dataset.examples, "Reading speech", len(dataset.examples)):
        try:
            read_speech(example.audio)
            if both_ways and example.conditions:
                read_audio(example.conditions.reference, RATE)
                read_audio(example.conditions.received, RATE)
            kept.append(example)
        except InputError as error:
            skipped.append(str(error))
    if not kept:
        raise InputError(f"{dataset.path}: no rated call has usable speech. {skipped[0]}")
    return replace(dataset, examples=tuple(kept), skipped=(*dataset.skipped, *skipped))
