"""Each claim is made when the intervals support it, and not when they just fail to."""

from dataclasses import replace

import pytest

import evenhand
from evenhand import Measure, findings
from evenhand.effects.details import HiddenCause, OrderRange, Overlap, UnderGraph
from tests.report import made_up
from tests.report.made_up import audit, changed, study, with_gates, with_measured, with_paths


def about(results, topic):
    return [finding for finding in findings(results) if finding.topic == topic]


def said(results, topic):
    return " ".join(map(str, about(results, topic)))


def around(value, half=0.005):
    return value, value - half, value + half


def test_a_gap_with_no_estimate_gives_its_reason():
    results = changed(
        audit(),
        *(
            ("decision", m, "F", "nobody in F is measured")
            for m in ("parity_difference", "impact_ratio")
        ),
    )
    (finding,) = about(results, "gap")
    assert finding.headline == "By sex, no gap in the selection rate could be estimated."
    assert "nobody in F is measured" in finding.detail


def test_many_intersections_make_few_findings():
    data = {"protected": {"sex": {}, "degree": {}, "town": {}}}
    decisions = {"decision": {"column": "hired", "favorable": "yes"}}
    found = about(evenhand.audit(made_up.table(), {"data": data, "decisions": decisions}), "gap")
    assert len(found) == 6
    assert (
        found[-1].headline
        == "A gap in the selection rate is shown in 2 of the 2 other intersections."
    )


@pytest.mark.parametrize(("high", "claimed"), [(-0.02, True), (0.001, False)])
def test_an_equal_opportunity_gap(high, claimed):
    decisions = {"decision": {"score": "pay"}}
    results = evenhand.audit(made_up.table(), made_up.params(decisions=decisions))
    results = changed(results, ("decision", "equal_opportunity_difference", "F", -0.1, -0.2, high))
    claim = "selects people whose sex is F less often than people whose sex is M"
    assert (claim in said(results, "gap")) == claimed
    assert "The scoring rate is" in said(results, "gap")


def split(gap=-0.2, **parts):
    names = {
        "direct": "total_direct",
        "explained": "explained",
        "proxy": "proxy",
        "spurious": "spurious",
    }
    rows = [("outcome", f"{m}_effect", "F", *parts.get(n, around(0))) for n, m in names.items()]
    return with_paths(changed(study(), ("outcome", "parity_difference", "F", *around(gap)), *rows))


@pytest.mark.parametrize(
    ("parts", "headline", "tone"),
    [
        (
            {"proxy": (-0.15, -0.2, -0.115)},
            "Most of the gap for people whose sex is F runs by proxy",
            "bad",
        ),
        (
            {"proxy": (-0.15, -0.2, -0.102)},
            "The largest part of the gap for people whose sex is F runs",
            "bad",
        ),
        ({"direct": around(-0.19)}, "Most of the gap for people whose sex is F is direct", "bad"),
        ({"explained": around(-0.19)}, "runs through accepted reasons: degree", "plain"),
        ({"spurious": around(-0.19)}, "is spurious: it comes from age", "unsure"),
        (
            {"explained": around(-0.27), "direct": around(0.07)},
            "7.0 points lower for people whose sex is M than for people whose sex is F. Most of",
            "bad",
        ),
        ({"direct": around(-0.1), "proxy": around(-0.095)}, "direct and proxy effects are", "bad"),
        ({"proxy": (-0.2, -0.41, 0.001)}, "No direct, explained or proxy effect is", "unsure"),
        ({"proxy": around(-0.19), "direct": ("no",)}, "a proxy effect is shown", "bad"),
        ({"explained": around(-0.19), "direct": ("no",)}, "The direct part of the gap", "unsure"),
        ({"explained": around(-0.27), "proxy": around(0.07)}, "accepted reasons", "plain"),
    ],
)
def test_where_a_gap_comes_from(parts, headline, tone):
    finding = about(split(**parts), "paths")[0]
    assert headline in finding.headline.replace(" in the rate of the favourable outcome", "")
    assert finding.tone == tone


def test_no_part_is_most_of_a_gap_that_is_not_shown():
    finding = about(split(0.001, proxy=around(-0.1), explained=around(0.1)), "paths")[0]
    assert finding.headline.startswith(
        "For people whose sex is F, explained and proxy effects are shown"
    )


@pytest.mark.parametrize("way", ["order", "graph"])
@pytest.mark.parametrize(("high", "holds"), [(-0.15, True), (0.001, False)])
def test_a_path_must_hold_under_every_order_and_graph(way, high, holds):
    other = Measure("proxy_effect", -0.17, -0.3, high, "sex", "F", subject="outcome")
    fields = {"ranges": (OrderRange("outcome", "proxy_effect", other, other),)}
    if way == "graph":
        fields = {"under_graphs": (UnderGraph("ges", other),)}
    text = str(about(with_paths(split(proxy=around(-0.19)), **fields), "paths")[0])
    assert ("runs by proxy" in text) == holds
    assert ("Not shown under every graph and order" in text) != holds


