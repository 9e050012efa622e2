import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from callbench.testbed.stack.starts import Starts


@pytest.mark.parametrize(
    ("cores", "patience_s", "at_once"), [(1, 30, 1), (3, 30, 1), (8, 30, 4), (2, 0.001, 4)]
)
def test_a_start_has_two_cores_until_the_next_few_lose_patience(cores, patience_s, at_once):
    starts, inside, seen = Starts(cores, patience_s), set(), []
    together = threading.Barrier(at_once, timeout=30)

    def start(call):
        with starts.turn():
            inside.add(call)
            together.wait()
            time.sleep(0.01)
            seen.append(len(inside))
            inside.remove(call)

    with ThreadPoolExecutor(12) as pool:
        list(pool.map(start, range(12)))
    assert max(seen) == at_once
