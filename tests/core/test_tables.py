import csv
import os

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from callbench.core.errors import InputError
from callbench.core.tables import read_table


def table_of(folder, text):
    path = folder / "links.csv"
    path.write_bytes(text.encode())
    return read_table(path, ["ta", "ppl"])


@pytest.mark.parametrize(
    "text",
    [
        "site,ta,ppl\nOslo,150,2.5\nRome,20,0\n",
        "\ufeffSite;TA;Ppl\r\nOslo;150;2,5\r\nRome;20;0\r\n",
        "site\tTa (ms)\tPpl [%]\nOslo\t150\t2.5\nRome\t20\t0",
        "Links, as planned;;\n;;\nsite;ta;ppl\n\nOslo;150;2,5\n;;\nRome;20;0\n;;\nTotal;170;2,5\n",
        "site,ta,ppl\n,[ms],%\nOslo,150,2.5\nRome,20,0\n",
        "site,Ta (ms),ppl,far\nUnits,milliseconds,percent,km\nOslo,150,2.5,9\nRome,20,0,1\n",
        "site,ta,ppl\n---,-,-\nOslo,150,2.5\nRome,20,0\n",
        'site, ta, ppl,,\nOslo, 150, "2,5",,\nRome, 20, 0\n',
    ],
)
def test_a_table_reads_the_same_however_it_was_saved(tmp_path, text):
    table = table_of(tmp_path, text)
    assert table.texts("site") == ["Oslo", "Rome"]
    assert table.numbers("ta").tolist() == [150, 20]
    assert table.numbers("ppl").tolist() == [2.5, 0]


def test_one_column_of_decimal_commas_is_not_split(tmp_path):
    assert table_of(tmp_path, "ppl\n2,5\n1\n").numbers("ppl").tolist() == [2.5, 1]


@pytest.mark.parametrize("text", ["ta;ppl\n1,500;2\n", "ta;ppl\n1.500;2,5\n1;2.5\n"])
def test_a_number_with_two_readings_is_refused(tmp_path, text):
    with pytest.raises(InputError, match=r"links.csv: line 2: ta is 1.500; .*two ways"):
        table_of(tmp_path, text).numbers("ta")


def test_other_cells_settle_what_the_comma_means(tmp_path):
    assert table_of(tmp_path, "ta;ppl\n1,500;2,5\n").numbers("ta").tolist() == [1.5]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("ta,ppl\n150,2,5\n", "line 2: has more cells"),
        ("150,2\n", "no header row"),
        ("", "no header row"),
        ("Ta,TA\n1,2\n", "ta stands twice"),
        ("ta\n20 ms\n", "line 2: ta is 20 ms"),
        ("ta\nnan\n", "line 2: ta is nan"),
    ],
)
def test_a_bad_table_is_refused_with_its_cause(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        table_of(tmp_path, text).numbers("ta")


@given(
    st.lists(st.tuples(st.text("ab ,;\t\"'é\n"), st.floats(-1e6, 1e6)), min_size=1, max_size=6),
    st.sampled_from(",;\t|"),
)
def test_whatever_csv_writes_is_read_back(tmp_path_factory, rows, delimiter):
    path = tmp_path_factory.mktemp("table") / "links.csv"
    with path.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file, delimiter=delimiter).writerows([("site", "ta"), *rows])
    table = read_table(path, ["ta"])
    assert table.texts("site") == [site.strip() for site, _ in rows]
    np.testing.assert_array_equal(table.numbers("ta"), [ta for _, ta in rows])


@pytest.mark.parametrize(
    "text", ['a,b\n"1,250",0.5\n', "a;b\n1.250;0,5\n", "a;b\n1\N{NO-BREAK SPACE}250;1\n"]
)
def test_a_thousands_separator_is_read_where_the_table_shows_it_to_be_one(tmp_path, text):
    (tmp_path / "t.csv").write_text(text, encoding="utf-8")
    assert read_table(tmp_path / "t.csv", ["a"]).numbers("a").tolist() == [1250]


def test_a_row_of_units_is_held_to_as_a_heading_would_be(tmp_path):
    with pytest.raises(InputError, match="the column ta is in s; convert it to ms"):
        table_of(tmp_path, "ta,ppl\ns,%\n0.15,2\n").numbers("ta", "ms")


def test_a_table_past_the_limits_is_refused_before_it_is_parsed(tmp_path):
    with pytest.raises(InputError, match="has over 5,000,000 lines"):
        table_of(tmp_path, "ta\n" + "1\n" * 5_000_000)
    os.truncate(tmp_path / "links.csv", 251 << 20)
    with pytest.raises(InputError, match="larger than 250 MB"):
        read_table(tmp_path / "links.csv", ["ta"])


def test_a_first_row_whose_name_is_a_unit_is_still_data(tmp_path):
    assert table_of(tmp_path, "site,ta\nMS,\nDB,20\n").texts("site") == ["MS", "DB"]
