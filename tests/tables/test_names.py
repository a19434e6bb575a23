import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from millsight.errors import InputError
from millsight.tables.labels import key_of, label_key
from millsight.tables.names import match_name, split_unit


@pytest.mark.parametrize(
    ("name", "unit"),
    [
        *[
            ("Rm (N/mm²)", "N/mm²"),
            ("温度（℃）", "℃"),
            ("speed/m/s", "m/s"),
            ("yield_mpa", "mpa"),
            ("Dicke in mm", "mm"),
        ],
        *[(name, None) for name in ("Mn/S", "Ti/N", "T[1]", "[0:0]", "Temp (exit)", "temp_min", "wt_Mn", "in/out")],
    ],
)
def test_units(name, unit):
    assert split_unit(name)[1] == unit


@pytest.mark.parametrize(
    ("name", "names", "found"),
    [
        (" YIELD ", ["yield", "yield 2"], "yield"),
        ("finish temp", ["Finish_Temp (°C)"], "Finish_Temp (°C)"),
        ("Temp [degC]", ["Temp（℃）"], "Temp（℃）"),
        ("Force [kN]", ["Force"], "Force"),
        ("Force (kN)", ["Force", "Force [kN]", "Force [MN]"], "Force [kN]"),
        ("c", ["C", "c"], "c"),
        ("Force", ["Force [kN]", "Force [MN]"], None),
        ("gap_mm", ["gap_um"], None),
        ("Temp (entry)", ["Temp (exit)", "Temp"], None),
        ("Mn", ["Mn/S"], None),
    ],
)
def test_matching(name, names, found):
    assert match_name(name, names) == found


def test_a_table_says_why_a_name_is_not_found(read):
    table = read("Force,Gap [mm],Gap [um],Yield\nMN,,,MPa\n1,2,3,4\n")
    assert (table.match("Force", "MN"), table.match("Force", "kN")) == ("Force", None)
    for name, message in [("Force [kN]", "is in MN, not in kN"), ("gap", "may be any of"), ("yeild", "mean 'Yield'")]:
        with pytest.raises(InputError, match=message):
            table.find(name)


@given(st.text("0012.aAßİΣＡ１äa\u0308º \t\xa0\u3000钢-"))
def test_one_value_has_the_key_that_it_has_in_a_column(label):
    assert label_key(pl.Series([label]))[0] == key_of(label)


def test_ids_join_whatever_a_spreadsheet_did_to_them():
    assert set(label_key(pl.Series(["0012", "12", "12.0", " 12"]))) == {key_of(12), key_of(12.0)} == {"12"}
    assert key_of("100.1") != key_of("100.10")
