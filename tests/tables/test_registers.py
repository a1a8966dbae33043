"""Registers as they are published: codes, bands, dates and ranges."""

import json
from datetime import date, timedelta

import numpy as np
import pandas as pd
import pytest

from evenhand import StudyError, read_params
from evenhand.cli import main
from evenhand.host import parse_study
from evenhand.people.profile import new_people
from evenhand.runtime.files import sha256
from evenhand.scaffold.own import own_study
from evenhand.tables.dates import as_date, period_label, period_start
from tests.support import ROOT, prepared
from tests.tables.test_cells import parser, typed

DAYS = [date(2026, 1, 2), date(2025, 12, 29), date(2026, 3, 31), date(2026, 4, 1)]


@pytest.fixture
def table():
    return pd.DataFrame(
        {
            "race": [5.0, 3.0, 2.0, 21.0, 6.0, 5.0, 5.0, np.nan],
            "purpose": [1, 31, 32, 1, 1, 31, 2, 1],
            "applied": [f"{day:%d/%m/%Y}" for day in DAYS * 2],
            "income": [10, 20, 30, 40, 50, 60, None, 80],
            "approved": [1, 1, 0, 1, 0, 0, 1, 0],
        }
    )


def read(table, **data):
    given = {"outcome": {"column": "approved", "favorable": 1}, "protected": {"race": {}}} | data
    return prepared(table, {"data": given})[1]


def names(groups):
    return [groups.labels[code] if code >= 0 else None for code in groups.codes]


RACES = {5: "White", 3: "Black", 2: "Asian", 21: "Asian", 6: "Not provided"}
PURPOSES = {"purpose": {1: "Purchase", 31: "Refinance", 32: "Refinance"}}


@pytest.mark.parametrize("reference", [3, "black"])
def test_labels_rename_and_merge_in_the_study_and_in_new_tables(table, reference):
    race = {"labels": RACES, "reference": reference}
    result = read(table, protected={"race": race}, labels=PURPOSES, by="purpose")
    groups = result.people.groups["race"]
    assert names(groups) == ["White", "Black", "Asian", "Asian", None, "White", "White", None]
    assert groups.labels[groups.reference] == "Black"
    assert result.people.segments.labels == ("2", "Purchase", "Refinance")
    new = new_people(pd.DataFrame({"race": ["21", "White", "6"]}), result.profile, ["race"])
    assert (names(new.people.groups["race"]), new.unseen) == (["Asian", "White", None], {})


def test_other_settings_take_a_value_by_its_old_name_or_its_new(table):
    for value, rows in (("Refinance", [2, 3, 6]), (31, [2, 6])):
        people = read(table, labels=PURPOSES, where={"purpose": value}).people
        assert list(people.frame.index) == rows
    swapped = parser(labels={"x": {1: 2, 2: 1, "top": 9}}, fill={"x": 0}, missing={"x": 7})
    assert list(typed(["1", "2", "top", "7", None], by=swapped)) == [2, 1, 9, 0, 0]


@pytest.mark.parametrize(
    "labels",
    [
        ["<20%", "20%-<30%", "30%-<36%", *map(str, range(36, 60)), "60%-70%", ">70%", "Exempt"],
        ["<25", "25-34", "35-44", "100-104", ">104"],
        ["Under 5 years", "5 to 9 years", "10 to 14 years", "15 and over"],
        ["Less than $9,000", "$9,000 - $19,999", "20-50k", "$100K+"],
        ["[0-10)", "[90-100)", "[100-110)"],
    ],
)
def test_bands_keep_their_order(labels):
    assert list(typed(sorted(labels)).cat.categories) == labels


@pytest.mark.parametrize(
    "form",
    [
        *("%Y-%m-%d", "%Y/%m/%d", "%d/%m/%Y", "%m/%d/%Y", "%d.%m.%Y", "%m/%d/%y", "%d-%b-%y"),
        *("%d %B %Y", "%b %d, %Y", "%A, %B %d, %Y", "%d%b%Y", "%Y%m%d"),
        *("%Y-%m-%dT23:59:00.5-08:00", "%m/%d/%Y 11:59 PM", "%Y-%m-%d 00:00:00+00:00"),
    ],
)
def test_dates_as_people_write_them(form):
    texts = [*(day.strftime(form) for day in DAYS), "NA", None]
    years = typed(texts, "dates")
    assert [as_date(value) for value in years.dropna()] == DAYS
    if form != "%Y%m%d":  # which is a number, unless a date is asked for
        pd.testing.assert_series_equal(typed(texts), years)


