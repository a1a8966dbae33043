"""Nineteen small cases with answers worked out in exact fractions."""

from collections import Counter

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.linalg import block_diag
from scipy.optimize import linprog
from scipy.stats import wasserstein_distance

import evenhand
from evenhand import Repair, check_individual, cohort_chances, compete_chances, fair_quota
from evenhand.individual.sampling import systematic
from evenhand.systems.cohort import lipschitz_bound
from tests.individual.slow import exact, excesses, fairness_rows
from tests.support import row
from tests.systems.studies import Composition, composed, params, table

pytestmark = pytest.mark.usefixtures("either_search")
TENTH = exact("0 1/10; 1/10 0")
SPREAD, SPARSE = exact("9/10 7/10 1/2 1/10"), exact("1/5 1/10 0 0")
TASKS = exact("1/5 7/10; 3/5 3/5")


def same(actual, text):
    assert_allclose(actual, exact(text), rtol=0, atol=1e-12)


def audited(p, distance, excess="0", people=0, pairs=0, witnesses=()):
    check = check_individual(p, distance, "max")
    assert check.verdict == ("unfair" if people else "fair")
    same(check.max_excess, f"{excess} {excess}")
    assert check.people_in_violation == (people, people)
    assert (excesses(p, distance) > 1e-9).sum() == pairs
    assert sorted(check.witnesses[0][:2]) in witnesses if witnesses else not check.witnesses


def two_copies(logic, p, **keys):
    system = {"s": {logic: ["a", "b"], **keys}}
    return composed(system, a=exact(p), b=exact(p), x=[0, 0.1]).chances["s"]


def gaps(values):
    return np.abs(values[:, None] - values[None])


def test_duplicates_a_nominal_column_and_the_cap():
    p = exact("1/5 3/10 1/2 1/2 1")
    frame = table(a=p, x=exact("0 0 1/10 1/10 3/2"), kind=list("aaabb"))
    checked = Composition(frame, params("a", weights={"x": 1, "kind": 0.2})).checked["a"]
    same(checked.max_excess, "1/5 1/5")
    assert checked.people_in_violation == (3, 3)
    assert not checked.contrasts  # five people are too few to describe
    distance = "0 0 1/10 3/10 1; 0 0 1/10 3/10 1; 1/10 1/10 0 1/5 1; 3/10 3/10 1/5 0 1; 1 1 1 1 0"
    audited(p, exact(distance), "1/5", 3, 3, [[0, 2]])


def test_the_repair_and_its_envelopes():
    distance, p = exact("0 1/10 1/2; 1/10 0 2/5; 1/2 2/5 0"), exact("1/10 7/10 4/5")
    audited(p, distance, "1/2", 3, 2, [[0, 1]])
    repair = Repair.fit(p, distance, "max")
    same(repair.envelopes(distance), "3/5 7/10 4/5; 1/10 1/5 3/5")
    same(repair(distance) - repair.shift, "7/20 9/20 7/10")
    same(np.abs(repair(distance) - repair.shift - p).max(), "1/4")
    same(repair(distance).mean(), "8/15")


def test_any_of_in_the_papers_example():
    same(q := two_copies("any_of", "1/4 3/20"), "7/16 111/400")
    audited(q, TENTH, "3/50", 2, 1, [[0, 1]])
    same(two_copies("any_of", "1/4 3/20", coins="shared"), "1/4 3/20")
    names = [f"copy{k}" for k in range(12)]
    frame = table(x=[0, 0.1], **dict.fromkeys(names, exact("1/4 3/20")))
    systems = {f"of{k}": {"any_of": names[:k]} for k in range(2, 13)}
    verdicts = [s.verdict for s in Composition(frame, params(names, systems)).systems.values()]
    assert verdicts == ["unfair"] * 11


def test_any_of_under_lemma_5():
    same(q := two_copies("any_of", "3/5 1/2"), "21/25 3/4")
    audited(q, TENTH)


def test_all_of():
    same(q := two_copies("all_of", "9/10 4/5"), "81/100 16/25")
    audited(q, TENTH, "7/100", 2, 1, [[0, 1]])


def test_one_of():
    same(q := two_copies("one_of", "1/10 0"), "9/50 0")
    audited(q, TENTH, "2/25", 2, 1, [[0, 1]])


def test_priority():
    same(x := compete_chances(TASKS, "priority"), "1/5 7/10; 12/25 9/50")
    audited(x[1], np.zeros((2, 2)), "3/10", 2, 1, [[0, 1]])


def test_randomizing_against_capping():
    same(x := compete_chances(TASKS, "randomize-then-classify"), "1/10 7/20; 3/10 3/10")
    same(x.sum(), "21/20")
    same(x := compete_chances(TASKS, "cap", shares=[0.5, 0.5]), "1/5 1/2; 1/2 1/2")
    same(x.sum(), "17/10")


