"""Data sets from a corpus."""

from collections import Counter
from pathlib import Path

from callbench.analysis.learning.dataset import RATINGS, Conditions, Dataset, Example
from callbench.analysis.learning.folders import labelled_folder
from callbench.analysis.learning.settings import Columns
from callbench.core.errors import InputError
from callbench.core.places import CACHE, DATABASE, METADATA, is_corpus
from callbench.recorder.corpus import Corpus
from callbench.recorder.records import HEARS, SPEAKS, Call, Origin, Rating


def load_dataset(
    source: Path,
    ratings: Origin | None = None,
    columns: Columns | None = None,
    fewest_classes: int = 2,
) -> Dataset:
    """The rated calls of a corpus, or the labelled clips of a folder with `metadata.csv`."""
    # Absolute, as a cluster's workers have working folders of their own.
    source, columns = source.absolute(), columns or Columns()
    if is_corpus(source):
        if columns != Columns():
            raise InputError(
                f"{source}: is a corpus, whose labels are its ratings; "
                "leave out --label, --split-by and --classes."
            )
        return rated_calls(Corpus(source), ratings)
    if not (source / METADATA).exists():
        raise InputError(
            f"{source}: has neither {DATABASE} nor {METADATA}; give a folder that "
            f"`callbench run` made, or list file_name, speaker and a label in {METADATA}."
        )
    return labelled_folder(source, columns, fewest_classes)


def rated_calls(corpus: Corpus, origin: Origin | None = None) -> Dataset:
    """A corpus's ratings of one origin. By default, people's come before simulated ones."""
    ratings = corpus.ratings()
    present = sorted({rating.origin for rating in ratings}, key=lambda o: (o == "simulated", o))
    if not present:
        raise InputError(f"{corpus.root}: has no rated calls; record some with `callbench run`.")
    origin = origin or present[0]
    if origin not in present:
        raise InputError(
            f"{corpus.root}: has no {origin} ratings; use --ratings {' or '.join(present)}."
        )
    calls = {call.id: call for call in corpus.calls()}
    made: Counter[str] = Counter()
    examples = []
    for rating in ratings:
        if rating.origin == origin:
            examples.append(_example(corpus.root, calls[rating.call], rating, made[rating.rater]))
            made[rating.rater] += 1
    return Dataset(
        path=corpus.root,
        classes=RATINGS,
        examples=tuple(examples),
        origin=origin,
        simulated_talkers=any(calls[example.call].simulated_talkers for example in examples),
        notes=tuple(
            f"The corpus's {other} ratings were left out; --ratings {other} uses them instead."
            for other in present
            if other != origin
        ),
        cache=corpus.root / CACHE,
    )


def _example(root: Path, call: Call, rating: Rating, earlier_calls: int) -> Example:
    spoken, heard = call.direction(SPEAKS[rating.side]), call.direction(HEARS[rating.side])
    return Example(
        call=call.id,
        talker=spoken.talker,
        audio=root / spoken.mic,
        label=rating.score - 1,
        group=call.id,
        partner=heard.talker,
        mos=heard.emodel.common_mos,
        conditions=Conditions(
            loss_pct=heard.measured.loss_pct,
            late_pct=heard.measured.late_pct,
            burst_ratio=heard.measured.burst_ratio,
            delay_ms=heard.measured.delay_ms,
            jitter_ms=heard.measured.jitter_ms,
            mouth_to_ear_ms=heard.measured.mouth_to_ear_ms,
            room_dba=spoken.requested.channel.ps,
            partner_mos=spoken.emodel.common_mos,
            earlier_calls=earlier_calls,
            fatigue=rating.fatigue,
            reference=root / (heard.source or heard.mic),
            received=root / heard.received,
        ),
        utterance=call.checksums.get(spoken.source or spoken.mic),
    )
