import os
import shutil
import subprocess
import sys
from xml.etree import ElementTree

import numpy as np
import pytest
from campaigns import write_campaign

from callbench.analysis.gate.baseline import drops
from callbench.analysis.gate.figures import figures_of
from callbench.analysis.gate.judging import gate
from callbench.analysis.scores.metrics import METRICS
from callbench.core.errors import InputError
from callbench.core.progress import silent
from callbench.profiles.expectations import SIGNAL_SCORES
from callbench.recorder.running import run
from support import ROOT, callbench

SIM = {"backend": "sim", "duration_s": 4, "panel": False}
ONE_WAY = {"name": "<lossy> & \x01", "b_to_a": {"network": {"loss_pct": 20}}}


def judged(folder, status, env=None, **keys):
    campaign, junit = write_campaign(folder, **keys), folder / "junit.xml"
    result = callbench(
        "run", campaign, "--out", folder / "c", "--junit", junit, status=status, env=env
    )
    suite = ElementTree.parse(junit).find("testsuite")
    counts = [int(suite.get(key)) for key in ("tests", "failures", "errors")]
    assert counts == [len(suite.findall(f".//{tag}")) for tag in ("testcase", "failure", "error")]
    return counts, result.stderr


def test_good_calls_pass_and_a_bad_direction_is_a_failure(tmp_path):
    profiles = [{"name": "clean"}, ONE_WAY]
    assert judged(tmp_path, 0, profiles=profiles, expect={"r_min": 0})[0] == [2, 0, 0]
    counts, told = judged(tmp_path, 1, profiles=profiles, expect={"MOS_min": "3,6"})
    assert counts == [2, 1, 0]
    assert "b_to_a mos is" in told
    assert "a_to_b" not in told


def test_a_broken_rig_is_an_error(tmp_path):
    nowhere = os.environ | {"DOCKER_HOST": f"unix://{tmp_path}/none.sock"}
    counts, told = judged(tmp_path, 3, nowhere, backend="docker", profiles=[{}], repeats=2)
    assert counts == [2, 0, 2]
    assert len(told.splitlines()) == 1


def test_a_profiles_own_limit_replaces_the_campaigns(tmp_path):
    profiles = [ONE_WAY | {"expect": {"loss_pct_max": 50}}, ONE_WAY | {"name": "strict"}]
    verdict = gate(SIM | {"profiles": profiles, "expect": {"loss_pct_max": 1}}, tmp_path)
    assert [check.status for check in verdict.checks] == [0, 1]


def test_an_unknown_figure_does_not_pass(tmp_path):
    dead = {"network": {"loss_pct": 100}, "expect": {"delay_ms_max": 100}}
    assert (
        "delay_ms is unknown: no packet" in gate(SIM | {"profiles": [dead]}, tmp_path).problems[0]
    )


def test_signal_scores_catch_what_the_packets_do_not_show(tmp_path):
    profiles = [{"name": "clean"}, {"name": "muffled", "channel": {"band": [100, 300]}}]
    expect = {"mos_min": 4, "pesq-nb_min": 3.8, "stoi_min": 0.8}
    clean, muffled = gate(SIM | {"profiles": profiles, "expect": expect}, tmp_path).checks
    assert clean.problems == []
    assert {problem.split()[1] for problem in muffled.problems} == {"pesq_nb", "stoi"}
    assert set(METRICS) == set(SIGNAL_SCORES)


def test_a_wideband_call_is_not_rated_below_a_narrowband_one(tmp_path):
    profiles = [{"name": "wide", "codec": "g722", "channel": {"ie": 15}}]
    verdict = gate(SIM | {"profiles": profiles, "expect": {"mos_min": 4.3}}, tmp_path)
    assert verdict.outcome.calls[0].a_to_b.emodel.mos < 4.3
    assert verdict.status == 0


def test_a_misspelt_limit_is_refused(tmp_path):
    with pytest.raises(InputError, match="expect: unknown key 'loss_max'; did you mean"):
        gate(SIM | {"profiles": [{}], "expect": {"loss_max": 1}}, tmp_path)


