"""What an evaluation says in words: how it was done, and what limits it."""

from collections.abc import Mapping

from callbench.analysis.learning.comparing.metrics import Scores
from callbench.analysis.learning.dataset import RATINGS, Dataset
from callbench.analysis.learning.predictors import MODELS
from callbench.analysis.learning.results import SIMULATED_WARNING
from callbench.analysis.learning.settings import Adaptation
from callbench.analysis.learning.splits import Split
from callbench.core.wording import counted

FEW_TESTS = 50


def method(dataset: Dataset, plan: Split, commonest_share: float) -> str:
    partnered = any(example.partner for example in dataset.examples)
    who = {
        "pairs": "pairs who talked together",
        "groups": "groups linked by their calls",
        "talkers": "talkers" + ", not pairs (too few pairs kept to themselves)" * partnered,
    }[plan.held_out]
    noun = "rated call" if dataset.classes == RATINGS else "labelled clip"
    sizes = sorted({len(target.support) for target in plan.targets})
    calls = (f"{sizes[0]} to " if len(sizes) > 1 else "") + counted(sizes[-1], noun)
    return (
        f"Held out {who}: {counted(len(plan.targets), 'talker')} in "
        f"{counted(len(plan.folds), 'fold')}. Each talker gave {calls} for adaptation, and every "
        f"model was tested on the same {counted(len(plan.tests), f'other {noun}')}. Always "
        f"answering their commonest class would be right {commonest_share:.1%} of the time."
    )


def notes(
    dataset: Dataset,
    plan: Split,
    adaptation: Adaptation,
    folds: int | None,
    models: Mapping[str, Scores],
) -> list[str]:
    wanted = adaptation.count * (len(dataset.classes) if adaptation.of_each_class else 1)
    short = sum(len(target.support) < wanted for target in plan.targets)
    untested = len({example.talker for example in dataset.examples}) - len(plan.targets)
    replayed = dataset.simulated_talkers and any(MODELS[name].listens for name in models)
    candidates = [
        (dataset.simulated, SIMULATED_WARNING),
        (
            replayed,
            "Simulated talkers replay recordings, so the same words in the same voice can be on "
            "both sides of a split.",
        ),
        (
            len(plan.tests) < FEW_TESTS,
            f"Under {FEW_TESTS} test ratings cannot rank models; record more calls.",
        ),
        (
            short,
            f"{counted(short, 'talker')} had too few calls to adapt on the {wanted} asked for.",
        ),
        (untested, f"{counted(untested, 'talker')} went untested: nothing was left to learn from."),
        (len(plan.folds) < (folds or 0), f"There are too few {plan.held_out} for {folds} folds."),
        *(
            (True, f"The E-model gave {count} of the {len(plan.tests)} answers of {name}.")
            for name, scores in models.items()
            if name != "emodel" and (count := scores.answered_by.get("emodel"))
        ),
    ]
    return [note for applies, note in candidates if applies] + list(dataset.notes)
