import numpy as np
import openpyxl
import pytest

from callbench import InputError, rate_links, rate_profile
from support import callbench

EXPECTED = [
    rate_profile({"codec": codec, "network": {"delay_ms": delay_ms, "loss_pct": loss_pct}})["r"]
    for codec, delay_ms, loss_pct in (("pcma", 120, 1.5), ("g729", 40, 0))
]


@pytest.mark.parametrize(
    "text",
    [
        "site,delay_ms,loss_pct,codec\nOslo,120,1.5,pcma\nRome,40,0,g729\n",
        "Q3 links\n\nSite;Delay (ms);Packet Loss (%);Codec\nOslo;120;1,5;G.711\n\nRome;40;;G.729\n",
        "Latency (RTT ms),Avg packet loss rate,codec\n240,1.5,pcma\n80,0,g729\n",
        "site\tRTT\tloss\tcodec\nOslo\t240 ms\t1.5%\t\nRome\t80 ms\t0%\tg729\n",
    ],
)
def test_a_table_as_planners_save_it_rates_as_its_profiles_do(tmp_path, text):
    (tmp_path / "links.csv").write_text(text)
    assert rate_links(tmp_path / "links.csv").columns["r"] == pytest.approx(EXPECTED)


def test_a_workbook_comes_back_with_ratings_and_its_text_stays_text(tmp_path):
    book = openpyxl.Workbook()
    for row in (["Sites"], ["Site", "Delay", "Loss", "Codec"], ["x", 120, 0.015, "pcma"]):
        book.active.append(row)
    book.active.append(["0047", 40, 0, "g729"])
    book.active["C3"].number_format = "0.0%"
    book.active["A3"], book.active["A3"].data_type = "=1+1", "s"
    book.save(tmp_path / "links.xlsx")
    callbench("plan", "table", tmp_path / "links.xlsx", "--out", tmp_path / "rated.xlsx")
    header, *rows = openpyxl.load_workbook(tmp_path / "rated.xlsx").active.rows
    assert [cell.value for cell in header[4:7]] == ["r", "mos", "category"]
    assert [row[4].value for row in rows] == pytest.approx(EXPECTED)
    assert [(row[0].value, row[0].data_type) for row in rows] == [("=1+1", "s"), ("0047", "s")]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("site,loss\na,1\nb,120\n", "line 3: network.loss_pct is 120"),
        ("site,delay (s)\na,0.1\n", "is in s; convert it to ms"),
        ("site,codec\na,g7299\n", "line 2: codec"),
        ("site,loss (dB)\na,3\n", "is in dB"),
        ("codec,p95 latency\npcma,400\n", "cannot tell what the column p95 latency holds"),
        ("delay,rtt\n1,2\n", "set the same value"),
    ],
)
def test_a_wrong_table_is_refused_with_the_place(tmp_path, text, message):
    (tmp_path / "links.csv").write_text(text)
    with pytest.raises(InputError, match=message):
        rate_links(tmp_path / "links.csv")


def test_the_input_is_never_overwritten(tmp_path):
    (path := tmp_path / "links.csv").write_text("delay\n10\n")
    callbench("plan", "table", path, "--out", path, status=2)
    assert path.read_text() == "delay\n10\n"


def test_an_empty_cell_keeps_each_directions_value_and_an_empty_row_is_not_rated(tmp_path):
    (tmp_path / "links.csv").write_text("site,delay,loss\nNorth,,\na,,0\nb,10,0\n")
    r = rate_links(tmp_path / "links.csv", "edge").columns["r"]
    assert np.isnan(r[0])
    assert r[1] == pytest.approx(rate_profile("edge")["r"])


def test_a_merged_cell_holds_for_each_of_its_rows(tmp_path, caplog):
    book = openpyxl.Workbook()
    for row in (["site", "delay"], ["a", 300], ["b"]):
        book.active.append(row)
    book.active.merge_cells("B2:B3")
    book.create_sheet("South").append(["site", "delay"])
    book.save(tmp_path / "links.xlsx")
    assert rate_links(tmp_path / "links.xlsx").columns["mouth_to_ear_ms"].tolist() == [380, 380]
    assert "and not South" in caplog.text


def test_a_rate_counts_the_same_in_any_unit(tmp_path):
    def r(heading, rate):
        (tmp_path / "links.csv").write_text(f"delay,{heading}\n20,{rate}\n")
        return rate_links(tmp_path / "links.csv").columns["r"][0]

    assert r("Rate (Mbit/s)", 0.05) == r("bandwidth_bps", 50_000) == r("Rate (kbit/s)", 50) < 0
    assert r("Bandwidth (Gbps)", 100) > 85
