import os
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from callbench.core.errors import InputError
from callbench.core.files import replacing
from callbench.core.outputs import check_output


def test_a_second_writer_waits_so_the_two_never_mix(tmp_path):
    path, begun, seen = tmp_path / "result.json", threading.Event(), []

    def second():
        begun.wait()
        with replacing(path) as scratch:
            seen.append(path.read_text())
            scratch.write_text("second")

    with ThreadPoolExecutor() as pool:
        other = pool.submit(second)
        with replacing(path) as scratch, scratch.open("w") as file:
            file.write("fir")
            file.flush()
            begun.set()
            with pytest.raises(TimeoutError):
                other.result(0.2)
            file.write("st")
        other.result()
    assert (seen, path.read_text(), os.listdir(tmp_path)) == (["first"], "second", [path.name])  # noqa: PTH208


@pytest.mark.parametrize(
    ("name", "kind", "harm"),
    [
        ("corpus/calls/new.html", "page", "part of a corpus"),
        ("corpus/calls/new/new.csv", "table", "part of a corpus"),
        ("corpus/cache/scores.json", "json", "part of a corpus"),
        ("corpus/evaluation.json", "json", "part of a corpus"),
        ("elsewhere/new.html", "page", "part of a corpus"),
        ("clips/metadata.csv", "table", "an input"),
        ("clips/new.wav", "model", "another kind of file"),
        ("link.html", "page", "not a plain file"),
        ("pipe", "page", "not a plain file"),
    ],
)
def test_an_output_that_would_do_harm_is_refused_whether_or_not_it_exists(
    tmp_path, name, kind, harm
):
    for made in ("corpus/corpus.db", "corpus/calls/a.flac", "clips/metadata.csv"):
        (tmp_path / made).parent.mkdir(exist_ok=True)
        (tmp_path / made).touch()
    (tmp_path / "elsewhere").symlink_to("corpus/calls")
    (tmp_path / "link.html").symlink_to("latest.html")
    os.mkfifo(tmp_path / "pipe")
    with pytest.raises(InputError, match=harm):
        check_output(tmp_path / name, kind, tmp_path / "clips")
    check_output(tmp_path / "corpus/evaluation.json", "evaluation")
    check_output(tmp_path / "corpus/report.html", "page")
