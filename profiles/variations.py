"""`--vary`: the values that a profile's key may take."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from callbench.core.documents import decimal_point, nested
from callbench.core.errors import InputError
from callbench.core.yaml_text import parse_yaml
from callbench.profiles.loading import changed
from callbench.profiles.schema import Profile

MAX_STEPS = 10_000_000

_WHOLE = ("packet_ms", "jitter_buffer_ms", "queue_packets")
_LONGEST_LIST = 200_000
_FORMS = "write KEY=LOW:HIGH, KEY=LOW:HIGH:STEP or KEY=A,B,C"


@dataclass(frozen=True)
class Variation:
    key: str
    values: Sequence[Any]
    """Every value, or only the two ends if `continuous`."""
    continuous: bool = False

    def draw(self, rng: np.random.Generator) -> Any:
        if self.continuous:
            return round(rng.uniform(*self.values), 6)
        return self.values[int(rng.integers(len(self.values)))]

    def numbers(self) -> NDArray[np.float64] | None:
        """The values, if they are all numbers."""
        if not all(isinstance(value, float | str) for value in self.values[:_LONGEST_LIST]):
            return None
        try:
            return np.array(self.values, float)
        except ValueError:
            return None


def parse_variation(text: str) -> Variation:
    """`key=0:10` is any value between, `key=0:10:2` a grid with both ends, `key=a,b` a list."""
    key, _, values = (part.strip() for part in text.partition("="))
    origin = f"--vary {text}"
    if not key or not values:
        raise InputError(f"{origin}: {_FORMS}.")
    if ":" not in values or set(values) & set("[{/\\"):
        return Variation(key.lower(), parse_yaml(f"[{values}]", origin) or [None])
    try:
        low, high, *step = numbers = [float(decimal_point(part)) for part in values.split(":")]
    except ValueError:
        raise InputError(f"{origin}: {_FORMS}.") from None
    if len(step) > 1 or not all(map(math.isfinite, numbers)) or low > high or min(step or [1]) <= 0:
        raise InputError(f"{origin}: {_FORMS}, with LOW at most HIGH and STEP above 0.")
    if not step and key.lower().endswith(_WHOLE):
        step = [1]
    if not step:
        return Variation(key.lower(), (low, high), continuous=True)
    steps = (high - low) / step[0] + 1 + 1e-9
    if steps > MAX_STEPS + 1:
        raise InputError(f"{origin}: has {steps:.0f} steps; the limit is {MAX_STEPS}.")
    return Variation(key.lower(), (low + step[0] * np.arange(int(steps))).round(9).tolist())


def check_variation(profile: Profile, variation: Variation) -> None:
    """Refuse a wrong key or value before any work is done."""
    values = variation.values
    if variation.continuous:
        values = [*values, variation.draw(np.random.default_rng(0))]
    elif isinstance(values[0], float):
        values = [*values[:2], values[-1]]
    for value in values:
        changed(profile, nested({variation.key: value}), "--vary")
