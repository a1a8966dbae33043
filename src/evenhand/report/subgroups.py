"""The subgroups that checks have found, as the findings and the section on checks show them."""

from collections.abc import Iterator
from typing import NamedTuple

from evenhand.model.measure import Measure
from evenhand.report.significance import is_check_test
from evenhand.report.view import View


class SubgroupRows(NamedTuple):
    """One check's rows for one subject, which share a prefix and have these endings."""

    p_value: Measure
    score: Measure
    people: Measure
    """Its note says who they are."""
    rate: Measure
    expected_rate: Measure
    """Its note says whom they are compared with."""
    difference: Measure


def subgroups(view: View) -> Iterator[SubgroupRows]:
    for test in filter(is_check_test, view.measured.rows):
        prefix = test.measure.removesuffix("p_value")
        found = SubgroupRows(*(view.beside(test, prefix + end) for end in SubgroupRows._fields))
        if all(row.note for row in found):
            yield found
