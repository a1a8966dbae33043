import re
import sys
from html import unescape
from math import inf, nan
from xml.etree import ElementTree

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from ruamel.yaml import YAML

import evenhand
from evenhand import Measure, Point
from evenhand.pipeline.stamped import write_stamped
from evenhand.report.charts.scale import Scale
from evenhand.report.units import AMOUNT, PERCENT, POINTS, RATIO
from tests.report import made_up
from tests.report.made_up import audit, changed, params, study, table, with_measured
from tests.support import ROOT, run


def sections(results):
    return re.findall(r'<section id="(\w+)"', results.report())


def lines(html):
    """The text of each table row."""
    rows = re.findall(r"<tr.*?</tr>", re.sub(r"<svg.*</svg>", "", html), re.DOTALL)
    return [" ".join(unescape(re.sub(r"<[^>]+>", " ", row)).split()) for row in rows]


def test_a_study_gets_the_sections_that_it_has_something_for():
    assert sections(audit()) == ["findings", "gap", "provenance"]
    assert sections(study()) == ["findings", "gap", "scores", "paths", "decisions", "provenance"]
    assert sections(made_up.systems()) == ["findings", "gap", "decisions", "systems", "provenance"]
    checked = changed(audit(), ("decision", "oddness", "", 3, 2, 4))
    assert "checks" in sections(checked)
    assert "oddness 3.00 2.00 to 4.00" in lines(checked.report())


def test_a_bias_audit_has_counts_rates_ratios_and_unknown_and_small_groups():
    people = {("A", "yes"): 500, ("A", "no"): 500, ("B", "yes"): 100, ("B", "no"): 400}
    people |= {("C", "no"): 9, (None, "yes"): 7, ("A", None): 2}
    frame = pd.DataFrame([(*key, n) for key, n in people.items()], columns=["race", "hired", "n"])
    decisions = {"decision": {"column": "hired", "favorable": "yes"}}
    data = {"protected": {"race": {}}, "count": "n"}
    results = evenhand.audit(frame, {"data": data, "decisions": decisions})
    page, printed = results.report(), " ".join(str(results).split())
    a, b, c = lines(page)[1:4]
    assert re.fullmatch(r"A reference 1,000 500 50.0% 46.9 to 53.1% 1.00.* clears", a)
    assert re.fullmatch(
        r"B 500 100 −30.0 .* 20.0% 16.7 to 23.7% 0.40 0.33 to 0.48 below p < 0.0001", b
    )
    assert c.startswith("C under 2% of people 9 0 ")
    assert "7 people whose race is unknown, and 2 people whose decision is blank" in page
    assert "B 500 20.0% (16.7 to 23.7%) 0.40 (0.33 to 0.48) below" in printed
    assert "C * 9 0.0% (0.0 to 29.9%)" in printed
    assert "group unknown: 7 people" in printed
    assert all("a screen, not a legal finding" in text for text in (page, printed))


def test_an_amount_has_no_percentages_and_no_screen():
    settings = params(causal=made_up.TIERS)
    settings["data"]["outcome"] = {"column": "pay"}
    results = evenhand.audit(table(), settings)
    mean = table().query("sex == 'F'").pay.mean()
    for text in (results.report(), str(results)):
        assert f"{mean:,.0f}" in text
        assert "fifths" not in text
        assert " points" not in text


def test_berkeley_s_waterfall_holds_the_exact_effects_and_ends_at_the_gap():
    settings = YAML().load(ROOT / "src/evenhand/scaffold/examples/berkeley.yaml")
    del settings["data"]["path"]
    page = evenhand.audit(pd.read_csv(ROOT / "data/berkeley.csv"), settings).report()
    waterfall = page[page.rindex("From the gap to its parts") :].partition("</table>")[0]
    values = [re.search(r"[−+]?\d+\.\d", line)[0] for line in lines(waterfall)[1:]]
    assert values == ["−14.2", "+0.1", "−14.3", "0.0", "0.0"]
    whole, *parts = re.findall(r'x1="(\S+)" y1="50%" x2="(\S+)" [^>]*width="14"', waterfall)
    assert [start for start, _ in parts] == [whole[0], *(end for _, end in parts[:-1])]
    assert parts[-1][1] == whole[1]


def test_a_mitigation_s_change_in_accuracy_stands_once_beside_who_gains():
    page = changed(study(), ("one", "improvement:accuracy", "", -0.123, -0.15, -0.1)).report()
    _, first, *rest = lines(page[page.index("Who gains") :].partition("</table>")[0])
    assert first.startswith("one F ")
    assert first.endswith("−12.3 −15.0 to −10.0")
    assert not any("−12.3" in line for line in rest)


