"""Tables written in any dialect read back the same, and damaged files get a refusal or a table."""

import contextlib
import csv
import io
import json
import random
from datetime import datetime
from pathlib import Path

import polars as pl
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import millsight
from millsight.errors import InputError
from millsight.tables.reader import read_table
from millsight.tables.writer import write_csv

NAMES = ["Coil", "Rolled", "Grade", "Stärke [mm]", "Kraft, gesamt"]
NUMBERS = st.none() | st.integers(-(10**9), 10**9).map(lambda whole: whole / 1000)
ROWS = st.tuples(
    st.integers(0, 99_999).map("{:06}".format),
    st.datetimes(datetime(2000, 1, 1), datetime(2040, 1, 1)).map(lambda time: time.replace(microsecond=0)),
    st.sampled_from(["DC01", "S355 J2", 'a "b"; c', "weich, geglüht"]),
    NUMBERS,
    NUMBERS,
)
# It settles the decimal mark and the order of day and month, as some row of a real file does.
SETTLING = ("000001", datetime(2025, 3, 13), "DC01", 0.5, 1234.25)
reusing_files = settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=150)


@reusing_files
@given(rows=st.lists(ROWS, max_size=15), draw=st.data())
def test_dialects(file, rows, draw):
    def pick(*choices):
        return draw.draw(st.sampled_from(choices))

    rows.insert(draw.draw(st.integers(0, len(rows))), SETTLING)
    marks = str.maketrans(dict(zip(".,", pick((".", ""), (".", ","), (",", ""), (",", "."), (",", "\xa0")))))
    dates = pick("%Y-%m-%dT%H:%M:%S", "%d.%m.%Y %H:%M:%S", "%m/%d/%Y %I:%M:%S %p", "%d-%b-%y %H:%M:%S")
    gap = pick("", "Bad", "#N/A", "/", "I/O Timeout")
    lines = [
        [coil, f"{time:{dates}}", grade, *(gap if value is None else f"{value:,}".translate(marks) for value in values)]
        for coil, time, grade, *values in rows
    ]
    lines.insert(draw.draw(st.integers(0, len(lines))), pick([], [""] * 5))
    above = pick([], [["Prüfbericht für März"], []], [["Export:", "13.03.2025"]])
    below, end = pick([], [["", "", "", "mm", "kN"]]), pick([], [["Total", "", "", "1", "2"]])
    text = io.StringIO()
    style = {"delimiter": pick(*",;\t"), "lineterminator": pick("\n", "\r\n"), "quoting": pick(0, csv.QUOTE_ALL)}
    csv.writer(text, **style).writerows([*above, NAMES, *below, *lines, *end])
    frame = millsight.read(file(text.getvalue(), pick("utf-8", "utf-8-sig", "utf-16", "cp1252")))
    assert (frame.columns, frame.rows()) == (NAMES, rows)


def test_written_files_run_nothing_and_read_back(tmp_path):
    texts = ["=1+1", "+cmd|x", "-x", "@SUM(A1)", "'=kept", '="0012"', "<b>钢</b>", "-5"]
    frame = pl.DataFrame({"=name": texts, "-x": [-1.5e-7] * 8, "time": [datetime(2025, 3, 13, 6, 0, 0, 500)] * 8})
    write_csv([frame[:3], frame[3:]], path := tmp_path / "out.csv")
    assert path.read_bytes().startswith(b"\xef\xbb\xbf'=name,'-x,time\n'=1+1,-1.5e-7,2025-03-13 06:00:00.000500\n")
    firsts = [row[0] for row in csv.reader(io.StringIO(path.read_text(encoding="utf-8-sig")))]
    assert [cell for cell in firsts if cell[0] in "=+-@"] == ["-5"]
    assert read_table(path).frame.equals(frame)


SPLINTERS = [*b'\0 \n \r " , ; \t . - : * ^a$ 1e999 \xff \xe4 Total 99:99 31.02.2025 45729 <1 % tag'.split(b" "), b" "]


def damaged(content, rng):
    for _ in range(rng.randint(1, 6)):
        at = rng.randrange(len(content) + 1)
        content = content[:at] + rng.choice([*SPLINTERS, b""]) + content[at + rng.choice([0, 0, 1, 3, 20, 200]) :]
    return content


@pytest.mark.parametrize("sample", sorted((Path(__file__).parent / "exports").iterdir()), ids=lambda path: path.name)
def test_damaged_files_are_read_or_refused(file, sample, rounds=60):
    rng = random.Random(0)
    for _ in range(rounds):
        path = file(damaged(sample.read_bytes(), rng))
        with contextlib.suppress(InputError):
            json.dumps(millsight.inspect(path).summary, allow_nan=False)
            table = read_table(path)
            for name in table.columns:
                for values in (table.labels, table.numbers, table.seconds):
                    with contextlib.suppress(InputError):
                        assert len(values(name)) == len(table)
