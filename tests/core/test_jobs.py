import signal
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import count, islice

import pytest

from callbench.core import jobs
from callbench.core.errors import InputError


def root(number):
    if number < 0:
        raise InputError(f"{number} is negative")
    return number**0.5


@pytest.mark.parametrize("pool", [jobs.processes, jobs.threads])
@pytest.mark.parametrize("workers", [1, 3])
def test_a_bad_item_does_not_stop_a_batch(pool, workers):
    with pool(workers) as running:
        results = list(running.map(partial(jobs.attempt, root), [4, -1, 9]))
    assert sorted(map(str, results)) == ["-1 is negative", "2.0", "3.0"]


def test_items_are_taken_only_a_little_ahead():
    items = count()
    with jobs.threads(2) as pool:
        assert len(list(islice(pool.map(root, items), 10))) == 10
    assert next(items) < 20


def test_ctrl_c_waits_until_a_job_has_been_handed_over():
    handed = []

    class Interrupted(ThreadPoolExecutor):
        def submit(self, job, item):
            signal.raise_signal(signal.SIGINT)
            handed.append(item)
            return super().submit(job, item)

    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        with Interrupted() as executor, pytest.raises(KeyboardInterrupt):
            list(jobs.Pool(executor, 2).map(root, [4, 9]))
    finally:
        signal.signal(signal.SIGINT, before)
    assert handed == [4]
