import pytest
import soundfile

from callbench.analysis.learning.evaluation import evaluate
from callbench.analysis.learning.settings import Columns, Settings
from callbench.analysis.learning.sources import load_dataset
from callbench.core.errors import InputError
from corpora import RATE, voice
from support import callbench_json

MOODS = Columns("mood", "text", ("calm", "angry"))


@pytest.fixture
def folder(tmp_path):
    root, rows = tmp_path / "clips", ["file_name,speaker,mood,text"]
    root.mkdir()
    for speaker in ("ann", "bob", "cy"):
        for mood, score in {"calm": 5, "sad": 3, "angry": 1}.items():
            for text in ("one", "two"):
                name = f"{speaker}-{mood}-{text}.wav"
                soundfile.write(root / name, voice(score, 1, 100 + len(rows)), RATE)
                rows.append(f"{name},{speaker},{mood},{text}")
    (root / "metadata.csv").write_text("\n".join(rows))
    return root


def test_a_folder_is_split_by_a_column_and_gets_a_page_of_its_own(folder, tmp_path):
    options = "--label", "mood", "--split-by", "text", "--classes", "Calm, angry", "--shots", 1
    page = tmp_path / "page.html"
    result = callbench_json("evaluate", folder, *options, "--models", "majority", "--report", page)
    assert (result["classes"], result["tested"], result["simulated"]) == (
        ["calm", "angry"],
        6,
        False,
    )
    assert result["models"]["majority"]["mae"] is None
    for held in result["talkers"]:
        texts = ({name[-7:] for name in held[side]} for side in ("adaptation", "test"))
        assert sorted(map(list, texts)) == [["one.wav"], ["two.wav"]]
    assert "Predicting labels" in page.read_text(encoding="utf-8")


def test_a_folder_is_only_read_and_checkpoints_go_to_the_users_cache(folder, tmp_path):
    before, settings = sorted(folder.iterdir()), Settings(width=2, steps=1)
    result = evaluate(folder, ["speechqoe"], settings, columns=MOODS, controls=False, studies=False)
    assert result.models["speechqoe"].answered_by == {"speechqoe": 6}
    assert sorted(folder.iterdir()) == before
    assert len(list((tmp_path / "user-cache/checkpoints").iterdir())) == 3


def test_a_table_saved_another_way_gives_the_same_examples(folder):
    clean, table = load_dataset(folder, columns=MOODS), folder / "metadata.csv"
    text = table.read_text().replace(",", "; ").replace("; calm", "; Calm").replace("mood", "Mood")
    table.write_text("Study 4\n\n" + text.replace("ann; angry", "ANN; angry"))
    assert load_dataset(folder, columns=MOODS) == clean


def test_copies_of_a_file_are_one_utterance(folder):
    samples, _ = soundfile.read(folder / "ann-calm-one.wav", dtype="int16")
    soundfile.write(folder / "bob-calm-two.wav", samples, RATE, format="FLAC")
    assert len({e.utterance for e in load_dataset(folder, columns=MOODS).examples}) == 11


@pytest.mark.parametrize(
    ("columns", "message"),
    [
        (Columns(), "name the column to predict with --label"),
        (Columns("mod"), "no column 'mod' for --label; did you mean 'mood'"),
        (Columns("mood", "txt"), "no column 'txt' for --split-by"),
        (Columns("mood", None, ("calm", "angy")), "did you mean 'angry'"),
        (MOODS, "has no call measurements, which emodel needs"),
    ],
)
def test_a_mistake_gets_its_remedy(folder, columns, message):
    with pytest.raises(InputError, match=message):
        evaluate(folder, ["emodel"], columns=columns)


def test_a_partner_is_the_same_person_in_any_letter_case(folder):
    rows = "ann-calm-one.wav,ann,Bob,1\nbob-sad-one.wav,bob,ANN,2\n"
    (folder / "metadata.csv").write_text(f"file_name,speaker,partner,rating\n{rows}")
    assert [e.partner for e in load_dataset(folder).examples] == ["bob", "ann"]


def test_a_stray_word_among_ratings_is_not_learnt_as_a_class(folder):
    def rated(last):
        cells = zip(sorted(folder.glob("*.wav")), [1, 3, 5, last], strict=False)
        rows = "".join(f"{path.name},ann,{rating}\n" for path, rating in cells)
        (folder / "metadata.csv").write_text(f"file_name,speaker,rating\n{rows}")
        return load_dataset(folder)

    dataset = rated("N/A")
    assert (dataset.ordered, dataset.notes) == (True, ("Left out 1 row with no rating.",))
    with pytest.raises(InputError, match="line 5: rating is about 3 among numbers"):
        rated("about 3")


@pytest.mark.parametrize("header", ["file,file_name", "file_name,file"])
def test_of_two_columns_of_files_the_one_that_finds_them_is_read(folder, header):
    rows = "".join(f"x.wav,ann-{mood}-one.wav,ann,{mood}\n" for mood in ("calm", "sad"))
    (folder / "metadata.csv").write_text(f"{header},speaker_id,label\n{rows}")
    assert [example.audio.is_file() for example in load_dataset(folder).examples] == [True, True]