def test_a_hidden_cause_and_poor_overlap_are_named():
    cause = HiddenCause("fci", ("town", "hired"), ("proxy_effect",), True)
    finding = about(with_paths(split(proxy=around(-0.19)), hidden=(cause,)), "paths")[0]
    assert finding.tone == "unsure"
    assert "A graph shows a hidden common cause" in finding.detail
    overlap = (Overlap(None, 0.5, (1, 1), ("town",)),)
    refused = with_paths(split(direct=("no overlap",)), overlap=overlap)
    assert "overlap too little on town" in said(refused, "paths")


def test_the_parts_that_are_drawn_beside_a_finding_add_up_to_the_gap():
    results = split(direct=around(0.07), explained=around(-0.2), spurious=around(-0.07))
    gap, *parts = about(results, "paths")[0].evidence.rows
    assert [name.text for name, _ in parts] == ["direct", "explained", "proxy", "spurious"]
    assert sum(c.mark.estimate[0] for _, c in parts) == pytest.approx(gap[1].mark.estimate[0])


def clean(*rows):
    """The study with these rows, and with no catch in any decision."""
    closer = ("total_direct_effect", "proxy_effect", "equal_opportunity_difference")
    calm = [(name, m, "F", *around(0)) for name in ("plain", "one", "two") for m in closer]
    results = changed(study(), *calm, *rows)
    blind = {name: replace(s, reads=()) for name, s in results.measured.subjects.items()}
    return with_measured(results, subjects=blind)


def contest(one, two, accuracy=(0.8, 0.7), *more):
    rows = []
    for name, ratio, value in zip(
        ("plain", "one", "two"), (around(0.3), one, two), (0.9, *accuracy), strict=True
    ):
        rows += [
            (name, "impact_ratio", "F", *ratio),
            (name, "impact_ratio", "M", 1, 0.95, 1),
            (name, "parity_difference", "F", *((end - 1) / 2 for end in ratio)),
            (name, "selection_rate", "F", *around(ratio[0] / 2)),
            (name, "selection_rate", "M", *around(0.5)),
            (name, "accuracy", "", *around(value)),
        ]
        rows += [(name, "improvement:accuracy", "", *around(value - 0.9))] * (name != "plain")
    return about(clean(*rows, *more), "decisions")[0]


@pytest.mark.parametrize(
    ("one", "two", "headline", "tone"),
    [
        (around(0.9), around(0.99), "one is the most accurate of the 2 decisions", "good"),
        ((0.9, 0.799, 1), around(0.99), "two is the only one of 3 rival decisions shown", "good"),
        (around(0.5), (0.81, 0.7, 0.9), "No decision is shown to keep", "unsure"),
        (around(0.5), (0.7, 0.3, 1), "No decision is shown to keep", "unsure"),
        (around(0.5), (0.7, 0.6, 0.81), "No decision keeps", "bad"),
    ],
)
def test_the_best_decision(one, two, headline, tone):
    finding = contest(one, two)
    assert finding.headline.startswith(headline)
    assert finding.tone == tone


def test_a_lead_or_a_cost_within_the_intervals_is_not_claimed():
    assert "a cost of 10.0 points" in contest(around(0.9), around(1)).detail
    close = contest(around(0.9), around(1), accuracy=(0.895, 0.89))
    assert close.headline.startswith("two and one are shown to keep")
    assert "cost" not in close.detail
    assert "Its lead in accuracy over two is within the intervals" in close.detail


@pytest.mark.parametrize(("rate", "counts"), [(0.99, False), (0.9, True)])
def test_parity_by_approving_everyone_does_not_count(rate, counts):
    selected = ("one", "selection_rate", "", *around(rate))
    finding = contest(around(0.99), around(0.5), (0.8, 0.7), selected)
    assert (finding.tone == "good") == counts
    assert ("one is set aside: it selects 99.0% of people" in finding.detail) != counts


def test_a_small_group_that_is_behind_keeps_a_decision_from_being_cleared():
    people = ("one", "people", "X", 20, 20, 20)

    def tone(ratio):
        small = ("one", "impact_ratio", "X", ratio, 0.3, 1.2)
        return contest(around(0.9), around(0.5), (0.8, 0.7), people, small).tone

    assert (tone(0.65), tone(0.95)) == ("unsure", "plain")