def test_a_baseline_catches_a_real_fall_and_needs_the_same_profiles(tmp_path):
    def wan(seed, name="wan", **network):
        profiles = [{"name": name, "network": {"loss_pct": 1} | network}]
        return SIM | {"duration_s": 20, "seed": seed, "profiles": profiles}

    old = tmp_path / "old"
    run(wan(1), old)
    assert gate(wan(2), tmp_path / "same", baseline=old).status == 0
    assert gate(wan(2, loss_pct=0), tmp_path / "better", baseline=old).status == 0
    worse = gate(wan(2, loss_pct=5), tmp_path / "worse", baseline=old)
    assert worse.status == 1
    assert "wan against the baseline: a_to_b r fell from" in worse.problems[0]
    with pytest.raises(InputError, match="has no call of lan"):
        gate(wan(2, "lan"), tmp_path / "other", baseline=old)


def test_call_to_call_spread_rarely_fails_a_baseline(tmp_path):
    profiles = [{"network": {"loss_pct": 3, "burst_ratio": 2}}]
    calls = run(SIM | {"duration_s": 10, "profiles": profiles, "repeats": 20}, tmp_path).calls
    figures = figures_of(tmp_path, calls, {}, silent)
    alarms = [any(drops([new], [old], 1)) for new in figures for old in figures if new is not old]
    assert max(each.values["r"] for each in figures) > min(each.values["r"] for each in figures) + 9
    assert sum(alarms) / len(alarms) < 0.02


def test_the_fixture_places_a_call_and_fails_on_a_missed_limit(tmp_path):
    example = (ROOT / "docs/gate.md").read_text().split("```python\n")[1].split("```")[0]
    failing = "def test_short(place_call):\n    place_call('poor', expect={'r_min': 80})\n"
    (tmp_path / "test_calls.py").write_text(f"{example}\n{failing}")
    command = [sys.executable, "-m", "pytest", "--callbench-backend", "sim"]
    result = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=False)
    assert "1 failed, 1 passed" in result.stdout
    assert "below 80" in result.stdout


@pytest.mark.skipif(not shutil.which("actionlint"), reason="actionlint is not installed")
def test_the_example_workflow_passes_actionlint():
    subprocess.run(["actionlint", ROOT / "examples/github-workflow.yml"], check=True)


def test_a_slow_stretch_of_under_half_the_call_fails_the_gate(tmp_path):
    profile = {"network": {"changes": [{"at_s": 6, "delay_ms": 900}]}}
    limits = {"mos_min": 4, "mouth_to_ear_ms_max": 400, "delay_ms_max": 150}
    campaign = {"backend": "sim", "duration_s": 10, "profiles": [profile], "expect": limits}
    assert len(gate(campaign, tmp_path / "a").problems) == 6


def test_an_unchanged_link_with_rare_long_bursts_passes_its_baseline(tmp_path):
    chain = {"to_bad_pct": 0.3, "to_good_pct": 3}
    campaign = {
        "backend": "sim",
        "duration_s": 5,
        "profiles": [{"network": {"gilbert_elliott": chain}}],
    }
    gate(campaign, tmp_path / "before")
    verdicts = [
        gate(campaign | {"seed": seed}, tmp_path / str(seed), baseline=tmp_path / "before")
        for seed in range(1, 6)
    ]
    assert np.ptp([verdict.outcome.calls[0].a_to_b.emodel.r for verdict in verdicts]) > 20
    assert [verdict.status for verdict in verdicts] == [0] * 5


@pytest.mark.parametrize("limit", ["late_pct_max", "burst_ratio_max"])
def test_a_dead_call_meets_no_limit_on_its_packets(tmp_path, limit):
    dead = {"network": {"loss_pct": 100}, "expect": {limit: 50}}
    verdict = gate(SIM | {"profiles": [dead]}, tmp_path)
    assert verdict.status == 1
    assert verdict.problems[0].endswith("is unknown: no packet arrived")
