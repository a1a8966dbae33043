"""What is left of a shown gap is tested in full, however much else the report asks."""

import pytest

from evenhand import Measure
from evenhand.report.significance import Significance


def rows(raw):
    """A gap and an adjusted gap by sex, beside five columns with no gap."""
    tests = [("sex", "parity_difference", raw), ("sex", "adjusted_gap", 0.03)]
    tests += [(c, m, 0.5) for c in "abcde" for m in ("parity_difference", "adjusted_gap")]
    return [
        Measure(m, -0.1, -0.2, 0, column, "F", subject="d", versus="M", p_value=p)
        for column, m, p in tests
    ]


@pytest.mark.parametrize(("raw", "shown"), [(1e-6, True), (0.2, False)])
def test_only_a_shown_gap_gives_its_follow_up_the_whole_level(raw, shown):
    every = rows(raw)
    level = Significance(every, ["sex", *"abcde"], []).level(every[1])
    assert level == pytest.approx(0.05 if shown else 0.04 / 12)


@pytest.mark.parametrize(("raw", "level"), [(1e-6, 0.05), (0.2, 0.01)])
def test_a_mitigation_of_a_shown_gap_has_the_whole_level(raw, level):
    before = rows(raw)[0]
    after = before._replace(subject="fairer", p_value=0.03)
    assert Significance([before, after], ["sex"], ["fairer"]).level(after) == pytest.approx(level)
