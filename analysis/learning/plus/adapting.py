"""Make a stored model one talker's own."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import cast

from callbench.analysis.learning.dataset import Example, by_talker
from callbench.analysis.learning.folders import canonical
from callbench.analysis.learning.model_file import Card, Storable, load_model, save_model
from callbench.analysis.learning.plus.assessing import recording
from callbench.analysis.learning.settings import Columns
from callbench.analysis.learning.sources import load_dataset
from callbench.analysis.learning.speech import audible
from callbench.core.documents import suggestion
from callbench.core.errors import InputError
from callbench.core.outputs import check_output


@dataclass(frozen=True)
class Adapted:
    card: Card
    skipped: tuple[str, ...]


def adapt(
    calls: Mapping[Path | str, object] | Path | str,
    model: Path | str,
    out: Path | str,
    *,
    talker: str | None = None,
    label: str | None = None,
    encoder: str | None = None,
) -> Adapted:
    """Adapt on recordings and their ratings, or on a talker's calls in a corpus or folder."""
    model, out = Path(model), Path(out)
    predictor, card = load_model(model, encoder)
    if card.adapted_on:
        raise InputError(
            f"{model}: is already one talker's; adapt the model that `train` wrote, "
            "on all of that talker's rated calls."
        )
    skipped: tuple[str, ...] = ()
    if isinstance(calls, Mapping):
        source = model
        support = [
            recording(Path(path), _label(card, str(rating), path)) for path, rating in calls.items()
        ]
        if not support:
            raise InputError("no calls to adapt on; give at least one, as in call.wav=4.")
    else:
        source = Path(calls)
        dataset = load_dataset(source, None, Columns(label), fewest_classes=1)
        own = [
            replace(e, label=_label(card, dataset.classes[e.label], e.audio))
            for e in _own(by_talker(dataset.examples), talker, source)
        ]
        dataset = audible(replace(dataset, examples=tuple(own)))
        support, skipped = list(dataset.examples), dataset.skipped
        card = card.model_copy(
            update={
                "simulated": card.simulated or dataset.simulated,
                "simulated_talkers": card.simulated_talkers or dataset.simulated_talkers,
            }
        )
    check_output(out, "model", source, model, *(example.audio for example in support))
    card = card.model_copy(update={"adapted_on": len(support)})
    adapted = cast(Storable, predictor.adapted(support))
    return Adapted(save_model(adapted, card, out), skipped)


def _own(talkers: dict[str, list[Example]], talker: str | None, source: Path) -> list[Example]:
    if talker is None and len(talkers) == 1:
        (talker,) = talkers
    if talker is None:
        raise InputError(f"{source}: holds {len(talkers)} talkers; choose one with --talker.")
    if talker not in talkers:
        raise InputError(f"{source}: has no talker '{talker}'; {suggestion(talker, list(talkers))}")
    return talkers[talker]


def _label(card: Card, rating: str, path: Path | str) -> int:
    if canonical(rating.strip()) not in card.classes:
        raise InputError(
            f"{path}: the rating is '{rating}'; it must be one of {', '.join(card.classes)}."
        )
    return card.classes.index(canonical(rating.strip()))
