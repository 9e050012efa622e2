"""A reference and its degraded copy, as pairs of short pieces that line up."""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np

from callbench.core.audio import Samples, fit
from callbench.core.signals import correlation, frame_energies

LONGEST_LAG_S = 12

_FRAMES_PER_S = 100
_PAUSE_FRAMES, _MARGIN_FRAMES = 30, 20
_LONGEST_PIECE_FRAMES, _LONGEST_SPURT_FRAMES = 1000, 25
_LEAST_SPEECH_FRAMES = 10
_SEARCHES = ((0.002, 0.8), (0.15, 0.5), (2.0, 0.85))
"""How far to look for a stretch, in seconds, and the correlation that it must reach there."""
_SPEECH_BELOW_PEAK_DB = 35


def pieces(reference: Samples, degraded: Samples, rate: int) -> Iterator[tuple[Samples, Samples]]:
    """Up to 10 s each, cut in pauses, with the overall lag and the long pauses taken out."""
    frame = rate // _FRAMES_PER_S
    lag = _overall_lag(reference, degraded, frame)
    for spans in _grouped(_speech_spans(_energies(reference, frame))):
        cuts = [(start * frame, min(end * frame, len(reference))) for start, end in spans]
        yield (
            np.concatenate([reference[start:end] for start, end in cuts]),
            np.concatenate([_cut(degraded, start + lag, end + lag) for start, end in cuts]),
        )


def aligned(reference: Samples, degraded: Samples, rate: int) -> Samples:
    """`degraded` moved onto the reference's time line, stretch by stretch.

    A jitter buffer changes the lag in mid-call, so each stretch of at most 0.25 s gets its own.
    Between two that differ, the change is put where it fits best.
    """
    frame = rate // _FRAMES_PER_S
    one, other = np.diff(reference), np.diff(degraded)
    energies = _energies(reference, frame)
    cuts = [cut * frame for cut in _quiet_cuts(energies, 0, len(energies), _LONGEST_SPURT_FRAMES)]
    least = energies.max() * 10 ** (-_SPEECH_BELOW_PEAK_DB / 10) * _LEAST_SPEECH_FRAMES
    lags, changes, since = [_overall_lag(reference, degraded, frame)], [0], None
    for start, end in pairwise([*cuts[:-1], len(one)]):
        if energies[start // frame : end // frame].sum() <= least:
            continue
        if (place := _find(one[start:end], other, start + lags[-1], rate)) is None:
            continue
        lag = place - start
        if since is None:
            lags = [lag]
        elif lag != lags[-1]:
            changes.append(_change(one, other, max(since, changes[-1]), end, (lags[-1], lag)))
            lags.append(lag)
        since = start
    spans = zip(pairwise([*changes, len(reference)]), lags, strict=True)
    return np.concatenate([_cut(degraded, start + lag, end + lag) for (start, end), lag in spans])


def _find(piece: Samples, signal: Samples, expected: int, rate: int) -> int | None:
    """Where `piece` starts in `signal`. The further from `expected`, the better it must match."""
    for reach_s, least_correlation in _SEARCHES:
        reach = round(reach_s * rate)
        window = _cut(signal, expected - reach, expected + len(piece) + reach)
        match = np.abs(correlation(window, piece))
        best = int(match.argmax())
        found = window[best : best + len(piece)]
        if match[best] > least_correlation * np.linalg.norm(piece) * np.linalg.norm(found) > 0:
            return expected - reach + best
    return None


def _change(one: Samples, other: Samples, start: int, end: int, lags: tuple[int, int]) -> int:
    """Where the first lag gives way to the second. A path may turn the signal upside down."""
    before, after = (np.cumsum(one[start:end] * _cut(other, start + n, end + n)) for n in lags)
    return start + int((np.abs(before) + np.abs(after[-1] - after)).argmax())


def _energies(samples: Samples, frame: int) -> Samples:
    return frame_energies(fit(samples, -(-len(samples) // frame) * frame), frame)


def _overall_lag(reference: Samples, degraded: Samples, frame: int) -> int:
    """From the envelopes, which survive any codec."""
    one, other = (_energies(np.diff(x), frame) ** 0.25 for x in (reference, degraded))
    reach = LONGEST_LAG_S * _FRAMES_PER_S
    padded = _cut(other - other.mean(), -reach, len(one) + reach)
    return (int(correlation(padded, one - one.mean()).argmax()) - reach) * frame


def _cut(samples: Samples, start: int, end: int) -> Samples:
    """With silence outside the signal."""
    inside = samples[max(start, 0) : max(end, 0)]
    return fit(np.pad(inside, (min(max(-start, 0), end - start), 0)), end - start)


def _speech_spans(energies: Samples) -> list[tuple[int, int]]:
    speech = np.flatnonzero(energies > energies.max() * 10 ** (-_SPEECH_BELOW_PEAK_DB / 10))
    runs = np.split(
        speech, np.flatnonzero(np.diff(speech) > _PAUSE_FRAMES + 2 * _MARGIN_FRAMES) + 1
    )
    spans: list[tuple[int, int]] = []
    for run in runs if len(speech) else ():
        start, end = max(run[0] - _MARGIN_FRAMES, 0), min(run[-1] + _MARGIN_FRAMES, len(energies))
        spans += pairwise(_quiet_cuts(energies, start, end, _LONGEST_PIECE_FRAMES))
    return spans


def _quiet_cuts(energies: Samples, start: int, end: int, longest: int) -> list[int]:
    """From `start` to `end`, in steps of at most `longest` that stop where it is quietest."""
    cuts = [start]
    while end - cuts[-1] > longest:
        first, last = cuts[-1] + longest // 3, min(cuts[-1] + longest, end - longest // 3)
        cuts.append(first + int(energies[first:last].argmin()))
    return [*cuts, end]


def _grouped(spans: list[tuple[int, int]]) -> list[list[tuple[int, int]]]:
    groups: list[list[tuple[int, int]]] = []
    room = 0
    for start, end in spans:
        # A scrap joins the piece before it even when that is full.
        if not groups or end - start > max(room, _FRAMES_PER_S if room >= 0 else 0):
            groups.append([])
            room = _LONGEST_PIECE_FRAMES
        groups[-1].append((start, end))
        room -= end - start
    return groups
