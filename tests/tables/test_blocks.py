"""A file reads the same wherever it is cut into blocks, and whichever columns are asked for."""

import csv
import random

import pytest

from evenhand import StudyError
from evenhand.host import parse_study, read_table
from evenhand.tables import formats
from evenhand.tables.reading import Source

HEADER = ["id", "note", "sex", "unit", "hired", "remark"]
NAMED = ["hired", "sex"]
DATA = parse_study(
    {"data": {"outcome": {"column": "hired", "favorable": "yes"}, "protected": {"sex": {}}}}
).data
PEOPLE = [f"{n},a,{'FM'[n % 2]},b,yes,c" for n in range(60)]


@pytest.fixture(autouse=True)
def small_blocks(monkeypatch):
    monkeypatch.setattr(formats, "BLOCK", 300)


def written(tmp_path, lines):
    path = tmp_path / "table.csv"
    path.write_bytes("\n".join([",".join(HEADER), *lines]).encode("latin-1"))
    return path


@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r"])
def test_a_cut_inside_a_quoted_cell_loses_nothing(tmp_path, ending):
    rng = random.Random(0)

    def text():
        return "a" + "".join(rng.choices(["é", '"', "\n", "\r\n", "x", " "], k=rng.randrange(9)))

    rows = [[str(n), text() + ",", rng.choice("FM"), text(), "yes", text()] for n in range(100)]
    with (path := tmp_path / "table.csv").open("w", encoding="utf-8", newline="") as file:
        csv.writer(file, lineterminator=ending, quoting=csv.QUOTE_ALL).writerows([HEADER, *rows])
    table = read_table(path, DATA)
    assert table.to_numpy().tolist() == rows
    assert list(table.index) == list(range(2, 102))


@pytest.mark.parametrize(
    ("line", "at", "why"),
    [
        ("7,a,,Total,yes,c", 30, "a total"),
        ("Total,a,F,b,yes,900", 60, "a total"),
        (",".join(HEADER), 30, "a repeat of the header"),
        (",,,,,", 30, "blank"),
        (",,,Source: payroll,,", 60, "a remark below the table"),
        ("Source: payroll,,,,,", 60, "a remark below the table"),
        (",,,a unit,yes,", 60, None),
    ],
)
def test_a_column_that_is_not_asked_for_still_tells_what_a_row_is(
    tmp_path, monkeypatch, line, at, why
):
    monkeypatch.setattr(formats, "BLOCK", 600)
    table = read_table(written(tmp_path, [*PEOPLE[:at], line, *PEOPLE[at:]]), DATA, NAMED)
    assert list(Source.of(table).notes) == ([f"Left out row {at + 2}: {why}."] if why else [])
    assert len(table) == 60 + (not why)


@pytest.mark.parametrize("people", range(40, 60))
def test_a_last_total_is_found_wherever_the_last_cut_falls(tmp_path, people):
    table = read_table(written(tmp_path, [*PEOPLE[:people], "Total,a,F,b,yes,900"]), DATA, NAMED)
    assert len(table) == people


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_a_cut_inside_a_letter_loses_nothing(tmp_path, encoding):
    lines = ["Título", ",".join(HEADER), *(line.replace("a", "é€é") for line in PEOPLE)]
    (path := tmp_path / "table.csv").write_text("\n".join(lines), encoding)
    table = read_table(path, DATA.model_copy(update={"encoding": encoding}))
    assert table.to_numpy().tolist() == [line.split(",") for line in lines[2:]]


@pytest.mark.parametrize("at", [3, 17, 55])
@pytest.mark.parametrize(
    ("line", "message"),
    [
        ('7,"a,F,b,yes,c', "row {} opens a quote"),
        ('7,a,F,b,yes,"c', "row {} opens a quote"),
        ("7,a,F,b,b,yes,c", "row {} has 7"),
        ("7,\xe9,F,b,yes,c", "is not utf-8"),
    ],
)
def test_damage_in_a_column_that_is_not_asked_for_is_refused(tmp_path, line, message, at):
    with pytest.raises(StudyError, match=message.format(at + 2)):
        read_table(written(tmp_path, [*PEOPLE[:at], line, *PEOPLE[at:]]), DATA, NAMED)
