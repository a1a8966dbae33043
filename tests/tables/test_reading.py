"""A table as people really have it gives the clean table's people, or an error that says why."""

import bz2
import gzip
import lzma
import zipfile

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from evenhand import StudyError
from evenhand.host import parse_study, read_table
from evenhand.model import limits
from evenhand.people.prepare import prepare
from evenhand.tables import formats

HEADER = "id,sex,age,pay,hired"
ROWS = [
    "1,Female,34,1234.5,yes",
    "2,Male,45,612.25,no",
    "3,Male,29,700,yes",
    "4,Female,51,1500.75,no",
    "5,Female,23,80.5,yes",
]
CLEAN = "\n".join([HEADER, *ROWS, ""])
DATA = {
    "outcome": {"column": "hired", "favorable": "yes"},
    "protected": {"sex": {}},
    "features": ["age", "pay"],
}


def load(path, **data):
    study = parse_study({"data": DATA | data})
    columns = study.columns
    return prepare(read_table(path, study.data, columns), study, columns)


@pytest.fixture
def read(tmp_path):
    def from_text(content, name="table.csv", **data):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return load(tmp_path / name, **data)

    return from_text


def assert_clean(prepared):
    people = prepared.people
    assert list(people.frame.sex) == ["Female", "Male", "Male", "Female", "Female"]
    assert list(people.frame.age) == [34, 45, 29, 51, 23]
    assert list(people.frame.pay) == [1234.5, 612.25, 700, 1500.75, 80.5]
    assert list(people.outcome) == [1, 0, 1, 0, 1]


SEMICOLONS = CLEAN.replace(",", ";")
SAME = {
    "clean": CLEAN,
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "bom": "\ufeff" + "\n".join(line.partition(",")[2] for line in CLEAN.splitlines()),
    "semicolons": SEMICOLONS,
    "tabs": CLEAN.replace(",", "\t"),
    "bars": CLEAN.replace(",", "|"),
    "spaces": CLEAN.replace(",", " , "),
    "quotes": '"' + CLEAN.replace(",", '","').replace("\n", '"\n"')[:-1],
    "decimal commas": SEMICOLONS.replace(".", ","),
    "thousands points": SEMICOLONS.replace(".", ",").replace("1234", "1.234"),
    "thousands spaces": SEMICOLONS.replace(".", ",").replace("1234", "1\u00a0234"),
    "thousands commas": CLEAN.replace("1234.5", '"1,234.5"'),
    "currency": CLEAN.replace("1234.5", '"$1,234.50"').replace("700", "$700"),
    "exponent": CLEAN.replace("700", "7.0E+02"),
    "header case": CLEAN.replace(HEADER, "ID, Sex ,AGE,Pay,Hired"),
    "value case": CLEAN.replace("4,Female", "4, female").replace("700,yes", "700,YES"),
    "final dot": CLEAN.replace("700,yes", "700,yes."),
    "blank rows": "\n\n" + CLEAN.replace("\n3", "\n\n  \n,,,,\n3") + "\n,,,,\n",
    "title": "Hires by sex, 2024\nsex,all\n\n" + CLEAN,
    "title with a line break": '"Hires\nof 2024",,,,\n' + CLEAN,
    "two-row header": ",Person,,Offer,\n" + CLEAN,
    "sep line": "sep=;\n" + SEMICOLONS,
    "units": CLEAN.replace("\n1,", "\n,,-,-,\n1,"),
    "total": CLEAN + "Total,,182,4128,\n",
    "total under a group": CLEAN + ",Grand Total,182,4128,3\n",
    "total that sums the group": CLEAN + "Total,7,182,4128,3\n",
    "short total": CLEAN + "Total,5\n",
    "bare total": CLEAN + ",,182,4128,\n",
    "subtotal": CLEAN.replace("\n3", "\nSales total,,79,1846.75,\n3"),
    "repeated header": CLEAN.replace("\n3", f"\n{HEADER}\n3"),
    "remark": CLEAN + "\nExported on Monday\n",
    "padded remark": CLEAN + ",Source: payroll,,,\n",
    "trailing separator": CLEAN.replace("\n", ",\n"),
    "unnamed duplicate": CLEAN.replace("\n", ",id\n"),
    "line break in a cell": CLEAN.replace("\n2,", '\n"two\nlines",'),
}