def test_equalized_odds_is_a_size_with_no_sign():
    page = changed(study(), ("one", "equalized_odds_difference", "F", 0.777, 0.7, 0.8)).report()
    assert any(" 77.7 70.0 to 80.0" in line for line in lines(page))


def test_the_waterfall_says_why_a_part_is_nothing_and_what_is_spurious():
    causal = made_up.TIERS | {"explaining": ["degree", "town"]}
    rows = lines(evenhand.audit(table(), params(causal=causal)).report())
    assert "Proxy the study has no proxy 0.0" in rows
    assert any(row.startswith("Spurious from age; not caused by sex") for row in rows)


def test_a_missing_estimate_shows_its_reason():
    page = changed(study(), ("outcome", "total_direct_effect", "F", "too little overlap")).report()
    assert "Direct through no other column no estimate [1]" in lines(page)
    assert "[1] too little overlap" in page
    assert "do not add up to the gap" in page


@pytest.mark.parametrize(
    "values",
    [
        {"estimate": nan, "low": nan, "high": nan, "note": "why"},
        {"low": nan, "high": nan},
        {"low": -inf, "high": inf},
        {"estimate": 0.0, "low": 0.0, "high": 0.0},
    ],
)
@pytest.mark.parametrize("base", [study, made_up.systems])
def test_odd_numbers_break_nothing(base, values):
    rows = [
        row if row.measure == "people" else row._replace(**values) for row in base().measured.rows
    ]
    results = with_measured(base(), rows=tuple(rows))
    for text in (results.report(), str(results), evenhand.effects_svg(results) or ""):
        assert not re.search(r"\b(nan|inf)\b", text)


def test_the_same_results_give_the_same_bytes_and_the_report_imports_nothing_heavy(tmp_path):
    write_stamped(tmp_path / "results.pkl", "", study())
    script = (
        "import pickle, sys; results = pickle.load(open('results.pkl', 'rb'));"
        "before = set(sys.modules); print(results.report(), results);"
        "assert not {'scipy', 'sklearn', 'matplotlib', 'numba'} & (set(sys.modules) - before)"
    )
    printed = run(sys.executable, "-c", script, cwd=tmp_path, env={"PYTHONHASHSEED": "123"})
    assert printed == f"{study().report()} {study()}\n"


def test_excerpts_stand_alone():
    points = [Point(made_up.MARKUP + "\0", (x, nan, nan), (0.8, 0.7, inf)) for x in range(3)]
    trend = evenhand.scatter_svg(points, "run", "ratio", x_ticks={0: "first"}, joined=True)
    pictures = {"town": evenhand.graph_svg(study()), "Proxy": evenhand.effects_svg(study())}
    for word, picture in (pictures | {"first": trend}).items():
        root = ElementTree.fromstring(picture)
        assert root.tag == "{http://www.w3.org/2000/svg}svg"
        assert word in "".join(root.itertext())
    assert ElementTree.fromstring(evenhand.scatter_svg([], "x", "y")) is not None
    assert evenhand.graph_svg(audit()) is evenhand.effects_svg(audit()) is None
    subjects = [row["subject"] for row in evenhand.comparison_table(study())]
    assert subjects == ["outcome", "plain", "one", "two"]


@pytest.mark.parametrize(
    ("unit", "value", "written"),
    [
        (RATIO, 0.8, "0.80"),
        (RATIO, 0.7996, "0.7996"),
        (RATIO, inf, "∞"),
        (POINTS, -0.0002, "−0.02"),
        (POINTS, -1e-17, "0.0"),
        (PERCENT, 0.9996, "99.96%"),
        (AMOUNT, 13487.2, "13,487"),
        (AMOUNT, 0.012345, "0.0123"),
    ],
)
def test_rounding_never_crosses_a_verdict(unit, value, written):
    assert unit(value) == written


def test_an_interval_with_one_open_end():
    assert RATIO.phrase(Measure("ratio", 2, 0.5, inf)) == "2.00 (0.50 to ∞)"


@settings(derandomize=True, database=None, max_examples=200, deadline=None)
@given(st.lists(st.floats(-1e12, 1e12), min_size=1, max_size=5), st.integers(3, 8))
def test_a_scale_holds_every_estimate_and_has_ticks(values, most):
    scale = Scale.covering((value, -inf, nan) for value in values)
    assert scale.low <= min(values) <= max(values) <= scale.high
    assert 1 <= len(scale.ticks(most)) <= most
    assert len({AMOUNT.tick(tick) for tick in scale.ticks(most)}) == len(scale.ticks(most))
