import polars as pl
import pytest

from millsight.errors import InputError
from millsight.tables.partitions import files_under, parquet_rows


def test_only_data_files_are_listed(tmp_path):
    for name in ("b.CSV", "x=1/a.parquet", "_tmp/c.parquet", ".d.csv", "~$e.xlsx", "f.png"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).touch()
    assert [file.name for file in files_under(tmp_path)] == ["b.CSV", "a.parquet"]


def test_a_stretch_of_rows(tmp_path):
    path = tmp_path / "force [kN].parquet"
    pl.DataFrame({"a": range(100), "b": 1}).write_parquet(path, row_group_size=7)
    assert parquet_rows(path, 12, 3, "a").rows() == [(12,), (13,), (14,)]
    path.write_bytes(path.read_bytes()[:-9])
    with pytest.raises(InputError, match="damaged"):
        parquet_rows(path, 0, 1)
