import subprocess
import sys

import pytest

from support import PROGRESS

SCRIPT = """
import time
from callbench.core import progress

progress._QUIET_S = 0.05
progress.start_clock()
time.sleep(0.3)
for _ in progress.on_stderr(range(3), "Calls", 3):
    time.sleep(0.3)
progress.stop_clock()
time.sleep(0.1)
print("the end", file=__import__("sys").stderr)
time.sleep(0.6)
"""


def test_a_job_is_never_silent_and_the_clock_stops_with_it():
    result = subprocess.run([sys.executable, "-c", SCRIPT], capture_output=True, text=True)
    lines = result.stderr.splitlines()
    assert lines[0].startswith("Working: 0:00:0")
    assert any(line.startswith("Calls: ") and line.endswith(" left") for line in lines)
    assert (lines[-1], result.stdout) == ("the end", "")
    assert PROGRESS.sub("", result.stderr) == "the end\n"


@pytest.mark.parametrize("command", ["emodel --set ppl=120", "emodel -p nowhere.yaml"])
def test_a_slow_refusal_shows_progress_and_ends_with_its_one_message(command):
    hurried = (
        "from callbench.core import progress; progress._QUIET_S = progress._LONGEST_QUIET_S = 1e-4;"
        "from callbench.cli.main import main; main()"
    )
    told = subprocess.run([sys.executable, "-c", hurried, *command.split()], capture_output=True)
    *before, last = told.stderr.decode().splitlines(keepends=True)
    assert before
    assert all(map(PROGRESS.fullmatch, before))
    assert (last.startswith("callbench: "), told.returncode) == (True, 2)
