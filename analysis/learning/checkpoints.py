"""Training that can stop at any moment and go on in a later run."""

import hashlib
import time
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

import torch
from safetensors import SafetensorError
from safetensors.torch import load_file, save

from callbench.analysis.learning.dataset import Example
from callbench.analysis.learning.network import Weights
from callbench.core.files import content_key, replacing

EVERY_S = 15.0

_MOMENTS = ("exp_avg", "exp_avg_sq")


def fingerprint(examples: Iterable[Example], *recipe: object) -> str:
    """A name for what is computed from these examples by `recipe`, whose `repr` must be stable."""
    digest = hashlib.sha256(repr(recipe).encode())
    for e in examples:
        digest.update(repr((content_key(e.audio), e.part, e.talker, e.label, e.group)).encode())
    return digest.hexdigest()[:32]


class Checkpoint:
    """The weights and Adam's state in one file. Without a path, nothing is kept."""

    def __init__(self, path: Path | None, weights: Weights, adam: torch.optim.Adam) -> None:
        self._path, self._weights, self._adam = path, weights, adam
        self._saved_at = time.monotonic()

    def restore(self) -> int:
        """Take up what an earlier run left, and return how many steps it had made."""
        if self._path is None:
            return 0
        try:
            kept = load_file(self._path)
        except (OSError, SafetensorError):
            return 0
        for name, weight in self._weights.items():
            weight.copy_(kept[name])
            moments = {key: kept[f"{name}.{key}"].to(weight.device, copy=True) for key in _MOMENTS}
            self._adam.state[weight] = moments | {"step": kept["step"].clone()}
        return int(kept["step"])

    def keep(self, last: bool) -> None:
        if self._path is None or not (last or time.monotonic() - self._saved_at >= EVERY_S):
            return
        tensors = dict(self._weights)
        for name, weight in self._weights.items():
            state = self._adam.state[weight]
            tensors |= {f"{name}.{key}": state[key] for key in _MOMENTS} | {"step": state["step"]}
        # A corpus that can only be read is no reason to give up the training.
        with suppress(OSError), replacing(self._path) as scratch:
            scratch.write_bytes(save(tensors))
        self._saved_at = time.monotonic()
