"""Counted people, and a table that is read in parts, give what each person in memory gives."""

import importlib
from decimal import Decimal

import numpy as np
import pandas as pd
import pytest

from evenhand import StudyError, audit
from evenhand.host import label_counts, parse_study
from evenhand.model import limits
from evenhand.tables import parquet
from tests.support import row

ROWS = 900
NUMBERS = ["estimate", "low", "high", "p_value"]
KEY = ["subject", "segment", "attribute", "group", "measure"]
HIRED = {"column": "hired", "favorable": "yes"}
SCORE = {"score": "score", "threshold": 0.6, "better": "higher"}
GROUPS = {"protected": {"sex": {}, "age": {"cuts": [40]}}, "min_group": 3}
STUDIES = {
    "rates": {
        "data": {"outcome": HIRED, "by": "site", "weight": "w", "fill": {"site": "York"}},
        "decisions": {"score": SCORE, "chance": {"probability": "chance"}},
    },
    "amounts": {
        "data": {"outcome": {"column": "pay"}, "by": "site", "missing": {"pay": -1}},
        "decisions": {"offer": {"amount": "score"}},
    },
    "logs": {
        "data": {
            "outcome": {"column": "pay", "log": True},
            "missing": {"pay": -1},
            "fill": {"pay": 30_000},
            "weight": "w",
        }
    },
    "at_least": {
        "data": {"outcome": {"column": "pay", "at_least": 30_000}, "where": {"w": [1, 2.5]}},
        "decisions": {"low": SCORE | {"better": "lower"}},
    },
}
RANKS_AND_STAGES = {
    "data": {"outcome": HIRED, "weight": "w"},
    "decisions": {
        "top": {"score": "score", "top": 101, "better": "higher"},
        "median": {"score": "chance"},
        "seen": {"column": "seen", "favorable": 1},
    },
    "systems": {"both": {"stages": ["seen", "top"]}},
}


def applicants(seed, digits):
    """With few digits, many rows are alike. The first rows lack labels that later ones have."""
    rng = np.random.default_rng(seed)

    def drawn(values, chances=None):
        return rng.choice(np.array(values, dtype=object), ROWS, p=chances)

    pay = (rng.lognormal(1, 0.3, ROWS).round(digits) * 10_000).clip(10_000)
    table = {
        "sex": drawn(["F", "f", "M", "Unknown", None], [0.2, 0.3, 0.4, 0.05, 0.05]),
        "age": rng.uniform(39, 41, ROWS).round(digits),
        "site": drawn(["Leeds", "York", None]),
        "hired": drawn(["yes", "no", None], [0.4, 0.55, 0.05]),
        "seen": drawn([1, 0, np.nan], [0.7, 0.2, 0.1]).astype(float),
        "w": drawn([1, 2.5, 0], [0.6, 0.35, 0.05]).astype(float),
        "pay": np.select([rng.random(ROWS) < p for p in (0.05, 0.05)], [-1, np.nan], pay),
        "score": np.where(rng.random(ROWS) < 0.1, 0.6, rng.random(ROWS).round(digits)).astype("f4"),
        "chance": rng.uniform(0.2, 0.8, ROWS).round(digits + 1),
    }
    table["site"][:4], table["sex"][:4] = "Hull", ["M", "M", "M", "F"]  # one woman, to withhold
    table["sex"][4] = "she asked us not to record this"
    return pd.DataFrame(table).sort_values("sex", kind="stable", ignore_index=True)


def study_of(params, **data):
    return params | {"data": GROUPS | params["data"] | data}


def person_by_person(table, params):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(importlib.import_module("evenhand.api.audit"), "only_counts", lambda _: False)
        return audit(table, params)


def assert_same(found, expected, but=()):
    """Every figure, reason and note; apart from the measures that the sums cannot give."""
    ours, theirs = (own.measures.set_index(KEY) for own in (found, expected))
    refused = ours.note.str.contains("needs every person in memory")
    assert set(ours[refused].index.get_level_values("measure")) == set(but)
    assert ours[refused].estimate.isna().all()
    lost = theirs.index.droplevel([1, 2, 3]).isin(ours.index[refused].droplevel([1, 2, 3]))
    kept = ~ours.index.isin(theirs.index[lost])
    pd.testing.assert_frame_equal(ours[kept], theirs[~lost], rtol=1e-8, atol=1e-10)
    notes = [note for note in found.measured.intake.notes if "Only sums" not in note]
    assert [n.split("(")[0] for n in notes] == [
        n.split("(")[0] for n in expected.measured.intake.notes
    ]
    for key in ("notes", "references", "measured_people"):
        assert found.provenance[key] == expected.provenance[key]
    assert found.measured.intake.rows == expected.measured.intake.rows


@pytest.fixture
def in_parts(tmp_path, monkeypatch):
    """Write a table as a folder of uneven parts, and put it past the limit of rows."""

    def write(table, most_rows=100, most_kinds=ROWS):
        (folder := tmp_path / "parts").mkdir()
        for part, (start, end) in enumerate([(0, 7), (7, 7), (7, 500), (500, None)]):
            table[start:end].to_parquet(folder / f"{part}.parquet", index=False, row_group_size=150)
        monkeypatch.setattr(parquet, "BATCH", 150)
        monkeypatch.setattr(limits, "ROWS", limits.ROWS._replace(most=most_rows))
        monkeypatch.setattr(limits, "KINDS", limits.KINDS._replace(most=most_kinds))
        return folder

    return write


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize("params", [*STUDIES.values(), RANKS_AND_STAGES], ids=[*STUDIES, "ranks"])
def test_a_table_of_counts_gives_what_its_people_give(params, seed):
    table = applicants(seed, 0).assign(n=np.random.default_rng(seed).integers(0, 9, ROWS))
    params = study_of(params, count="n")
    found, expected = audit(table, params), person_by_person(table, params)
    assert_same(found, expected)
    assert len(found.measured.curves) == len(expected.measured.curves)
    for ours, theirs in zip(found.measured.curves, expected.measured.curves, strict=True):
        assert ours.shares == pytest.approx(theirs.shares)


