"""Progress on stderr, with the time left."""

import os
import sys
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from datetime import timedelta
from typing import Protocol, TypeVar

T = TypeVar("T")
_QUIET_S, _LONGEST_QUIET_S = 2.0, 60.0

_counts: list[Callable[[], str | None]] = []
"""What each running tracker would have the clock say."""
_over = threading.Event()
_clocks: list[threading.Thread] = []


class Tracker(Protocol):
    """Passes items through while it reports on them. Library functions default to `silent`."""

    def __call__(self, items: Iterable[T], label: str, total: int) -> Iterable[T]: ...


def silent(items: Iterable[T], label: str, total: int) -> Iterable[T]:
    return items


def on_stderr(items: Iterable[T], label: str, total: int) -> Iterable[T]:
    """A bar on a terminal; in a log, a count for the clock's lines."""
    return (_bar if sys.stderr.isatty() else _count)(items, label, total)


def start_clock() -> None:
    """Print a line now and then, so that no job is silent, even one with nothing to count."""
    start = time.monotonic()

    def tick() -> None:
        while not _over.wait(min(max(_QUIET_S, (time.monotonic() - start) / 4), _LONGEST_QUIET_S)):
            latest = _counts[-1:]
            if line := latest[0]() if latest else f"Working: {_hms(time.monotonic() - start)}":
                # Not `print`: a worker that is forked meanwhile would inherit its lock.
                with suppress(OSError):
                    os.write(2, f"{line}\n".encode())

    clock = threading.Thread(target=tick, daemon=True)
    clock.start()
    _clocks.append(clock)


def stop_clock() -> None:
    """The work is done. No line of progress comes after what is printed next."""
    _over.set()
    for clock in _clocks:
        clock.join()


def _bar(items: Iterable[T], label: str, total: int) -> Iterator[T]:
    from rich.console import Console
    from rich.progress import MofNCompleteColumn, Progress

    columns = (*Progress.get_default_columns(), MofNCompleteColumn())
    bar = Progress(*columns, console=Console(stderr=True), speed_estimate_period=3600)
    with _saying(lambda: None), bar:
        yield from bar.track(items, total=total, description=label)


def _count(items: Iterable[T], label: str, total: int) -> Iterator[T]:
    """Read by the clock: jobs that run side by side finish together, and the first of them says
    nothing of the rate."""
    start = latest = time.monotonic()
    done = 0

    def line() -> str:
        if not done:
            return f"{label}: 0/{total}"
        left_s = max((latest - start) * total / done - (time.monotonic() - start), 0)
        return f"{label}: {done}/{total}, {_hms(left_s)} left"

    with _saying(line):
        for item in items:
            yield item
            done, latest = done + 1, time.monotonic()


@contextmanager
def _saying(line: Callable[[], str | None]) -> Iterator[None]:
    _counts.append(line)
    try:
        yield
    finally:
        _counts.remove(line)


def _hms(seconds: float) -> timedelta:
    return timedelta(seconds=round(seconds))
