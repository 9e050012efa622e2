"""What tests in several folders share."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
SHARED = ROOT.parent / "shared"
PROGRESS = re.compile(r"^(Working: [\d:]+|.+: 0/\d+|.+: \d+/\d+, [\d:]+ left)\n", re.MULTILINE)


def shared(relative):
    """A path among the public test files, which are kept beside the project."""
    path = SHARED / relative
    if not path.exists():
        pytest.skip(f"the public test files are absent: {relative}")
    return path


def needs_rig(available, cause):
    """Skip a test of the real rig where it cannot run. In CI that is a failure."""
    if not available:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(cause)


def callbench(*arguments, status=0, **options):
    """Run the command as a user would, and check its exit status.

    Lines of progress are taken out of stderr, since the machine's speed decides how many come.
    """
    command = [sys.executable, "-m", "callbench", *map(str, arguments)]
    result = subprocess.run(command, capture_output=True, text=True, check=False, **options)
    assert result.returncode == status, result.stderr
    assert "Traceback" not in result.stderr
    result.stderr = PROGRESS.sub("", result.stderr)
    return result


def callbench_json(*arguments, **options):
    return json.loads(callbench(*arguments, "--json", **options).stdout)