def test_a_typed_moment_keeps_the_day_of_its_own_zone():
    moments = pd.to_datetime(DAYS) + pd.Timedelta("23h")
    for values in (DAYS, moments, moments.tz_localize("America/Los_Angeles")):
        assert [as_date(value) for value in typed(values)] == DAYS


def test_a_day_and_month_that_could_be_either_are_not_guessed():
    texts = ["01/01/2026", "01/02/2026"]
    with pytest.raises(StudyError, match=r"row 3 has '01/02/2026'.*data\.date_order"):
        typed(texts)
    for order, day in (("dmy", date(2026, 2, 1)), ("mdy", date(2026, 1, 2))):
        assert as_date(typed(texts, by=parser(date_order=order)).iloc[1]) == day
    for wrong in ("01/13/2026", "30/02/2026", "soon"):
        with pytest.raises(StudyError, match=f"row 4 has '{wrong}'"):
            typed(["13/01/2026", "14/01/2026", wrong])
    short = ["26/01/31", "26/02/03"]
    with pytest.raises(StudyError, match="date_order"):
        typed(short)
    assert as_date(typed(short, by=parser(date_order="ymd")).iloc[1]) == date(2026, 2, 3)
    with pytest.raises(StudyError, match="format the column as dates"):
        typed(["46053"], "dates")
    assert list(typed(texts, "labels")) == texts
    assert list(typed(["1.2.10", "1.3.11"])) == ["1.2.10", "1.3.11"]


def test_the_whole_table_settles_the_order_for_its_parts_and_for_new_people(table):
    result = read(table, where={"income": [10, 40]}, by={"column": "applied", "every": "month"})
    assert names(result.people.segments) == ["2026-01", "2026-04"]
    new = new_people(pd.DataFrame({"applied": ["03/02/2026"]}), result.profile, ["applied"])
    assert as_date(new.people.frame.applied.iloc[0]) == date(2026, 2, 3)


@pytest.mark.parametrize(
    ("where", "rows"),
    [
        ({"applied": {"from": "2026-01-02", "to": date(2026, 3, 31)}}, [1, 3, 5, 7]),
        ({"applied": "2025-12-29"}, [2, 6]),
        ({"income": {"from": 20, "to": 40}}, [2, 3, 4]),
        ({"income": {"from": 0}}, [1, 2, 3, 4, 5, 6, 8]),
    ],
)
def test_a_range_has_both_its_ends_and_no_blank(table, where, rows):
    assert list(read(table, where=where).people.frame.index) == rows


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        ({"where": {"income": {"from": 2, "to": 1}}}, "data.where.income: the range ends"),
        ({"where": {"income": {"from": 2, "to": "2026-01-01"}}}, "numbers or else as dates"),
        ({"where": {"applied": {"from": "1/2/2026"}}}, r"applied\.from: .*2026-01-31"),
        ({"where": {"income": {"from": "2026-01-01"}}}, "'income' should hold dates"),
        ({"where": {"applied": {"from": 2026}}}, "'applied' should hold numbers"),
        ({"by": {"column": "applied", "every": "fortnight"}}, "'month'"),
    ],
)
def test_bad_ranges_and_periods_are_refused(table, data, cause):
    with pytest.raises(StudyError, match=cause):
        read(table, **data)


def test_a_date_is_cut_into_groups(table):
    rule = {"cuts": ["2026-01-02", "2026-04-01"], "reference": "2020-01-01"}
    groups = read(table, protected={"applied": rule}).people.groups["applied"]
    middle = "2026-01-02 to before 2026-04-01"
    assert names(groups)[:4] == [middle, "before 2026-01-02", middle, "2026-04-01 and later"]
    assert groups.reference == 0


@pytest.mark.parametrize(
    ("every", "labels"),
    [
        (None, ("2025-12-29", "2026-01-02", "2026-03-31", "2026-04-01")),
        ("week", ("2026-W01", "2026-W14")),
        ("month", ("2025-12", "2026-01", "2026-03", "2026-04")),
        ("quarter", ("2025-Q4", "2026-Q1", "2026-Q2")),
        ("year", ("2025", "2026")),
    ],
)
def test_segments_of_dates_are_in_time_order(table, every, labels):
    assert read(table, by={"column": "applied", "every": every}).people.segments.labels == labels


def test_months_by_name_are_in_time_order(table):
    table["applied"] = [f"{day:%b %Y}" for day in DAYS * 2]
    assert read(table, by="applied").people.segments.labels[:2] == ("2025-12", "2026-01")


