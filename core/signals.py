"""Small steps that many measurements of a signal take."""

import numpy as np
from numpy.typing import NDArray

from callbench.core.audio import Samples


def whole_frames(samples: Samples, size: int) -> Samples:
    """A row for each. What is left over is dropped."""
    return samples[: len(samples) - len(samples) % size].reshape(-1, size)


def frame_energies(samples: Samples, size: int) -> Samples:
    frames = whole_frames(samples, size)
    return np.asarray(np.einsum("ij,ij->i", frames, frames))


def frame_levels_db(frames: Samples) -> Samples:
    """In dBov, less any offset."""
    return np.asarray(10 * np.log10(frames.var(axis=1) + 1e-12))


def runs(marked: NDArray[np.bool_]) -> NDArray[np.intp]:
    """A row for each run of marked places: its start, and the place after its end."""
    return np.flatnonzero(np.diff(marked, prepend=False, append=False)).reshape(-1, 2)


def correlation(long: NDArray[np.floating], short: NDArray[np.floating]) -> NDArray[np.float64]:
    """At each place where `short` lies wholly within `long`. scipy.signal takes long to load."""
    size = 1 << len(long).bit_length()
    circular = np.fft.irfft(np.fft.rfft(long, size) * np.fft.rfft(short, size).conj())
    return circular[: len(long) - len(short) + 1]