def test_a_census_of_counts_costs_only_its_rows():
    table = pd.DataFrame({"sex": [*"FFMM"], "hired": ["yes", "no"] * 2, "n": [1e9, 3e9, 2e9, 2e9]})
    data = {"outcome": HIRED, "protected": ["sex"], "count": "n"}
    measures = audit(table, {"data": data}).measures
    assert row(measures, "outcome", "people", "F").estimate == 4e9
    assert row(measures, "outcome", "impact_ratio", "F").estimate == 0.5
    with pytest.raises(StudyError, match=r"every person in memory.*sweep --slice"):
        audit(table.assign(age=1), {"data": data | {"controls": "age"}})


@pytest.mark.parametrize("params", [*STUDIES.values(), RANKS_AND_STAGES], ids=[*STUDIES, "ranks"])
def test_parts_with_few_different_rows_give_every_measure(params, in_parts):
    table, params = applicants(2, 0), study_of(params)
    expected = person_by_person(table, params)
    assert_same(audit(in_parts(table), params), expected)


RANKED = ["median", "median_gap", *(f"quartile_share:{n}" for n in range(1, 5))]
OF_SCORES = ["auc", "standardized_mean_difference"]
OF_CHANCES = ["mean_error", "calibration_slope", "precision", "predictive_parity_difference"]


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize(
    ("name", "refused"),
    [
        ("rates", [*OF_SCORES, *OF_CHANCES]),
        ("amounts", [*RANKED, "mean_error", "mean_absolute_error"]),
        ("logs", RANKED),
        ("at_least", [*OF_SCORES, "mean_error", "calibration_slope"]),
    ],
)
def test_sums_give_the_same_figure_or_say_why_not(name, refused, seed, in_parts):
    table, params = applicants(seed, 6), study_of(STUDIES[name])
    expected = person_by_person(table, params)
    found = audit(in_parts(table, most_kinds=500), params)
    assert_same(found, expected, but=refused)
    assert "Only sums are kept" in (found.report() if seed else str(found))


def test_sums_keep_their_digits_far_from_zero_and_take_decimals(in_parts):
    table = applicants(0, 6)
    table["pay"] = [Decimal(f"{1e9 + chance:.4f}") for chance in table.chance]
    params = study_of({"data": {"outcome": {"column": "pay"}}})
    expected = person_by_person(table, params).measures.query("measure == 'standard_deviations'")
    found = audit(in_parts(table, most_kinds=50), params).measures
    assert found.estimate[expected.index].tolist() == pytest.approx(
        expected.estimate.tolist(), abs=1e-4, nan_ok=True
    )


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"data": {"outcome": HIRED, "controls": "w"}}, "every person in memory.*sweep --slice"),
        ({"data": {"outcome": HIRED, "weight": "chance"}}, "because of 'chance'"),
        ({"data": {"outcome": {"column": "pay", "log": True}}}, r"row (\d+) of 'pay' has -1"),
        ({"data": {"outcome": {"column": "chance", "at_least": 5}}}, "lies all on one side"),
        (
            {"data": {"outcome": HIRED}, "decisions": {"d": {"score": "score", "threshold": 0.5}}},
            "too long to rank",
        ),
        ({"data": {}, "decisions": {"d": {"probability": "pay"}}}, "a probability lies in"),
    ],
)
def test_what_a_long_table_cannot_give_is_refused(change, message, in_parts):
    with pytest.raises(StudyError, match=message):
        audit(in_parts(applicants(0, 6), most_kinds=200), study_of(change))


def test_a_slice_of_a_long_table_has_every_person(in_parts):
    table, where = (
        applicants(0, 6).assign(id=np.arange(ROWS) % 700),
        {"site": "leeds", "w": {"from": 1}},
    )
    params = study_of(STUDIES["logs"], where=where, id="id")
    expected, folder = audit(table, params), in_parts(table, most_rows=400)
    assert_same(audit(folder, params), expected)
    counts = label_counts(folder, parse_study(params).data, "site")
    assert counts.to_dict() == table.site.value_counts().to_dict()


def test_the_stages_count_too(tmp_path, monkeypatch, in_parts):
    from evenhand.pipeline import stages
    from evenhand.pipeline.resolve import resolve
    from tests.support import write_params

    table, params = applicants(0, 6), study_of(STUDIES["amounts"], path="parts")
    expected = audit(in_parts(table, most_kinds=500), params).measures
    write_params(tmp_path, params)
    monkeypatch.chdir(tmp_path)
    for stage in (resolve, stages.prepare, stages.discover, lambda: stages.decide("offer")):
        stage()
    for stage in (stages.compose, stages.measure, stages.report):
        stage()
    found = pd.read_csv("results/measures.csv")
    np.testing.assert_array_equal(found[NUMBERS], expected[NUMBERS])
