"""Turns at starting phones, which takes more CPU than many seconds of their call."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager

_CORES_PER_START = 2
"""One for each phone. More starts at once finish no sooner, and stall the calls under way."""
_MOST_STARTS_PER_CORE = 2


class Starts:
    def __init__(self, cores: int, patience_s: float = 2.0) -> None:
        self._with_cores = threading.Semaphore(max(cores // _CORES_PER_START, 1))
        self._at_most = threading.Semaphore(_MOST_STARTS_PER_CORE * cores)
        self._patience_s = patience_s

    @contextmanager
    def turn(self) -> Iterator[None]:
        """The next few lose patience with phones that wait on a silent PBX or on impaired SIP."""
        with self._at_most:
            has_cores = self._with_cores.acquire(timeout=self._patience_s)
            try:
                yield
            finally:
                if has_cores:
                    self._with_cores.release()
