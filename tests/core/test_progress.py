import subprocess
import sys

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
