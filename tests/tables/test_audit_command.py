"""`evenhand audit`, from flags to files."""

import hashlib
import json

import pandas as pd
import pytest

from evenhand.cli import main
from tests.support import ROOT, row

BLANK_NUMBERS = {column: [""] for column in ("estimate", "low", "high")}
HIRES = """\
id,sex,race,age,score,hired,good
1,Female,Black,30,10,no,0
2,Female,White,45,20,yes,1
3,Female,White,61,30,no,1
4,Female,,22,40,waitlist,0
5,Male,Black,35,50,yes,1
6,Male,White,50,60,yes,0
7,Male,White,28,70,no,1
8,Male,White,41,80,yes,1
"""


@pytest.fixture
def audit(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "hires.csv").write_text(HIRES)

    def measures(flags, file="hires.csv"):
        assert main(["audit", str(file), *flags.split(), "--min-group=1", "--out=out"]) == 0
        return pd.read_csv("out/measures.csv", keep_default_na=False, na_values=BLANK_NUMBERS)

    return measures


def test_a_decision_is_audited_by_each_column_and_their_intersection(audit, tmp_path, capsys):
    measures = audit("--decision hired=yes --protected sex=Male --protected race")
    assert row(measures, "decision", "disparate_impact", "Female").estimate == pytest.approx(1 / 3)
    assert row(measures, "decision", "impact_ratio", "Female & White").estimate == 0.75
    assert row(measures, "decision", "people_unknown_group", attribute="race").estimate == 1
    assert row(measures, "decision", "selection_rate", "Female & Black").high > 0.5
    provenance = json.loads((tmp_path / "out/provenance.json").read_text())
    assert provenance["data_sha256"] == hashlib.sha256(HIRES.encode()).hexdigest()
    printed = capsys.readouterr().out
    assert "report.html" in printed
    assert "waitlist" in printed


@pytest.mark.parametrize(
    ("flags", "subject", "measure", "group", "expected"),
    [
        ("--score score", "decision", "selection_rate", "Male", 1),
        (
            "--score score --better lower --threshold 20",
            "decision",
            "selection_rate",
            "Female",
            0.5,
        ),
        ("--outcome score --better score=lower", "outcome", "impact_ratio", "Male", 2.6),
        ("--score score --threshold 40", "decision", "selection_rate", "Female", 0.25),
        ("--decision hired=yes --decision hired=waitlist", "decision", "selection_rate", "", 5 / 8),
        ("--decision good=0", "decision", "selection_rate", "Male", 0.25),
        ("--decision hired=yes --outcome good=1", "decision", "precision", "Male", 2 / 3),
        ("--outcome score", "outcome", "parity_difference", "Male", 40),
        ("--outcome score --at-least 80", "outcome", "selection_rate", "Male", 0.25),
        ("--outcome good=1 --count id", "outcome", "people", "Male", 26),
        ("--outcome good=1 --weight id", "outcome", "selection_rate", "Male", 20 / 26),
        ("--outcome good=1 --where race=white", "outcome", "people", "", 5),
        ("--outcome hired=yes --missing hired=waitlist", "outcome", "people", "Female", 3),
        ("--score score --protected age --cuts age=40", "decision", "people", "under 40", 4),
    ],
)
def test_each_flag_means_what_it_says(audit, flags, subject, measure, group, expected):
    measures = audit(f"{flags} --protected sex")
    assert row(measures, subject, measure, group).estimate == pytest.approx(expected)


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--decision hired=yes", "--protected COL"),
        ("--protected sex", "say what to measure"),
        ("--protected sex --decision hired=", "Put it in quotes"),
        ("--protected sex --decision hire=yes", "--decision: unknown column 'hire'"),
        ("--protected sex --decision hired=oui", "'no', 'waitlist', 'yes'"),
        ("--protected sex --score hired", "--score: 'hired' should hold numbers"),
        ("--protected sex=Men --score score", "--protected: in 'sex', unknown group 'Men'"),
        ("--protected sex --score score --cuts age=40", "not among the --protected"),
        ("--protected sex --decision hired=yes --decision good=1", "not both"),
        ("--protected sex --score score --encoding utf-16", "in --encoding"),
        ("--protected sex --decision hired=yes --better lower", "--better: it goes with a score"),
        ("--protected sex --score score --min-group 0", "--min-group: it should be greater"),
        ("--protected sex --score score --by team", "--by: unknown column 'team'"),
        ("--protected sex --score score --scan agee", "--scan: unknown column 'agee'"),
    ],
)
def test_bad_input_names_the_flag_and_writes_nothing(audit, tmp_path, capsys, flags, message):
    assert main(["audit", "hires.csv", *flags.split(), "--out", "out"]) == 2
    assert message in capsys.readouterr().err
    assert not (tmp_path / "out").exists()


def test_adult_gives_the_rates_of_a_plain_count(audit, adult):
    measures = audit("--decision income=>50K --protected race", ROOT / "data/adult.csv.gz")
    for race, rate in (adult.income == ">50K").groupby(adult.race).mean().items():
        assert row(measures, "decision", "selection_rate", race).estimate == pytest.approx(rate)
    assert "under 2%" in row(measures, "decision", "impact_ratio", "Other").note


def test_the_scan_searches_columns_that_no_flag_names(audit, tmp_path):
    ids = pd.Series(range(1200))
    table = pd.DataFrame(
        {"id": ids, "sex": ids % 2, "site": (ids // 2 % 3).map(dict(enumerate("ABC")))}
    )
    table["hired"] = (ids // 6 % 4 > 0) & ((table.site != "C") | (table.sex == 0))
    table.to_csv(tmp_path / "sites.csv", index=False)
    found = row(
        audit("--decision hired=true --protected sex --scan", "sites.csv"),
        "decision",
        "subgroup_p_value",
    )
    assert found.estimate < 0.05
    assert "site" in found.note
