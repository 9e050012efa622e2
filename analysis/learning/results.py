"""The outcome of an evaluation, as it is printed and as a corpus keeps it."""

from pathlib import Path
from typing import Literal, Self

from pydantic import ValidationError

from callbench.analysis.learning.comparing.breakdowns import Slice
from callbench.analysis.learning.comparing.controls import Control
from callbench.analysis.learning.comparing.curves import Curve
from callbench.analysis.learning.comparing.metrics import Scores
from callbench.analysis.learning.comparing.sample_map import SampleMap
from callbench.analysis.learning.comparing.voices import Quartiles
from callbench.analysis.learning.settings import Settings
from callbench.analysis.learning.splits import Split
from callbench.core.errors import InputError
from callbench.core.files import replacing
from callbench.core.places import EVALUATION
from callbench.recorder.records import Origin, Record

SIMULATED_WARNING = (
    "The ratings are simulated: they exercise the pipeline and are no evidence about people."
)


class HeldOut(Record):
    """One talker's part in an evaluation. The lists hold call ids."""

    talker: str
    fold: int
    adaptation: list[str]
    test: list[str]

    @classmethod
    def all_of(cls, plan: Split) -> list[Self]:
        return [
            cls(
                talker=target.talker,
                fold=number,
                adaptation=sorted(example.call for example in target.support),
                test=sorted(example.call for example in target.test),
            )
            for number, fold in enumerate(plan.folds, 1)
            for target in fold.targets
        ]


class Evaluation(Record):
    format: Literal[1] = 1
    models: dict[str, Scores]
    controls: dict[str, dict[str, Control]]
    """`shuffled` and `pauses`, then by model."""
    simulated: bool
    ratings: Origin
    simulated_talkers: bool
    classes: tuple[str, ...]
    tested: int
    commonest_share: float
    """The accuracy of always answering the commonest class of the test set."""
    held_out: str
    folds: int
    method: str
    notes: list[str]
    skipped: list[str]
    breakdowns: dict[str, list[Slice]]
    curves: dict[str, dict[str, Curve]]
    """By what varies, then by model."""
    sample_map: SampleMap | None
    voices: dict[str, list[Quartiles]]
    corpus_size: tuple[int, int] | None
    """The calls and ratings that the corpus held. None for a folder."""
    settings: Settings
    talkers: list[HeldOut]

    def table(self) -> tuple[list[str], list[list[object]]]:
        """A header, and a row for each model. The controls' columns hold balanced accuracies."""
        header = ["model", "accuracy", "95% interval", "macro F1", "AUC", "MAE", "balanced"]
        rows: list[list[object]] = []
        for name, scores in self.models.items():
            interval = scores.intervals.get("accuracy")
            controls = (each.get(name) for each in self.controls.values())
            rows.append(
                [
                    name,
                    f"{scores.accuracy:.1%}",
                    interval and "{:.0%}-{:.0%}".format(*interval),
                    *(scores.f1, scores.auc, scores.mae, f"{scores.balanced_accuracy:.1%}"),
                    *(one and f"{one.balanced_accuracy:.1%}" for one in controls),
                    self.ratings,
                ]
            )
        return [*header, *self.controls, "ratings"], rows

    def keep(self, path: Path) -> None:
        with replacing(path) as scratch:
            scratch.write_text(self.model_dump_json(indent=1), encoding="utf-8")

    @classmethod
    def latest(cls, folder: Path) -> Self | None:
        path = folder / EVALUATION
        try:
            return cls.model_validate_json(path.read_bytes()) if path.exists() else None
        except ValidationError:
            raise InputError(
                f"{path}: damaged, or from another version; run `callbench evaluate` again."
            ) from None