@pytest.mark.parametrize(("tasks", "randomized"), [("1 0; 0 1", 1), ("0 0 1 1; 0 1 0 1", 2)])
def test_the_best_fair_allocation(tasks, randomized):
    p = exact(tasks)
    rows, limits = zip(*(fairness_rows(gaps(task)) for task in p), strict=True)
    one_slot = np.tile(np.eye(p.shape[1]), 2)
    best = linprog(
        -np.ones(p.size),
        np.vstack([block_diag(*rows), one_slot]),
        np.concatenate([*limits, np.ones(p.shape[1])]),
        bounds=[(0, chance) for chance in p.ravel()],
    )
    assert -best.fun == pytest.approx(2)
    assert compete_chances(p, "randomize-then-classify", shares="optimal").sum() == randomized
    assert randomized <= compete_chances(p, "cap", shares="optimal").sum() <= 2


def test_permute_then_classify_with_too_many():
    same(cohort_chances(SPREAD, 2), "797/1000 1891/3000 1327/3000 391/3000")


def test_permute_then_classify_with_too_few():
    same(cohort_chances(SPARSE, 2), "44/75 13/25 67/150 67/150")


def test_a_fixed_order():
    same(q := cohort_chances([0.5] * 4, 1, "first-come"), "1/2 1/4 1/8 1/8")
    audited(q, np.zeros((4, 4)), "3/8", 4, 5, [[0, 2], [0, 3]])


def test_weighted_sampling_that_is_fair():
    same(q := cohort_chances(SPREAD, 2, "weighted-sampling"), "20/33 6/11 16/33 4/11")
    same(lipschitz_bound(SPREAD, 2, "weighted-sampling"), "10/33")
    audited(q, gaps(SPREAD))


def test_weighted_sampling_that_is_not():
    same(q := cohort_chances(SPARSE, 2, "weighted-sampling"), "7/9 5/9 1/3 1/3")
    same(lipschitz_bound(SPARSE, 2, "weighted-sampling"), "20/9")
    audited(q, gaps(SPARSE), "11/45", 4, 5, [[0, 2], [0, 3]])


@pytest.mark.parametrize(
    ("size", "chances", "utilities", "fifteenths"),
    [
        (1, "8/15 1/3 2/15 0", "39/50 21809/30000 39/55", {(0,): 8, (1,): 5, (2,): 2}),
        (
            3,
            "1 14/15 11/15 1/3",
            "293/150 18803/10000 281/165",
            {(0, 1, 2): 10, (0, 1, 3): 4, (0, 2, 3): 1},
        ),
    ],
)
def test_the_optimal_cohort_and_its_rounding(size, chances, utilities, fifteenths):
    same(q := cohort_chances(SPREAD, size, "optimal"), chances)
    rules = ("optimal", "permute-then-classify", "weighted-sampling")
    systems = {rule: {"cohort": "a", "size": size, "rule": rule} for rule in rules}
    rows = composed(systems, a=SPREAD).rows
    same([rows[rule, "expected_utility"].estimate for rule in rules], utilities)
    starts = (np.arange(15) + 0.5) / 15
    assert Counter(tuple(np.flatnonzero(systematic(q, start))) for start in starts) == fifteenths


@pytest.mark.parametrize(
    ("x", "inside", "size", "at_least", "most", "gap", "transport"),
    [
        ("0 1 " * 6, 2, 4, 2, "2/3", "0.8", "0"),
        ("0 0 1/4 3/4 1/4", 3, 1, 1, "7/8", "0.333", "5/12"),
    ],
    ids=["four fifths", "near enough by transport, and still impossible"],
)
def test_a_quota_that_cannot_be_met(x, inside, size, at_least, most, gap, transport):
    x = exact(x)
    members = np.arange(len(x)) < inside
    quota = fair_quota(x * 0 + 0.5, x, members=members, size=size, at_least=at_least)
    assert quota.chances is None
    same(quota.most_seats, most)
    assert f"have to be {gap} above" in quota.reason
    same(wasserstein_distance(x[members], x[~members]), transport)


def test_thinning_a_subset_of_the_universe():
    systems = {r: {"subset": "a", "appears": "seen", "rule": r} for r in ("as-is", "thin")}
    p, seen, x = exact("4/5 4/5 2/5"), exact("1 1/2 1/4"), exact("0 0 2/5")
    found = composed(systems, a=p, seen=seen, x=x)
    same(found.chances["as-is"], "4/5 2/5 1/10")
    audited(found.chances["as-is"], gaps(x), "2/5", 3, 2, [[0, 1]])
    same(found.chances["thin"], "1/5 1/5 1/10")
    same(found.chances["thin"] / found.chances["as-is"], "1/4 1/2 1")
    assert found.checked["thin"].verdict == "fair"


def test_group_parity_does_not_compose():
    p = exact("4/5 1/5 1/2 1/2")
    systems = {name: {name: ["a", "b"]} for name in ("any_of", "all_of", "compete")}
    measures = evenhand.audit(table(a=p, b=p, group=list("AABB")), params("ab", systems)).measures
    expected = {
        "a": "1/2 1/2",
        "any_of": "33/50 3/4",
        "all_of": "17/50 1/4",
        "compete/b": "4/25 1/4",
    }
    for subject, rates in expected.items():
        same([row(measures, subject, "selection_rate", group).estimate for group in "AB"], rates)
