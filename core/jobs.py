"""The job pool."""

import logging
import multiprocessing
import os
import signal
import sys
import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import (
    CancelledError,
    Executor,
    Future,
    ProcessPoolExecutor,
    ThreadPoolExecutor,
)
from contextlib import contextmanager
from contextvars import ContextVar
from itertools import islice
from queue import SimpleQueue
from typing import TypeVar

from callbench.core.errors import InputError, RigError
from callbench.core.extras import require

_ANSWER_S = 10

Item = TypeVar("Item")
Result = TypeVar("Result")


def cores() -> int:
    """How many cores this process may use."""
    return len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1


class Pool:
    def __init__(self, executor: Executor | None, workers: int) -> None:
        self._executor, self.workers = executor, workers

    def map(self, job: Callable[[Item], Result], items: Iterable[Item]) -> Iterator[Result]:
        """Results as they finish. Few items are taken ahead, so any number of them may come."""
        if self._executor is None:
            yield from map(job, items)
            return
        waiting, running = iter(items), 0
        finished: SimpleQueue[Future[Result]] = SimpleQueue()
        while True:
            for item in islice(waiting, 2 * self.workers - running):
                with _uninterrupted():
                    self._executor.submit(job, item).add_done_callback(finished.put)
                running += 1
            if not running:
                return
            done = [finished.get(), *(finished.get() for _ in range(finished.qsize()))]
            running -= len(done)
            # What finished beside a failure is still handed over.
            for future in sorted(done, key=lambda future: future.exception() is not None):
                yield future.result()


_CLUSTER: ContextVar[Pool | None] = ContextVar("cluster", default=None)


@contextmanager
def cluster(address: str | None) -> Iterator[None]:
    """Within the block, `processes` are the workers of the Dask scheduler at `address`, if any."""
    if address is None:
        yield
        return
    require("cluster", "distributed")
    from distributed import Client, KilledWorker

    logging.getLogger("distributed").setLevel(logging.CRITICAL)  # it logs whole tracebacks
    try:
        client = Client(address, timeout=_ANSWER_S, set_as_default=False)
    except (OSError, ValueError) as error:
        raise RigError(f"no Dask scheduler answers at {address}; check the address.") from error
    with client:
        try:
            client.wait_for_workers(1, _ANSWER_S)
        except TimeoutError:
            raise RigError(f"the Dask scheduler at {address} has no worker; start one.") from None
        token = _CLUSTER.set(Pool(client.get_executor(pure=False), sum(client.nthreads().values())))
        try:
            yield
        except (CancelledError, KilledWorker, OSError) as error:
            if isinstance(error, OSError) and client.status == "running":
                raise
            raise RigError(
                f"the Dask cluster at {address} stopped answering; the same command resumes."
            ) from error
        finally:
            _CLUSTER.reset(token)


@contextmanager
def processes(workers: int) -> Iterator[Pool]:
    """For work that keeps a core busy. One worker is this process itself."""
    if workers and (remote := _CLUSTER.get()):
        yield remote
        return
    if workers <= 1:
        yield Pool(None, 1)
        return
    # Forked workers start at once, and need no `if __name__` guard in the user's script.
    context = multiprocessing.get_context("fork" if sys.platform == "linux" else None)
    with _closing(ProcessPoolExecutor(workers, context, _follow_parent)) as executor:
        with _uninterrupted():
            executor.submit(int).result()  # fork now, before a progress bar starts its thread
        yield Pool(executor, workers)


@contextmanager
def threads(workers: int) -> Iterator[Pool]:
    """For work that mostly waits. When the block fails, running jobs are not waited for."""
    with _closing(ThreadPoolExecutor(workers), wait=False) as executor:
        yield Pool(executor, workers)


def attempt(job: Callable[[Item], Result], item: Item) -> Result | InputError:
    """Run one job of a batch, which must go on whatever is wrong with that job's input."""
    try:
        return job(item)
    except InputError as error:
        return error


@contextmanager
def _uninterrupted() -> Iterator[None]:
    """Put off Ctrl-C. Inside an unfinished future it can leave a lock held, and hang the pool."""
    before = signal.getsignal(signal.SIGINT)
    if not callable(before) or threading.current_thread() is not threading.main_thread():
        yield
        return
    came: list[int] = []
    signal.signal(signal.SIGINT, lambda number, frame: came.append(number))
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, before)
        if came:
            signal.raise_signal(signal.SIGINT)


@contextmanager
def _closing(executor: Executor, wait: bool = True) -> Iterator[Executor]:
    try:
        yield executor
    finally:
        executor.shutdown(wait, cancel_futures=True)


def _follow_parent() -> None:
    """Leave Ctrl-C to the parent, and end when it does, even if it is killed."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)

    def watch() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    threading.Thread(target=watch, daemon=True).start()