@pytest.mark.parametrize("form", SAME)
def test_each_form_of_a_table_gives_the_same_people(read, form):
    assert_clean(read(SAME[form]))


REFUSED = {
    "empty": ("", "is empty"),
    "header only": (HEADER, "no rows"),
    "no header": ("\n".join(ROWS), "data.header"),
    "missing column": (CLEAN.replace("pay", "pays"), "Did you mean 'pays'"),
    "duplicate": (CLEAN.replace("id,", "sex,"), "'sex' is duplicated, in columns 1, 2"),
    "long row": (CLEAN.replace("612.25", "612,25"), "5 columns, but row 3 has 6"),
    "short row": (CLEAN.replace("45,", ""), "5 columns, but row 3 has 4"),
    "cut off": (CLEAN[:-10], "row 6 has 3"),
    "other separator": (CLEAN.replace(ROWS[1], ROWS[1].replace(",", ";")), "row 3 has 1"),
    "open quote first": (CLEAN.replace("\n3", '\n"3'), "row 4 opens a quote"),
    "open quote last": (CLEAN.replace("700,", '700,"'), "row 4 opens a quote"),
    "cp1252": (CLEAN.replace("Male", "Mâle").encode("cp1252"), "data.encoding"),
    "late cp1252": ((CLEAN + f"{ROWS[0]}\n" * 2000).encode() + b"6,\xe9,1,1,no", "data.encoding"),
    "cp1252 remark": ((CLEAN + f"{ROWS[0]}\n" * 2000).encode() + b"Fin \xe9", "data.encoding"),
    "utf-16": (CLEAN.encode("utf-16"), "data.encoding"),
    "utf-16 with no mark": (CLEAN.encode("utf-16-le"), "data.encoding"),
}


@pytest.mark.parametrize("form", REFUSED)
def test_a_table_that_cannot_be_trusted_is_refused_with_the_cause(read, form):
    content, cause = REFUSED[form]
    with pytest.raises(StudyError, match=cause):
        read(content)


def test_the_options_that_errors_suggest_work(read):
    for encoding in ("cp1252", "utf-16"):
        assert_clean(read(CLEAN.replace("\n1", "\né").encode(encoding), encoding=encoding))
    bare = "|a comment\n" + "\n".join(ROWS)
    assert_clean(read(bare, header=HEADER.split(",")))
    outcome = {"column": 5, "favorable": "yes"}
    numbered = read(bare, header=False, outcome=outcome, protected={"2": {}}, features=[3])
    assert list(numbered.people.frame["3"]) == [34, 45, 29, 51, 23]
    with pytest.raises(StudyError, match="2 names, but the file has 5 columns"):
        read(bare, header=["sex", "hired"])


def test_with_no_header_a_first_person_with_many_blanks_is_kept(read):
    assert len(read("\n".join([",Male,,,no", *ROWS]), header=HEADER.split(",")).people) == 6


@pytest.mark.parametrize(
    ("suffix", "compress"),
    [
        ("gz", gzip.compress),
        ("BZ2", bz2.compress),
        ("xz", lzma.compress),
        ("zst", lambda content: pa.compress(content, "zstd", asbytes=True)),
    ],
)
def test_compressed_files_are_read_and_damaged_ones_refused(read, suffix, compress):
    packed = compress(SEMICOLONS.encode())
    assert_clean(read(packed, f"table.csv.{suffix}"))
    with pytest.raises(StudyError, match="cannot be read"):
        read(packed[:-12], f"table.csv.{suffix}")


def test_a_zip_holds_one_table(tmp_path):
    with zipfile.ZipFile(path := tmp_path / "table.zip", "w") as archive:
        archive.writestr("table.csv", CLEAN)
    assert_clean(load(path))
    with zipfile.ZipFile(path, "a") as archive:
        archive.writestr("other.csv", CLEAN)
    with pytest.raises(StudyError, match="one table"):
        load(path)


@pytest.fixture
def frame(tmp_path):
    (tmp_path / "clean.csv").write_text(CLEAN)
    return pd.read_csv(tmp_path / "clean.csv")