@pytest.mark.parametrize(("gap", "way"), [(0.3, "more"), (-0.3, "less"), (0.004, None)])
def test_the_best_decision_s_gap_in_opportunity_says_whom_it_favours(gap, way):
    rows = [(n, "equal_opportunity_difference", "F", *around(gap)) for n in ("plain", "one", "two")]
    text = said(changed(study(), *rows), "decisions")
    worse, better = ("M", "F") if way == "more" else ("F", "M")
    catch = f"outcome its rate is 30.0 points lower for people whose sex is {worse} "
    catch += f"than for people whose sex is {better}"
    assert (catch in text) if way else "favourable outcome" not in text


def mitigation(**given):
    calm = {
        "total_direct_effect": around(0),
        "explained_effect": around(0),
        "proxy_effect": around(-0.1),
        "change:proxy_effect": around(0),
        "improvement:disparate_impact": around(0.3),
    }
    rows = [(name, m, "F", *v) for name in ("plain", "one", "two") for m, v in calm.items()]
    rows += [("one", measure, "F", *values) for measure, values in given.items()]
    return changed(study(), ("outcome", "proxy_effect", "F", *around(-0.1, 0.03)), *rows)


@pytest.mark.parametrize(
    ("given", "named"),
    [
        ({"total_direct_effect": (0.1, 0.05, 0.2)}, True),
        ({"total_direct_effect": (0.1, 0.019, 0.2)}, False),
        ({"total_direct_effect": around(-0.1)}, False),
        (
            {"total_direct_effect": around(0.1), "improvement:disparate_impact": (0.1, -0.01, 0.2)},
            False,
        ),
    ],
)
def test_offsetting_effects(given, named):
    results = mitigation(**given)
    assert ("one narrows the gap while leaving effects" in said(results, "decisions")) == named
    assert (">effects offset<" in results.report()) == named


@pytest.mark.parametrize(
    ("proxy", "change", "named"),
    [
        (around(-0.12), (0.02, 0.001, 0.04), True),
        (around(-0.12), (0.02, -0.001, 0.04), False),
        (around(-0.05), around(-0.05), False),
        (around(0.05), around(-0.15), False),
        (around(0.2), around(-0.3), True),
    ],
)
def test_a_larger_proxy_effect(proxy, change, named):
    results = mitigation(**{"proxy_effect": proxy, "change:proxy_effect": change})
    assert ("one leaves a larger proxy effect" in said(results, "decisions")) == named
    assert (">larger proxy effect<" in results.report()) == named


@pytest.mark.parametrize(("high", "named"), [(-0.05, True), (0.001, False)])
def test_a_mitigation_that_widens_a_gap(high, named):
    results = mitigation(**{"improvement:disparate_impact": (-0.1, -0.2, high)})
    assert ("one widens a gap" in said(results, "decisions")) == named


@pytest.mark.parametrize(
    ("bound", "headline", "first"),
    [
        ({"min": 0.5}, "The gate g passes.", False),
        ({"min": 0.7}, "The gate g is inconclusive.", True),
        ({"min": 0.7, "allow_inconclusive": True}, "The gate g is inconclusive.", False),
        ({"min": 0.9}, "The gate g fails.", True),
    ],
)
def test_gates(bound, headline, first):
    results = changed(audit(), ("decision", "disparate_impact", "F", 0.7, 0.6, 0.8))
    found = findings(
        with_gates(results, g={"subject": "decision", "measure": "disparate_impact"} | bound)
    )
    assert found[0 if first else -1].headline == headline


@pytest.mark.parametrize(("p", "words"), [(0.05, "finds more than"), (0.051, "finds no more")])
def test_a_check_with_a_p_value(p, words):
    assert words in said(changed(audit(), ("decision", "odd_p_value", "", p, p, p)), "checks")


def test_a_system_is_blamed_only_for_what_it_adds():
    results = made_up.systems()
    broken, mended = about(results, "systems")
    assert broken.headline == "slot breaks individual fairness, although every part is fair."
    assert mended.headline == "a, b and mended are individually fair."

    details = results.measured.composition
    slot = details.systems["slot"]
    origins = {s: replace(o, parts={"a": "unfair"}) for s, o in slot.origins.items()}
    inherited = replace(details, systems={"slot": replace(slot, origins=origins)})
    assert "a part is already unfair" in said(
        with_measured(results, composition=inherited), "systems"
    )


def test_an_undecided_check_is_never_called_fair():
    results = made_up.systems()
    details = results.measured.composition
    checked = {"a": replace(details.checked["a"], verdict="undecided")}
    results = with_measured(results, composition=replace(details, checked=checked, systems={}))
    (finding,) = about(results, "systems")
    assert (finding.tone, finding.headline) == (
        "unsure",
        "Whether a is individually fair is undecided.",
    )
