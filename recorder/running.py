"""Record a campaign into a corpus."""

import logging
from collections.abc import Generator, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from callbench.core import jobs
from callbench.core.errors import InputError, RigError
from callbench.core.progress import Tracker, silent
from callbench.core.wording import first_and_more
from callbench.profiles.schema import DIRECTIONS
from callbench.recorder.attempts import Miss, persist
from callbench.recorder.campaign import Campaign, load_campaign
from callbench.recorder.corpus import Corpus
from callbench.recorder.lanes import place_in_lanes
from callbench.recorder.placing import Placed, place, trace_version
from callbench.recorder.records import Call
from callbench.recorder.schedule import Booking, schedule
from callbench.testbed.backend import PbxError
from callbench.testbed.fitness import check_carried
from callbench.testbed.talkers.speech import built_in_talkers, find_talkers
from callbench.testbed.twin.backend import Twin

if TYPE_CHECKING:
    from callbench.testbed.stack.pbx import Pbx

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Outcome:
    calls: list[Call]
    """The campaign's calls that the corpus now holds."""
    placed: int
    """How many of them this run placed."""
    faults: list[InputError]
    """Speech files that could not be used."""
    misses: list[Miss]
    """The calls that have no record because of the rig or of the PBX under test."""


class BrokenRunError(RigError):
    """The rig broke in mid-run. The calls in `outcome` are in the corpus; the rest are misses."""

    def __init__(self, cause: str, outcome: Outcome) -> None:
        super().__init__(cause)
        self.outcome = outcome


def run(
    campaign: Campaign | Path | str | Mapping[str, Any],
    out: Path | str,
    *,
    lanes: int | None = None,
    track: Tracker = silent,
) -> Outcome:
    """Place those of a campaign's calls that the corpus `out` lacks, `lanes` at a time."""
    if not isinstance(campaign, Campaign):
        campaign = load_campaign(campaign)
    talkers, faults = find_talkers(campaign.speech) if campaign.speech else (built_in_talkers(), [])
    bookings = {booking.id: booking for booking in schedule(campaign, talkers)}
    for profile in campaign.profiles:
        check_carried(profile, campaign.backend, campaign.duration_s)
    pbx = _pbx_under_test(campaign)
    _warn_of_late_events(campaign)
    with Corpus.recording(Path(out)) as corpus:
        done = {call.id: call for call in corpus.calls() if call.id in bookings}
        voices = {(talker.name, talker.fingerprint) for talker in talkers}
        for call in done.values():
            _check_same(call, bookings[call.id], voices, pbx.digest if pbx else None, corpus.root)
        pending = [booking for booking in bookings.values() if booking.id not in done]
        before = len(done)
        misses: dict[str, Miss] = {}

        def outcome() -> Outcome:
            return Outcome(
                calls=[done[call_id] for call_id in bookings if call_id in done],
                placed=len(done) - before,
                faults=list({str(fault): fault for fault in faults}.values()),
                misses=[misses[call_id] for call_id in bookings if call_id in misses],
            )

        try:
            with closing(_place_all(pending, corpus.root, lanes, pbx)) as results:
                for result in track(results, "Calls", len(pending)):
                    if isinstance(result, InputError):
                        faults.append(result)
                    elif isinstance(result, Miss):
                        misses[result.id] = result
                    else:
                        corpus.add(result.call, result.ratings, result.position)
                        done[result.call.id] = result.call
        except RigError as error:
            for booking in pending:
                if booking.id not in done:
                    misses.setdefault(booking.id, Miss.of(booking, error))
            raise BrokenRunError(str(error), outcome()) from error
    return outcome()


def _place_all(
    pending: Sequence[Booking], root: Path, lanes: int | None, pbx: "Pbx | None"
) -> Generator[Placed | Miss | InputError, None, None]:
    if not pending:
        return
    if pending[0].backend == "sim":
        with jobs.processes(min(lanes or jobs.cores(), len(pending))) as pool:
            yield from pool.map(partial(persist, partial(place, Twin(), root.absolute())), pending)
        return
    from callbench.testbed.stack.backend import MOST_LANES, docker_backend

    try:
        with docker_backend(pbx) as stack:
            lanes = min(lanes or stack.lanes, MOST_LANES)
            yield from place_in_lanes(partial(place, stack, root), pending, lanes)
    except PbxError as error:  # It never started.
        yield from (Miss.of(booking, error) for booking in pending)


def _pbx_under_test(campaign: Campaign) -> "Pbx | None":
    if not campaign.pbx:
        return None
    from callbench.testbed.stack.pbx import Pbx

    return Pbx.find(campaign.pbx.image, campaign.pbx.config)


def _check_same(
    call: Call, booking: Booking, voices: set[tuple[str, int]], pbx: str | None, root: Path
) -> None:
    """A corpus is resumed only by the campaign that it was recorded with."""
    directions = [(call.direction(name), booking.profile.direction(name)) for name in DIRECTIONS]
    same = {
        "backend": call.backend == booking.backend,
        "pbx": call.versions.get("pbx") == pbx,
        "seed": call.seed == booking.seed,
        "duration_s": call.duration_s == booking.duration_s,
        "speech": all((stored.talker, stored.speech) in voices for stored, _ in directions),
        "panel": call.reaction == (booking.panel and booking.panel.reaction),
        "profile": all(stored.requested == asked for stored, asked in directions),
        "trace": call.versions.get("trace") == trace_version(booking).get("trace"),
    }
    if changed := [setting for setting, is_same in same.items() if not is_same]:
        raise InputError(
            f"{root}: its call {call.id} was recorded with another {changed[0]}; "
            "give a new folder, or undo the change to resume."
        )


def _warn_of_late_events(campaign: Campaign) -> None:
    late = [
        profile.name
        for profile in campaign.profiles
        if any(
            at_s >= campaign.duration_s
            for name in DIRECTIONS
            for at_s in profile.direction(name).network.events_s
        )
    ]
    if late:
        _log.warning(
            "Calls of %g s end before an outage or a change of %s begins.",
            campaign.duration_s,
            first_and_more(late),
        )