def test_parquet_is_read_with_its_index(tmp_path, frame):
    frame.set_index("sex").to_parquet(tmp_path / "table.parquet")
    assert_clean(prepared := load(tmp_path / "table.parquet"))
    assert list(prepared.people.frame.index) == [1, 2, 3, 4, 5]


def test_a_workbook_gives_the_one_sheet_with_the_named_columns(tmp_path, frame):
    with pd.ExcelWriter(path := tmp_path / "table.xlsx") as book:
        pd.DataFrame({"About": ["hires"]}).to_excel(book, sheet_name="About")
        frame.to_excel(book, sheet_name="2024", startrow=3, startcol=1, index=False)
    assert_clean(prepared := load(path))
    assert prepared.people.frame.index[0] == 5
    with pd.ExcelWriter(path, "openpyxl", mode="a") as book:
        frame.head(2).to_excel(book, sheet_name="2025")
    with pytest.raises(StudyError, match=r"'2024', '2025'.*data\.sheet"):
        load(path)
    assert_clean(load(path, sheet=2024))


def test_a_cell_that_is_merged_downwards_fills_its_rows(tmp_path, frame):
    frame.set_index(["sex", "id"]).to_excel(tmp_path / "table.xlsx", merge_cells=True)
    assert_clean(load(tmp_path / "table.xlsx"))


@pytest.mark.parametrize("name", ["table.xlsx", "table.parquet", "table.zip"])
def test_a_file_that_is_not_what_its_name_says_is_refused(read, name):
    with pytest.raises(StudyError, match="cannot be read"):
        read(CLEAN, name)


def test_rows_keep_the_numbers_that_a_spreadsheet_shows_and_the_rest_are_accounted_for(read):
    lines = ['"A\ntitle"', HEADER, ROWS[0], "", " ", *ROWS[1:], "Total,,,,", "The end"]
    prepared = read("\n".join(lines))
    assert list(prepared.people.frame.index) == [3, 6, 7, 8, 9]
    assert prepared.intake.notes == (
        "The table starts in row 3; the text above is left out.",
        "Left out row 4: blank.",
        "Left out row 10: a total.",
        "Left out row 11: a remark below the table.",
    )


def test_a_person_is_not_taken_for_a_total(read):
    prepared = read(CLEAN.replace("\n2,", "\nTotal,").replace("\n3,Male", "\nTotal Rewards,"))
    assert len(prepared.people) == 5


def test_the_margins_of_a_table_of_counts_are_not_counted_again(read):
    text = "sex,unit,hired,n\nF,A,yes,2\nF,A,no,3\nF,Total,yes,2\nM,A,no,4\nM,A,Total,4\n"
    assert len(read(text, count="n", features=[]).people) == 9


def test_blocks_join_up(read, monkeypatch):
    monkeypatch.setattr(formats, "BLOCK", 256)
    lines = [line for turn in range(40) for line in (*ROWS, " " if turn % 2 else "")]
    prepared = read("\n".join([HEADER, *lines, "Total,,,,"]))
    expected = [row for row, line in enumerate(lines, 2) if line.strip()]
    assert list(prepared.people.frame.index) == expected
    assert list(prepared.people.frame.age) == [34, 45, 29, 51, 23] * 40


def test_too_many_rows_are_refused(read, monkeypatch):
    monkeypatch.setattr(limits, "ROWS", limits.ROWS._replace(most=4))
    with pytest.raises(StudyError, match="limit is 4 rows"):
        read(CLEAN)


@settings(derandomize=True, database=None, max_examples=40, deadline=None)
@given(
    pay=st.lists(st.none() | st.floats(-1e12, 1e12), min_size=4, max_size=4),
    notes=st.lists(st.text('ab ,;"\t', max_size=6), min_size=4, max_size=4),
    separator=st.sampled_from(",\t|"),
)
def test_whatever_pandas_writes_is_read_back(tmp_path_factory, pay, notes, separator):
    pay = np.array(pay, dtype=float)
    table = pd.DataFrame({"note": notes, "sex": [*"FMFM"], "pay": pay, "hired": ["yes", "no"] * 2})
    table.to_csv(path := tmp_path_factory.mktemp("table") / "t.csv", sep=separator, index=False)
    np.testing.assert_array_equal(load(path, features=["pay"]).people.frame.pay, pay)
