"""The summary to publish, and the workbook."""

import re
from io import BytesIO

import pandas as pd
import pytest
from openpyxl import load_workbook

import evenhand
from evenhand import StudyError, read_params
from evenhand.cli import main
from evenhand.report import workbook
from evenhand.runtime.outputs import SUMMARY_PAGE, WORKBOOK
from tests.report import made_up
from tests.support import ROOT

TEXTS = ["=1+1", "{=A1}", "007a", "<r><t>x</t></r>", "http://example.org", "_x0041_"]
ABOUT = {"date": "2026-07-01", "auditor": "<b>Us</b>", "period": 2025, "source": "=HR()"}


def study(**more):
    data = {"protected": {"sex": {}}, "count": "count"}
    return {"data": data, "decisions": {"tool": {"column": "hired", "favorable": "yes"}}} | more


@pytest.fixture(scope="module")
def table():
    few = pd.DataFrame({"sex": ["X"], "hired": ["yes"], "count": [3]})
    return pd.concat([pd.read_csv(ROOT / "tests/cases/unknown-group.csv"), few])


@pytest.fixture(scope="module")
def results(table):
    return evenhand.audit(table, study(about=ABOUT))


def words(page):
    return " ".join(re.sub(r"<style>.*</style>|<[^>]+>", " ", page, flags=re.DOTALL).split())


def test_the_summary_lists_the_audit_its_groups_and_its_unknown_people(results):
    for page in (results.files()[SUMMARY_PAGE].decode(), results.report()):
        text = words(page)
        assert "Date of the audit 2026-07-01 Auditor &lt;b&gt;Us&lt;/b&gt; Tool not given" in text
        assert "Source of the data =HR() Period of the data 2025" in text
        assert "Female 1,000 270 27.0% 0.90 Male 1,000 300 30.0% 1.00 X * 3 – –" in text
        assert "2,260 people whose sex is unknown" in text
        assert "complian" not in text.lower()


def test_there_is_no_summary_unless_it_is_asked_for(table):
    assert SUMMARY_PAGE not in evenhand.audit(table, study()).files()
    with pytest.raises(StudyError, match=r"about\.subject: unknown subject"):
        evenhand.audit(table, study(about={"subject": "tol"}))


def test_the_workbook_has_the_tables_as_numbers_and_the_same_bytes_each_time(results):
    content = results.files()[WORKBOOK]
    sheets = pd.read_excel(BytesIO(content), None, header=None, engine="openpyxl")
    assert list(sheets) == ["Findings", "Summary", "Groups", "How it was made", "Measures"]
    rows = [[*row.dropna()] for _, row in sheets["Summary"].iterrows()]
    assert [row[1:] for row in rows if row[:1] == ["Female"]] == [
        pytest.approx([1000, 270, 0.27, 0.9])
    ]
    measures = pd.read_excel(BytesIO(content), "Measures", engine="openpyxl")
    pd.testing.assert_series_equal(measures.estimate, results.measures.estimate)
    assert load_workbook(BytesIO(content)).properties.modified.year == 2000
    assert results.files()[WORKBOOK] == content


def test_users_text_stays_text_in_the_workbook(tmp_path):
    table = pd.DataFrame({"=sex": [*TEXTS, "12"] * 10, "hired": ["yes", "no"] * 35})
    data = {"protected": {"=sex": {}}, "outcome": {"column": "hired", "favorable": "yes"}}
    evenhand.audit(table, {"data": data, "about": ABOUT}).save(tmp_path)
    cells = [cell for sheet in load_workbook(tmp_path / WORKBOOK) for row in sheet for cell in row]
    assert not [cell for cell in cells if cell.data_type == "f" or cell.hyperlink]
    measures = pd.read_excel(tmp_path / WORKBOOK, "Measures", dtype=object, engine="calamine")
    assert set(measures.group.dropna()) == {*TEXTS, "12"}


def test_flags_give_the_summary(tmp_path):
    flags = ["--decision=hired=yes", "--protected=sex", "--count=count", "--auditor=Us"]
    file = str(ROOT / "tests/cases/majority-harmed.csv")
    assert main(["audit", file, *flags, "--in-use-since=2024", f"--out={tmp_path}"]) == 0
    assert "Us Tool not given In use since 2024" in words((tmp_path / SUMMARY_PAGE).read_text())


def test_dvc_keeps_every_file_with_the_results(results):
    stage = read_params(ROOT / "src/evenhand/scaffold/pipeline.yaml")["stages"]["report"]
    outputs = {*stage["outs"], *stage["metrics"]}
    assert {f"results/{name.partition('/')[0]}" for name in results.files()} <= outputs


def test_very_many_measures_are_left_to_their_csv_file(monkeypatch):
    monkeypatch.setattr(workbook, "MOST_MEASURES", 3)
    results = made_up.audit()
    book = load_workbook(BytesIO(results.files()[str(WORKBOOK)]))
    assert list(book["Measures"].values) == [
        (f"All {len(results.measures):,} measures are in measures.csv.",)
    ]
