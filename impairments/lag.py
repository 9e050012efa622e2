"""How late a signal comes out of a path."""

import numpy as np

from callbench.core.audio import Samples, fit
from callbench.core.signals import correlation, frame_energies

_SEGMENT_S = 0.5
_MOST_SEGMENTS = 16
_LEAST_CORRELATION = 0.4


def lag_ms(sent: Samples, heard: Samples, rate: int, longest_ms: float) -> float | None:
    """The median lag of the segments of `sent` that can be found in `heard`, if any can.

    A jitter buffer changes the lag in mid-call, which smears a correlation over the whole signal.
    """
    segment, reach = round(_SEGMENT_S * rate), round(longest_ms * rate / 1000)
    energies = frame_energies(sent, segment)
    if not energies.any():
        return None
    speech = np.flatnonzero(energies > energies.max() / 20)
    lags = []
    for start in speech[:: -(-len(speech) // _MOST_SEGMENTS)] * segment:
        # Differencing flattens the spectrum, so that the next pitch period is no rival peak.
        piece = np.diff(sent[start : start + segment]).astype(np.float64)
        window = np.diff(fit(heard[start:], segment + reach)).astype(np.float64)
        match = correlation(window, piece)
        best = int(np.abs(match).argmax())
        found = window[best : best + len(piece)]
        if abs(match[best]) > _LEAST_CORRELATION * np.sqrt((piece @ piece) * (found @ found)) > 0:
            lags.append(best)
    return 1000 * float(np.median(lags)) / rate if lags else None
