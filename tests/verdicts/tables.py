"""Audits of tables that are given as counts."""

import pandas as pd

import evenhand
from tests.support import ROOT

CASES = ROOT / "tests" / "cases"
HIRED = {"decision": {"column": "hired", "favorable": "yes"}}


def counted(reference=None, gate=None, data=None, **groups):
    """Each group is (selected, people). The gate, if any, is on the decision."""
    rows = [
        (group, hired, count)
        for group, (selected, people) in groups.items()
        for hired, count in (("yes", selected), ("no", people - selected))
    ]
    study = {
        "data": {"protected": {"sex": {"reference": reference}}, "count": "n", **(data or {})},
        "decisions": HIRED,
        "gates": {"g": {"subject": "decision", **gate}} if gate else {},
    }
    return evenhand.audit(pd.DataFrame(rows, columns=["sex", "hired", "n"]), study)


def case(name, data, **sections):
    table = pd.read_csv(CASES / f"{name}.csv")
    data = data | ({"count": "count"} if "count" in table else {})
    return evenhand.audit(table, {"data": data, **sections})


def about(results, topic="gap"):
    return [finding for finding in evenhand.findings(results) if finding.topic == topic]


def value(results, measure, group, segment="", subject=None):
    rows = results.measures.query("measure == @measure and group == @group and segment == @segment")
    rows = rows[rows.subject == subject] if subject else rows
    assert len(rows) == 1
    return rows.iloc[0]
