"""Groups, terms and amounts are written for a reader who has not seen the study."""

import re
from html import unescape

import pandas as pd
import pytest

import evenhand
from evenhand import Measure
from evenhand.report.blocks import figures
from evenhand.report.glossary import explanations
from evenhand.report.names import labelled, named, segment_named
from evenhand.report.units import CHANGE, series
from tests.report import made_up


@pytest.mark.parametrize(
    ("group", "attribute", "in_a_sentence", "in_a_table"),
    [
        ("Men", "sex", "Men", "Men"),
        ("yes", "veteran", "people marked veteran", "veteran: yes"),
        ("False", "veteran", "people not marked veteran", "veteran: False"),
        ("3", "race", "people coded 3 in race", "race: 3"),
        ("under 40", "age", "people whose age is under 40", "under 40"),
        (
            "Male & 3",
            "sex & race",
            "people coded 3 in race and whose sex is Male",
            "Male & race: 3",
        ),
        ("Region 5", "region", "Region 5", "Region 5"),
        ("Trinidad & Tobago", "origin", "Trinidad & Tobago", "Trinidad & Tobago"),
    ],
)
def test_a_group_reads_naturally(group, attribute, in_a_sentence, in_a_table):
    assert (named(group, attribute), labelled(group, attribute)) == (in_a_sentence, in_a_table)


def test_a_segment_has_its_noun_once_and_names_with_commas_stay_apart():
    assert segment_named("Store 8 & night", ["store", "shift"]) == "Store 8 & shift night"
    assert series(["White, not Hispanic", "Asian"]) == "White, not Hispanic; and Asian"


def test_a_term_is_explained_once_where_it_first_appears():
    first, second, third = explanations(["Plain.", "Its impact ratio.", "The impact ratio again."])
    assert (first, third) == ("", "")
    assert second.startswith("A group's impact ratio is")


@pytest.mark.parametrize("results", [made_up.audit, made_up.study, made_up.systems])
def test_the_page_holds_no_identifiers_outside_its_listings_of_settings(results):
    gate = {"subject": results().measured.rows[0].subject, "measure": "impact_ratio", "min": 0.8}
    page = made_up.with_gates(results(), limit=gate).report()
    text = unescape(re.sub(r"<(style|pre)>.*?</\1>|<[^>]+>", " ", page, flags=re.DOTALL))
    assert re.findall(r"\w+_\w+|Theorem|sex = |rule: |\de[+-]\d", text) == []


def test_each_decision_is_described():
    page = made_up.study().report()
    assert "a logistic model, adjusted by the reweighing method. What that does: “Train on" in page


def test_amounts_in_a_column_share_their_digits():
    rows = [Measure("", -4783.2, -9613.4, 46.31), Measure("", 12.345, 1.5, 23.2)]
    cells = figures("", rows, CHANGE).cells
    assert [(c.text, c.detail) for c in cells] == [
        ("−4,783", "−9,613 to +46"),
        ("+12", "+2 to +23"),
    ]


def test_an_unfair_system_opens_with_whom_by_which_column_and_the_remedy():
    page = unescape(made_up.systems().report())
    opening = page[page.index('id="answer"') : page.index("</dl>")]
    assert re.search(
        r"Its rival, a, takes the slot more often for people whose age is higher", opening
    )
    assert "change “slot” by limiting how often each competitor can take the slot" in opening
    assert evenhand.findings(made_up.systems())[-2].step in opening


def test_a_purpose_opens_the_report_as_text_and_alone_makes_no_summary():
    table = pd.DataFrame({"sex": ["F", "M"] * 20, "hired": [1, 1, 0, 1] * 10})
    data = {"outcome": {"column": "hired", "favorable": 1}, "protected": {"sex": {}}}
    about = {"purpose": "Hires at <b>Acme</b>."}
    page = evenhand.audit(table, {"data": data, "about": about}).report()
    assert page.index("Hires at &lt;b&gt;Acme") < page.index('<dl id="answer">')
    assert 'id="summary"' not in page
    dated = evenhand.audit(table, {"data": data, "about": about | {"date": "2026"}}).report()
    assert 'id="summary"' in dated
