"""Telling a change from noise."""

from itertools import pairwise
from math import inf, nan

import numpy as np
from statsmodels.stats.multitest import multipletests
from statsmodels.stats.proportion import confint_proportions_2indep, proportion_confint

from benchmarks import false_alarms
from evenhand_flows.history.movement import MeasureKey, ReportedValue, compare


def rate(hits, people):
    return ReportedValue(hits / people, *proportion_confint(hits, people, method="wilson"))


def keyed(values, measure="selection_rate"):
    return {MeasureKey("model", "area", str(i), measure): value for i, value in enumerate(values)}


def moved(before, after):
    changes = compare(keyed(before), keyed(after))
    return {int(change.key.group) for change in changes if change.status == "moved"}


def test_one_rate_moves_just_when_newcombes_interval_excludes_zero():
    for before in range(0, 41, 4):
        for after in range(61):
            low, high = confint_proportions_2indep(after, 60, before, 40, method="newcomb")
            assert bool(moved([rate(before, 40)], [rate(after, 60)])) == (not low <= 0 <= high)


def test_many_measures_go_through_benjamini_and_hochberg():
    from scipy.stats import norm

    z = np.random.default_rng(0).normal(np.linspace(0, 4, 80))
    half = norm.ppf(0.975) / np.sqrt(2)
    found = moved(
        [ReportedValue(0, -half, half)] * 80, [ReportedValue(x, x - half, x + half) for x in z]
    )
    rejected = multipletests(2 * norm.sf(abs(z)), method="fdr_bh")[0]
    assert found == set(np.flatnonzero(rejected)) and 0 < len(found) < sum(abs(z) > 1.96)


def test_fresh_samples_of_the_same_people_seldom_raise_an_alarm():
    rng, nights = np.random.default_rng(0), 300
    samples = [[rate(hits, 500) for hits in rng.binomial(500, 0.3, 40)] for _ in range(nights + 1)]
    alarms = sum(bool(moved(samples[night], samples[night + 1])) for night in range(nights))
    assert alarms / nights < 0.08


def test_what_has_no_noise_to_be_measured_by_is_said_to_be_so():
    some = ReportedValue(0.5, 0.4, 0.6)
    before = [
        some,
        ReportedValue(),
        ReportedValue(1, 1, 1),
        ReportedValue(1, nan, nan),
        ReportedValue(),
        some,
        ReportedValue(2, 1, inf),
    ]
    after = [
        ReportedValue(),
        some,
        ReportedValue(2, 2, 2),
        ReportedValue(2, nan, nan),
        ReportedValue(),
        some,
        ReportedValue(9, 5, inf),
    ]
    found = {int(c.key.group): c.status for c in compare(keyed(before), keyed(after))}
    assert found == {0: "lost", 1: "new", 2: "changed", 3: "changed", 6: "within noise"}


def test_a_gap_against_another_reference_group_is_not_compared():
    before, after = [ReportedValue(0.5, 0.49, 0.51)], [ReportedValue(0.9, 0.89, 0.91)]
    for measure, status in (("disparate_impact", "new reference"), ("selection_rate", "moved")):
        (change,) = compare(keyed(before, measure), keyed(after, measure), rebased=["area"])
        assert change.status == status


def test_a_refit_is_never_a_move_and_a_change_in_the_population_is():
    study = false_alarms.STUDIES["With a model, two mitigations and a system"]
    nights = [false_alarms.night(study, false_alarms.table(seed)) for seed in range(8)]
    assert nights[0][1] == ["plain", "reweighing", "reject-option", "both"]
    pairs = list(pairwise(nights))
    changes = [compare(before, after, refitted=refits) for (before, _), (after, refits) in pairs]
    refitted = {c.key.subject for night in changes for c in night if c.status == "refitted"}
    assert "reject-option" in refitted and not refitted & {"outcome", "live"}
    assert sum(bool(false_alarms.moved(*pair)) for pair in pairs) <= 1
    dropped = false_alarms.night(study, false_alarms.table(8, drop=3))
    assert {change.key.subject for change in false_alarms.moved(nights[0], dropped)} == {"live"}


def test_a_move_in_one_segment_is_found_and_more_people_are_no_move():
    study = false_alarms.STUDIES["In 12 segments of very different sizes"]
    before, more = false_alarms.table(0), false_alarms.table(1, people=8000)
    assert not false_alarms.moved(*(false_alarms.night(study, t) for t in (before, more)))
    more.loc[(more.unit == "C") & (more.group == "b"), "merit"] = 0
    found = false_alarms.moved(*(false_alarms.night(study, t) for t in (before, more)))
    assert (found[0].key.segment, found[0].key.group) == ("C", "b")


def test_an_effect_that_depends_on_the_graph_is_refitted():
    before, after = [ReportedValue(0.1, 0.09, 0.11)], [ReportedValue(0.2, 0.19, 0.21)]
    measures = ("direct_effect", "via:age", "change:proxy_effect", "robustness:direct_effect")
    found = [[c.status for c in compare(keyed(before, m), keyed(after, m))] for m in measures]
    assert found == [["moved"], ["refitted"], ["refitted"], []]
