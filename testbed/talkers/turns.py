"""A conversation made of recordings, with the two sides talking in turns."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import count, cycle

import numpy as np

from callbench.core.audio import Samples, resample
from callbench.core.errors import InputError
from callbench.core.signals import frame_energies
from callbench.impairments.levels import gain
from callbench.impairments.p56 import active_level_dbov, levelling_gain
from callbench.testbed.talkers.speech import Talker

RATE = 16_000

_LEAD_S, _PAUSE_S = 0.3, 0.3
_SHORTEST_TURN_S, _LONGEST_TURN_S = 0.4, 6.0
_FRAME = RATE // 100
_FADE = np.linspace(0, 1, _FRAME, dtype=np.float32)
_SILENT_DBOV = -70
_TRIES = 20


@dataclass(frozen=True)
class Manner:
    """How speech differs from its recording at the nominal level."""

    level_db: float = 0
    speed: float = 1
    """Pitch and rate together."""
    tilt: float = 0
    """From -1, dull, to 1, sharp."""
    pause: float = 1
    """A factor on the time taken to answer."""


def converse(
    talkers: tuple[Talker, Talker],
    manners: tuple[Manner, Manner],
    duration_s: float,
    delay_s: float,
    rng: np.random.Generator,
) -> tuple[Samples, Samples]:
    """Each side's dry speech. An answer waits for the other's turn to arrive, `delay_s` later."""
    tracks = np.zeros((2, round(duration_s * RATE)), np.float32)
    end_s = duration_s - min(delay_s + 0.2, duration_s / 4)
    wait_s = min(delay_s, duration_s / 20)
    turn_s = float(np.clip((end_s - _LEAD_S) / 4 - _PAUSE_S - wait_s, 0.5, _LONGEST_TURN_S))
    speech = [_utterances(t, m, turn_s, rng) for t, m in zip(talkers, manners, strict=True)]
    now_s = _LEAD_S
    for side in cycle((0, 1)):
        if end_s - now_s < _SHORTEST_TURN_S:
            break
        turn = next(speech[side])[: round(min(turn_s, end_s - now_s) * RATE)]
        turn[:_FRAME] *= _FADE
        turn[-_FRAME:] *= _FADE[::-1]
        start = round(now_s * RATE)
        tracks[side, start : start + len(turn)] = turn
        pause_s = _PAUSE_S * manners[1 - side].pause * rng.uniform(0.8, 1.2)
        now_s += len(turn) / RATE + wait_s + min(pause_s, duration_s / 10)
    return tracks[0], tracks[1]


def _utterances(
    talker: Talker, manner: Manner, turn_s: float, rng: np.random.Generator
) -> Iterator[Samples]:
    order = rng.permutation(len(talker.recordings)).tolist()
    speed, silent = manner.speed * talker.shift, 0
    for turn in count():
        index = order[turn % len(order)]
        samples = _trimmed(talker.utterance(index, turn_s * speed + 2, RATE, rng))
        samples = resample(samples[: round(turn_s * speed * RATE)], RATE * speed, RATE)
        level_dbov = active_level_dbov(samples, RATE) if len(samples) > 10 * _FRAME else None
        if level_dbov is None or level_dbov < _SILENT_DBOV:
            silent += 1
            if silent == _TRIES:
                raise InputError(f"{talker.recordings[index].path}: holds no speech; remove it.")
            continue
        silent = 0
        if manner.tilt:
            samples[1:] -= np.float32(0.8 * manner.tilt) * samples[:-1]
            level_dbov = active_level_dbov(samples, RATE)
        wanted = levelling_gain(level_dbov) * gain(manner.level_db)
        yield samples * np.float32(min(wanted, 0.9 / np.abs(samples).max()))


def _trimmed(samples: Samples) -> Samples:
    """Without the silence before and after the speech."""
    energies = frame_energies(samples, _FRAME)
    loud = np.flatnonzero(energies > energies.max(initial=0) / 1000)
    return samples[max(loud[0] - 2, 0) * _FRAME : (loud[-1] + 3) * _FRAME] if len(loud) else samples
