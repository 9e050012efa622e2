"""Train a model on every rated call and store it."""

from dataclasses import dataclass
from pathlib import Path
from typing import cast

from callbench.analysis.learning.dataset import by_talker
from callbench.analysis.learning.model_file import Card, Storable, save_model
from callbench.analysis.learning.predictors import DEFAULT_MODEL, MODELS, find_model
from callbench.analysis.learning.results import SIMULATED_WARNING
from callbench.analysis.learning.settings import Columns, Settings
from callbench.analysis.learning.sources import load_dataset
from callbench.analysis.learning.speech import audible
from callbench.core.errors import InputError
from callbench.core.extras import require
from callbench.core.outputs import check_output
from callbench.core.progress import Tracker, silent
from callbench.recorder.records import Origin


@dataclass(frozen=True)
class Trained:
    card: Card
    notes: tuple[str, ...]
    skipped: tuple[str, ...]


def train(
    source: Path | str,
    out: Path | str,
    settings: Settings | None = None,
    *,
    model: str | None = None,
    ratings: Origin | None = None,
    columns: Columns | None = None,
    track: Tracker = silent,
) -> Trained:
    """Train on every rated call of a corpus or folder, and write the model to `out`."""
    source, out = Path(source), Path(out)
    settings, name = settings or Settings(), (model or DEFAULT_MODEL).lower()
    kind = find_model(name, "--model")
    if not kind.stores:
        storable = " or ".join(other for other, row in MODELS.items() if row.stores)
        raise InputError(f"--model: {name} is only a baseline for `evaluate`; train {storable}.")
    require("learn", "safetensors")
    dataset = load_dataset(source, ratings, columns)
    check_output(out, "model", source)
    dataset = audible(dataset, track)
    card = Card(
        model=name,
        simulated=dataset.simulated,
        ratings=dataset.origin,
        simulated_talkers=dataset.simulated_talkers,
        classes=dataset.classes,
        ordered=dataset.ordered,
        talkers=len(by_talker(dataset.examples)),
        examples=len(dataset.examples),
        settings=settings,
    )
    card = save_model(cast(Storable, kind.fit(dataset, settings, track)), card, out)
    warnings = (SIMULATED_WARNING,) if dataset.simulated else ()
    return Trained(card, (*warnings, *dataset.notes), dataset.skipped)
