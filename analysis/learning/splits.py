"""Who and what is held out. No talker, test call or test utterance of a fold is in its source."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from callbench.analysis.learning.dataset import Dataset, Example, by_talker
from callbench.analysis.learning.settings import Adaptation
from callbench.core.errors import InputError
from callbench.core.seeds import generator
from callbench.core.wording import counted

DEFAULT_FOLDS = 4

_LARGEST_CIRCLE = 2 / 3


@dataclass(frozen=True)
class Target:
    talker: str
    support: Sequence[Example]
    test: Sequence[Example]
    pool: Sequence[Example]
    """All that any adaptation may draw from, in the order of drawing."""
    reserved: Sequence[Example]
    """The part of `test` that has nothing in common with `pool`."""


@dataclass(frozen=True)
class Fold:
    source: tuple[Example, ...]
    targets: tuple[Target, ...]


@dataclass(frozen=True)
class Split:
    held_out: str
    """`pairs`, `groups` (of more than two, linked by their calls) or `talkers`."""
    folds: tuple[Fold, ...]

    @cached_property
    def targets(self) -> list[Target]:
        return [target for fold in self.folds for target in fold.targets]

    @cached_property
    def tests(self) -> list[Example]:
        return [example for target in self.targets for example in target.test]


def divide(
    own: Sequence[Example], adaptation: Adaptation, rng: np.random.Generator
) -> tuple[Sequence[Example], Sequence[Example]]:
    """A talker's examples, shuffled, as those to adapt on and those to test on."""
    target = _target(own, adaptation, rng)
    return target.support, target.test


def draw(examples: Sequence[Example], adaptation: Adaptation) -> list[Example]:
    """The first so many examples, of each class or of any."""
    chosen = []
    drawn: Counter[int | None] = Counter()
    for example in examples:
        kind = example.label if adaptation.of_each_class else None
        if drawn[kind] < adaptation.count:
            drawn[kind] += 1
            chosen.append(example)
    return chosen


def split(dataset: Dataset, adaptation: Adaptation, folds: int | None, seed: int) -> Split:
    """Hold out partners together where that leaves enough to learn from, or else single talkers."""
    talkers = by_talker(dataset.examples)
    units = _circles(talkers)
    largest = max(map(len, units))
    if largest > _LARGEST_CIRCLE * len(talkers):
        units, largest = [[talker] for talker in talkers], 1
    units = [units[index] for index in generator(seed, "folds").permutation(len(units))]

    def in_folds(count: int) -> list[Fold]:
        held = [set().union(*units[start::count]) for start in range(min(count, len(units)))]
        return [fold for names in held if (fold := _fold(talkers, names, adaptation, seed)).source]

    # Where partners mix, a fold of many talkers can be in every call. One talker seldom is.
    made = in_folds(folds or DEFAULT_FOLDS) or in_folds(len(units))
    if not made:
        calls = len({example.call for example in dataset.examples})
        raise InputError(
            f"{dataset.path}: too few ratings. With {counted(calls, 'rated call')} by "
            f"{counted(len(talkers), 'talker')}, nothing is left to learn from once a talker and "
            "their test calls and utterances are held out; record calls by at least 2 pairs, "
            "and for a useful result 20 calls by each of 4 pairs."
        )
    return Split({1: "talkers", 2: "pairs"}.get(largest, "groups"), tuple(made))


def _fold(
    talkers: dict[str, list[Example]], held: set[str], adaptation: Adaptation, seed: int
) -> Fold:
    targets = tuple(
        _target(talkers[talker], adaptation, generator(seed, "support", talker))
        for talker in sorted(held)
    )
    tested = [example for target in targets for example in target.test]
    others = [e for talker, own in talkers.items() if talker not in held for e in own]
    return Fold(tuple(_apart(others, tested, by_group=False)), targets)


def _target(own: Sequence[Example], adaptation: Adaptation, rng: np.random.Generator) -> Target:
    """A third of the groups is reserved first, so a talker with few adapts on fewer than asked."""
    shuffled = [own[index] for index in rng.permutation(len(own))]
    groups = list(dict.fromkeys(example.group for example in shuffled))
    last = set(groups[len(groups) * 2 // 3 :])
    reserved = [example for example in shuffled if example.group in last]
    pool = _apart(shuffled, reserved)
    support = draw(pool, adaptation)
    return Target(own[0].talker, support, _apart(shuffled, support), pool, reserved)


def _apart(
    examples: Sequence[Example], others: Sequence[Example], by_group: bool = True
) -> list[Example]:
    """The examples that share no call, utterance or group with any of the others."""
    calls, utterances = {e.call for e in others}, {e.utterance for e in others} - {None}
    groups = {e.group for e in others if by_group}
    return [
        e
        for e in examples
        if not (e.call in calls or e.utterance in utterances or e.group in groups)
    ]


def _circles(talkers: dict[str, list[Example]]) -> list[list[str]]:
    """Talkers linked, directly or through others, by having talked together."""
    circle = {talker: frozenset([talker]) for talker in talkers}
    for talker, own in talkers.items():
        for partner in {example.partner for example in own}:
            if partner in circle and partner not in circle[talker]:
                joined = circle[talker] | circle[partner]
                circle.update(dict.fromkeys(joined, joined))
    return sorted(map(sorted, set(circle.values())))