@pytest.mark.parametrize(("every", "code"), [("week", "W"), ("month", "M"), ("quarter", "Q")])
def test_periods_start_where_pandas_starts_them(every, code):
    for day in (date(2019, 12, 20) + timedelta(11 * step) for step in range(150)):
        assert period_start(period_label(day, every)) == pd.Period(day, code).start_time.date()


def test_the_settings_survive_being_saved():
    data = {"protected": {"born": {"cuts": "1980-01-01"}, "race": {"labels": RACES}}}
    data |= {"outcome": {"column": "pay"}, "by": ["site", {"column": "day", "every": "week"}]}
    study = parse_study({"data": data | {"where": {"day": {"from": "2026-01-01"}, "site": 1}}})
    assert parse_study(json.loads(study.model_dump_json())) == study
    assert study.data.by == ("site", "day")


def run_audit(tmp_path, file, *flags):
    assert main(["audit", str(file), *flags, "--out", str(tmp_path / "out")]) == 0
    return pd.read_csv(tmp_path / "out/measures.csv")


def test_a_header_of_two_lines_answers_to_its_first(tmp_path):
    flags = ("--outcome", "Basic wage", "--protected", "Gender=M")
    measures = run_audit(tmp_path, ROOT / "tests/cases/two-line-header.csv", *flags)
    assert measures.query("measure == 'parity_difference'").estimate.tolist() == [-600]


@pytest.fixture
def register():
    rng, size = np.random.default_rng(0), 600
    days = pd.Timestamp("2026-01-01") + pd.to_timedelta(rng.integers(0, 180, size), "D")
    ratios = np.where(rng.random(size) < 0.1, "Exempt", rng.integers(40, 100, size).astype(str))
    columns = {"race": rng.choice([2, 21, 3, 5, 6], size), "approved": rng.integers(0, 2, size)}
    return pd.DataFrame(columns | {"applied": days, "ratio": ratios, "site": [*"AB"] * 300})


def test_flags_name_the_groups_and_draw_the_months_as_a_trend(tmp_path, register):
    register.to_csv(tmp_path / "t.csv", date_format="%d.%m.%Y", index=False)
    flags = "--decision approved=1 --protected race=White --by applied=month --label race=6=Unknown"
    flags += " --label race=2|21:Asian,3:Black,5:White --where applied=2026-02-01.."
    rates = run_audit(tmp_path, tmp_path / "t.csv", *flags.split()).query(
        "measure == 'selection_rate' and group == 'Asian' and segment.notna()"
    )
    asian = register[register.race.isin([2, 21]) & (register.applied >= "2026-02-01")]
    expected = asian.groupby(asian.applied.dt.strftime("%Y-%m")).approved.mean()
    assert list(rates.segment) == list(expected.index)
    np.testing.assert_allclose(rates.estimate, expected)
    assert "The gap over time, by race" in (tmp_path / "out/report.html").read_text()


def test_init_keeps_a_number_that_is_sometimes_exempt(tmp_path, register):
    register.assign(tags=[[1, 2], []] * 300).to_parquet(tmp_path / "t.parquet")
    data = {"outcome": {"column": "approved", "favorable": 1}, "protected": {"race": {}}}
    draft, notes = own_study(tmp_path / "t.parquet", {"data": data})
    (tmp_path / "params.yaml").write_text(draft.params)
    written = read_params(tmp_path / "params.yaml")
    assert written["data"]["features"] == ["ratio", "site"]
    assert any("'ratio' has 'Exempt'" in note for note in notes)
    ratios = prepared(register, written)[1].people.frame.ratio
    np.testing.assert_array_equal(ratios, pd.to_numeric(register.ratio, errors="coerce"))


@pytest.mark.parametrize("count", [(), ("--count", "n")])
def test_a_folder_of_parts_is_a_table_and_its_lists_harm_nothing(tmp_path, register, count):
    table = register.assign(n=2, tags=[["a"], None] * 300, record=[{"a": 1}] * 600)
    table.to_parquet(tmp_path / "whole.parquet")
    table[:200].to_parquet(tmp_path / "parts", partition_cols="site", index=False)
    later = table[200:].astype({"race": float})
    later.to_parquet(tmp_path / "parts", partition_cols="site", index=False)
    (tmp_path / "parts/_SUCCESS").touch()
    flags = ("--decision", "approved=1", "--protected", "race", "--by", "site", *count)
    whole = run_audit(tmp_path, tmp_path / "whole.parquet", *flags)
    pd.testing.assert_frame_equal(run_audit(tmp_path, tmp_path / "parts", *flags), whole)
    before = sha256(tmp_path / "parts")
    next((tmp_path / "parts/site=A").iterdir()).unlink()
    assert sha256(tmp_path / "parts") != before
