"""From a profile's `network` section to its link, its forecast and the losses of `degrade`."""

import re

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from callbench.core.errors import InputError
from callbench.impairments.channel.losses import Losses
from callbench.impairments.emodel.planning import expected_transport
from callbench.impairments.flow import Flow
from callbench.impairments.forecast import forecast
from callbench.impairments.link.spec import Chain, Conditions
from callbench.impairments.link_specs import link_spec
from callbench.impairments.rtp.fates import burst_ratio
from callbench.profiles.loading import load_profile
from callbench.testbed.fitness import check_carried
from support import callbench

CHAIN = {"to_bad_pct": 2, "to_good_pct": 20, "bad_loss_pct": 50, "good_loss_pct": 1}


def connection(**network):
    return load_profile({"network": network}).direction("a_to_b")


def test_changes_add_up_in_order_of_time_and_survive_storage():
    changes = [
        {"at_s": 20, "gilbert_elliott": CHAIN},
        {"at_s": 10, "delay_ms": 200},
        {"at_s": 30, "loss_pct": 0},
    ]
    profile = load_profile({"network": {"delay_ms": 50, "loss_pct": 3, "changes": changes}})
    network = load_profile(profile.document()).direction("b_to_a").network
    assert link_spec(network, 0, 60).changes == (
        (10, Conditions(delay_ms=200, loss_pct=3)),
        (20, Conditions(delay_ms=200, gilbert_elliott=Chain(0.02, 0.2, 0.5, 0.01))),
        (30, Conditions(delay_ms=200)),
    )


def test_a_periodic_outage_repeats_to_the_end_of_the_call():
    network = connection(outages=[{"at_s": 1, "for_s": 2, "every_s": 15}]).network
    assert link_spec(network, 0, 32).outages == ((1, 2), (16, 2), (31, 1))


@pytest.mark.parametrize(
    ("network", "message"),
    [
        ({"outages": [{"at_s": 0, "for_s": 2, "every_s": 2}]}, "every_s must be longer than for_s"),
        ({"changes": [{"at_s": 5}, {"at_s": 5}]}, "two changes are at 5 s"),
        ({"distribution": "cauchy"}, "network.distribution is cauchy; it must be 'normal', "),
        ({"rate_kbit_s": 0.5}, "network.rate_kbit_s: it must be at least 1"),
        (
            {"gilbert_elliott": CHAIN, "loss_pct": 2},
            "wan: network: gilbert_elliott takes the place",
        ),
        ({"gilbert_elliott": CHAIN, "changes": [{"at_s": 5, "burst_ratio": 2}]}, "at 5 s: burst_"),
        ({"queue_packets": 10}, "queue_packets needs rate_kbit_s"),
        ({"rate_kbit_s": 40}, "needs 80 kbit/s, so packets would wait over 30 s"),
        ({"trace": "nowhere.csv"}, "nowhere.csv: no such file"),
    ],
)
def test_a_link_that_makes_no_sense_is_refused_before_any_call(network, message):
    with pytest.raises(InputError, match=re.escape(message)):
        check_carried(load_profile({"name": "wan", "network": network}), "sim", 90)


@pytest.mark.parametrize(
    "network",
    [
        {"delay_ms": 200, "jitter_ms": 40, "loss_pct": 5, "burst_ratio": 2},
        {"delay_ms": 100, "jitter_ms": 40, "distribution": "pareto", "gilbert_elliott": CHAIN},
        {"delay_ms": 10, "jitter_ms": 30, "distribution": "uniform", "loss_pct": 2},
        {"rate_kbit_s": 100, "loss_pct": 4, "outages": [{"at_s": 1, "for_s": 1, "every_s": 15}]},
    ],
)
def test_the_closed_forms_agree_with_a_long_run_of_the_model(network):
    asked = connection(**network)
    delay_ms, missing = Flow.of(asked).call(link_spec(asked.network, 1, 1500), 1500)
    wanted = forecast(asked, 1500)
    assert 100 * np.isnan(delay_ms).mean() == pytest.approx(wanted.loss_pct, rel=0.08)
    assert 100 * missing.mean() == pytest.approx(wanted.missing_pct, rel=0.08)
    assert burst_ratio(missing) == pytest.approx(wanted.burst_ratio, rel=0.05)
    assert np.nanmedian(delay_ms) == pytest.approx(wanted.delay_ms, abs=1)
    assert np.nanstd(delay_ms) == pytest.approx(wanted.jitter_ms, abs=0.5)


def test_a_link_at_three_quarters_of_the_calls_rate_loses_a_quarter_and_adds_its_queue():
    slow = forecast(connection(rate_kbit_s=60, queue_packets=6), 90)
    assert slow.loss_pct == pytest.approx(25, abs=0.2)
    assert 5 * 1600 / 60 < slow.delay_ms <= 6 * 1600 / 60


def test_planning_counts_a_change_for_its_part_of_the_call():
    changing = connection(changes=[{"at_s": 30, "delay_ms": 300, "loss_pct": 9}])
    clean, transport = expected_transport(connection()), expected_transport(changing)
    assert transport.ppl == pytest.approx(6, abs=0.6)
    assert transport.mouth_to_ear_ms == pytest.approx(clean.mouth_to_ear_ms + 300)
    assert expected_transport(changing, 20) == clean


def test_degrading_meets_a_periodic_outage_however_long_the_audio():
    lost = Losses(connection(outages=[{"at_s": 1.01, "for_s": 1, "every_s": 10}]), 0)(50_000)
    assert (lost.reshape(100, 500) == np.isin(np.arange(500), range(51, 101))).all()


@settings(max_examples=20)
@given(st.floats(0, 100), st.floats(1, 10), st.lists(st.integers(0, 200), min_size=1, max_size=5))
def test_the_quick_path_of_degrading_loses_the_packets_that_the_model_does(pct, ratio, blocks):
    asked = connection(loss_pct=pct, burst_ratio=ratio, rate_kbit_s=200, delay_ms=300)
    losses, wanted = Losses(asked, 7), Flow.of(asked).call(link_spec(asked.network, 7, 20), 20)[1]
    assert (np.concatenate([losses(count) for count in blocks]) == wanted[: sum(blocks)]).all()


def test_the_conditioners_presets_put_a_on_the_slower_uplink():
    up, down = (load_profile("edge").direction(name) for name in ("a_to_b", "b_to_a"))
    assert forecast(up, 90).delay_ms == pytest.approx(440 + 1600 / 200)
    assert forecast(down, 90).delay_ms == pytest.approx(400 + 1600 / 240)


def test_the_twin_refuses_to_impair_sip_since_it_has_none(tmp_path):
    (tmp_path / "sip.yaml").write_text("{backend: sim, profiles: [{network: {sip: true}}]}")
    refusal = callbench("run", tmp_path / "sip.yaml", "--out", tmp_path / "corpus", status=2)
    assert "the sim backend has no SIP to impair" in refusal.stderr
