"""Trained models on disk: safetensors, with a card in the header. Loading one runs no code."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from importlib import import_module
from pathlib import Path
from typing import Any, Literal, Protocol

import numpy as np
from numpy.typing import NDArray
from pydantic import Field, JsonValue

from callbench.analysis.learning.predictors import Predictor, find_model
from callbench.analysis.learning.settings import Settings
from callbench.core.errors import InputError
from callbench.core.extras import require
from callbench.core.files import replacing
from callbench.recorder.records import Origin, Record

_CARD = "callbench"

Tensors = dict[str, NDArray[Any]]


class Card(Record):
    """What a model is and what it learnt from."""

    format: Literal[1] = 1
    model: str
    simulated: bool
    ratings: Origin
    simulated_talkers: bool
    classes: tuple[str, ...]
    ordered: bool
    talkers: int
    examples: int
    adapted_on: int = 0
    """Rated calls of one talker that it has been adapted on since."""
    settings: Settings
    details: dict[str, JsonValue] = Field(default_factory=dict)
    """What only this kind of model has to say."""


@dataclass(frozen=True)
class Stored:
    tensors: Tensors
    settings: Settings
    """With whatever was left to follow the data filled in."""
    details: dict[str, JsonValue] = field(default_factory=dict)


class Storable(Predictor, Protocol):
    def stored(self) -> Stored:
        """All that its module's `load(tensors, card)` needs, adaptation included."""


def save_model(model: Storable, card: Card, path: Path) -> Card:
    """Write the model. Returns the card as stored, with the model's own settings and details."""
    from safetensors.numpy import save

    stored = model.stored()
    card = card.model_copy(update={"settings": stored.settings, "details": stored.details})
    tensors = {name: np.asarray(tensor, order="C") for name, tensor in stored.tensors.items()}
    with replacing(path, durable=True) as scratch:
        scratch.write_bytes(save(tensors, {_CARD: card.model_dump_json()}))
    return card


def read_card(path: Path | str) -> Card:
    """What a model file is, and what it learnt from."""
    with _opened(Path(path)) as (_, card):
        return card


def load_model(path: Path, encoder: str | None = None) -> tuple[Storable, Card]:
    """A model's `load` raises KeyError or ValueError for tensors that are not its own.

    `encoder` says where the one that it was trained with is now.
    """
    with _opened(path) as (tensors, card):
        kind = find_model(card.model, str(path))
        if not kind.stores:
            raise ValueError(card.model)
        if encoder:
            card = card.model_copy(update={"settings": replace(card.settings, encoder=encoder)})
        return import_module(kind.module, __package__).load(tensors, card), card


@contextmanager
def _opened(path: Path) -> Iterator[tuple[Tensors, Card]]:
    require("learn", "safetensors")
    from safetensors import SafetensorError, safe_open

    if not path.is_file():
        raise InputError(f"{path}: no such file; check the path.")
    try:
        with safe_open(path, "numpy") as file:
            card = Card.model_validate_json((file.metadata() or {}).get(_CARD, ""))
            yield {name: file.get_tensor(name) for name in file.offset_keys()}, card
    except (SafetensorError, KeyError, ValueError):
        raise InputError(
            f"{path}: not a model that this callbench can read; "
            "upgrade callbench, or make the file again with `callbench train`."
        ) from None


def check_shapes(tensors: Tensors, shapes: Mapping[str, tuple[int, ...]]) -> None:
    for name, shape in shapes.items():
        if tensors[name].shape != shape:
            raise ValueError(name)
