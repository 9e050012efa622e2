"""The same file under the names that different tools give it."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence

from callbench.core.audio import SUFFIXES
from callbench.core.listings import folded

Parts = tuple[str, ...]


def match_files(wanted: Sequence[str], known: Sequence[str]) -> list[int | None]:
    """Where each wanted name stands among the known ones, if it does.

    Two names match if they end alike, in as many folders as it takes for no other name on either
    side to end so. Letter case, the kind of slash and the audio format do not count.
    """
    exact = {name: index for index, name in enumerate(known)}
    found = {name: exact[name] for name in wanted if name in exact}
    if missing := set(wanted) - found.keys():
        ours, theirs = _by_ending(set(wanted)), _by_ending(exact)
        for name in missing:
            for ending in _endings(_parts(name)):
                if len(ours[ending]) == len(theirs[ending]) == 1:
                    found[name] = exact[theirs[ending][0]]
                    break
    return [found.get(name) for name in wanted]


def match_references(degraded: Sequence[str], references: Sequence[str]) -> list[str | None]:
    """Each file's reference: the one of its name, with any folders above that left out.

    Failing that, words that mark every file of one side only, as in `noisy_1` and `clean_1`, do not
    count, unless both sides are marked by a number, as `call7` and `call3` are.
    """
    if found := _same_names(degraded, references, set()):
        return found
    ours, theirs = ([set(_words(_parts(n)[-1])) for n in side] for side in (degraded, references))
    marks = [set.intersection(*a) - set.union(*b) for a, b in ((ours, theirs), (theirs, ours))]
    if not all(any(map(str.isdecimal, side)) for side in marks):
        found = _same_names(degraded, references, set.union(*marks))
    return found or [None] * len(degraded)


def _same_names(
    degraded: Sequence[str], references: Sequence[str], marks: set[str]
) -> list[str | None]:
    def key(name: str) -> Parts:
        *folders, stem = _parts(name)
        return *folders, " ".join(w for w in _words(stem) if w not in marks) if marks else stem

    by_key = defaultdict(list)
    for name in references:
        if key(name)[-1]:
            by_key[key(name)].append(name)
    candidates = (
        next((by_key[end] for end in _endings(key(name)) if end in by_key), []) for name in degraded
    )
    found = [
        each[0] if len(each) == 1 else name if name in each else None
        for name, each in zip(degraded, candidates, strict=True)
    ]
    return found if any(found) else []


def _parts(name: str) -> Parts:
    name = folded(name)
    return tuple(re.split(r"[\\/]+", name.rpartition(".")[0] if name.endswith(SUFFIXES) else name))


def _words(stem: str) -> list[str]:
    return re.findall(r"[^\W\d_]+|\d+", stem)


def _endings(parts: Parts) -> list[Parts]:
    return [parts[start:] for start in range(len(parts))]


def _by_ending(names: Iterable[str]) -> dict[Parts, list[str]]:
    grouped = defaultdict(list)
    for name in names:
        for ending in _endings(_parts(name)):
            grouped[ending].append(name)
    return grouped
