import numpy as np
import pytest
import soundfile
from hypothesis import given, settings
from hypothesis import strategies as st

from callbench.core.errors import InputError
from callbench.impairments.p56 import active_level_dbov
from callbench.testbed.talkers.panel import react
from callbench.testbed.talkers.speech import built_in_talkers, find_talkers
from callbench.testbed.talkers.turns import RATE, Manner, converse

PAIR = tuple(built_in_talkers()[:2])
PLAIN = (Manner(), Manner())


@settings(max_examples=15)
@given(st.floats(2, 30), st.floats(0, 5), st.floats(-6, 20), st.integers(0, 99))
def test_both_sides_talk_in_turns_and_nothing_clips(duration_s, delay_s, level_db, seed):
    manners = (Manner(level_db, speed=1.1, tilt=0.5, pause=2),) * 2
    a, b = converse(PAIR, manners, duration_s, delay_s, np.random.default_rng(seed))
    assert len(a) == len(b) == round(duration_s * RATE)
    assert a.any()
    assert b.any()
    assert not (a * b).any()
    assert np.abs(a + b).max() < 1


def test_plain_speech_is_at_the_nominal_level():
    for track in converse(PAIR, PLAIN, 30, 0.1, np.random.default_rng(0)):
        assert active_level_dbov(track, RATE) == pytest.approx(-26, abs=0.7)


def test_a_talker_with_only_silence_is_named(tmp_path):
    soundfile.write(tmp_path / "mute.wav", np.zeros(16_000), 8000)
    (talker,), _ = find_talkers(tmp_path)
    with pytest.raises(InputError, match=r"mute\.wav: holds no speech"):
        converse((talker, talker), PLAIN, 5, 0, np.random.default_rng(0))


def test_talkers_are_subfolders_unless_metadata_names_them(tmp_path):
    for name in ("x/1.wav", "x/deep/2.FLAC", "y.wav"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        soundfile.write(tmp_path / name, np.zeros(8000), 8000)
    counts = lambda: {t.name: len(t.recordings) for t in find_talkers(tmp_path)[0]}  # noqa: E731
    assert counts() == {"x": 2, "y": 1}
    (tmp_path / "metadata.csv").write_text("File Name;Speaker\nx\\1.wav;p1\ny.wav;p1\n")
    assert counts() == {"p1": 2}
    (tmp_path / "metadata.csv").write_text("file,talker\nx/1.wav,Ann\ny.wav,ann\n")
    assert counts() == {"Ann": 2}


def test_the_panel_rates_worse_calls_lower_and_speaks_up_in_them():
    good, bad = ([react(str(seed), mos, 35, 1, 0, seed) for seed in range(200)] for mos in (4.2, 2))
    assert np.mean([r.score for r in good]) > np.mean([r.score for r in bad]) + 2
    assert (
        np.mean([r.manner.level_db for r in bad]) > np.mean([r.manner.level_db for r in good]) + 2
    )


def test_each_rater_has_a_bias_of_their_own():
    means = [np.mean([react(str(p), 3, 35, 1, 0, n).score for n in range(50)]) for p in range(30)]
    assert 0.25 < np.std(means) < 0.6


def test_a_panel_without_reaction_speaks_the_same_in_any_call():
    assert {react("p", mos, 35, 0, 0, 1).manner for mos in (1, 3, 4.4)} == {Manner()}
