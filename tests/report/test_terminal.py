import re
from dataclasses import replace
from unicodedata import east_asian_width

import pytest

import evenhand
from tests.report import made_up
from tests.report.made_up import audit, study, with_gates, with_measured
from tests.support import row


def test_a_study_prints_a_row_for_each_subject():
    lines = {line.split()[0]: line for line in reversed(str(study()).splitlines()) if line}
    for subject in ("outcome", "plain", "one", "two"):
        ratio = row(study().measures, subject, "disparate_impact", "F")
        proxy = row(study().measures, subject, "proxy_effect", "F")
        assert f"{ratio.estimate:.2f} ({ratio.low:.2f} to " in lines[subject]
        assert float(lines[subject].split()[-1]) == pytest.approx(100 * proxy.estimate, abs=0.05)


def test_gates_and_notes_are_printed():
    gate = {"subject": "one", "measure": "accuracy"}
    results = with_gates(study(), low=gate | {"min": 0}, high=gate | {"min": 1})
    subjects = dict(results.measured.subjects)
    subjects["one"] = replace(subjects["one"], notes=("The bound is not met",))
    intake = replace(results.measured.intake, notes=("3 rows are left out.",))
    results = with_measured(results, subjects=subjects, intake=intake)
    assert "low: pass" in str(results)
    assert "high: fail" in str(results)
    for text in (str(results), results.report()):
        assert "one: The bound is not met." in text
        assert "3 rows are left out." in text


def test_long_and_wide_names_keep_within_a_hundred_columns():
    for results in (audit(("M", "x" * 300, "少数民族" * 30)), study(), made_up.systems()):
        for line in str(results).splitlines():
            assert sum(1 + (east_asian_width(c) in "WF") for c in line) <= 100


def test_an_interval_wraps_whole_before_a_name_is_broken():
    name = "optimized-preprocessing"
    settings = made_up.params(causal=made_up.TIERS, decisions={name: made_up.MODEL})
    results = evenhand.audit(made_up.table(), settings)
    printed = str(made_up.changed(results, (name, "disparate_impact", "F", 0.8004, 0.7996, 0.801)))
    assert f"\n  {name} " in printed
    assert re.search(r"\n +\(0.7996 to 0.801\)\n", printed)
    assert max(map(len, printed.splitlines())) <= 100


def test_users_text_cannot_drive_the_terminal_or_forge_a_line():
    printed = str(audit(("M", "\x1b[2Jred\x07", "a\nGates", "b\u202ec")))
    assert printed.replace("\n", "").isprintable()
    assert r"\x1b[2Jred\x07" in printed
    assert "\nGates" not in printed


def test_of_very_many_groups_those_below_the_screen_are_kept():
    results = audit(("M", *(f"g{n}" for n in range(39))))
    smallest = results.measures.query("measure == 'people' and group != ''").nsmallest(
        1, "estimate"
    )
    group = smallest.group.item()
    printed = str(made_up.changed(results, ("decision", "impact_ratio", group, 0.123, 0.1, 0.2)))
    assert "and 10 more groups in the report" in printed
    assert re.search(r"0.12 \(0.10 to 0.20\) +below", printed)
