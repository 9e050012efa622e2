"""The frozen encoder. It is converted once, and then runs from the user's cache without the hub."""

import hashlib
from pathlib import Path

import numpy as np
import onnxruntime
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from callbench.core.audio import Samples
from callbench.core.places import user_cache

LAYERS = 4
BINS = 201
INPUT = "power"
WEIGHTS = "model.safetensors"

_REVISION = 1
"""Goes up whenever the graph changes what it computes."""
_WINDOW, _HOP = 400, 160
_HANN = np.hanning(_WINDOW + 1)[:-1].astype(np.float32)


class Encoder:
    """A Whisper model, by its name on the Hugging Face hub or its folder. Threads may share one."""

    def __init__(self, name: str) -> None:
        path = _converted(name)
        if not path.is_file():
            from callbench.analysis.learning.plus.converting import convert

            convert(name, path)
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1  # Whole windows side by side are faster, and never spin.
        self._session = onnxruntime.InferenceSession(path, options, ["CPUExecutionProvider"])
        self.digest: str = self._session.get_modelmeta().description
        """The same for the same weights, wherever they came from."""

    def statistics(self, speech: Samples) -> NDArray[np.float32]:
        """Means and deviations over time: 2 by layers by the model's width."""
        frames = sliding_window_view(np.pad(speech, _WINDOW // 2, "reflect"), _WINDOW)[:-1:_HOP]
        power = np.square(np.abs(np.fft.rfft(frames * _HANN)))
        (by_layer,) = self._session.run(None, {INPUT: power[None]})
        return np.asarray(by_layer).swapaxes(0, 1)


def _converted(name: str) -> Path:
    local = Path(name) / WEIGHTS
    version = (local.stat().st_size, local.stat().st_mtime_ns) if local.is_file() else None
    key = hashlib.sha256(repr((name, version, _REVISION)).encode()).hexdigest()
    return user_cache() / "encoders" / f"{key[:32]}.onnx"
