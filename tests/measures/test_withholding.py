"""No published figures give back a small group's amounts, by a brute-force linear solve."""

import re
from functools import cache
from itertools import starmap

import numpy as np
import pandas as pd
import pytest

import evenhand
from evenhand.results import subtraction, sums

FEWEST = 5


def staff(seed, people=200, teams=6):
    rng = np.random.default_rng(seed)

    def drawn(labels, chances):
        return rng.choice(np.array(labels, object), people, p=np.divide(chances, sum(chances)))

    return pd.DataFrame(
        {
            "sex": drawn(["F", "M", "X", None], [40, 55, seed % 2, seed % 3]),
            "race": drawn(["a", "b", "c", "d", "e"], [50, 25, 10, 3, seed % 4]),
            "age": drawn(["old", "young"], [1, 3]),
            "team": drawn([*(f"t{n}" for n in range(teams)), None], [*rng.gamma(1, 9, teams), 0.3]),
            "years": rng.uniform(0, 30, people),
            "pay": rng.lognormal(10, 0.3, people),
        }
    )


def audited(table, protected=("sex", "race"), gates=None, **data):
    data |= {"outcome": {"column": "pay"}, "protected": {name: {} for name in protected}}
    return evenhand.audit(table, {"data": data, "gates": gates or {}})


def equations(table, measures):
    """Each mean and gap as a row over the people; and each small group's members."""

    @cache
    def has(column, label):
        return (table[column] == label).to_numpy(float) if label else np.ones(len(table))

    def members(row, group, segment):
        labels = zip(row.attribute.split(" & "), group.split(" & "), strict=True)
        return np.prod([has("team", segment), *starmap(has, labels)], axis=0)

    def gap(row, segment):
        own, base = (members(row, group, segment) for group in (row.group, row.versus))
        n, m = own.sum(), base.sum()
        return (own / n - base / m, n * m / (n + m)) if n and m else (own, 0)

    known, small, pay = [], [], table.pay.to_numpy()
    for row in measures.dropna(subset="estimate").itertuples():
        if row.measure == "people" and row.estimate < FEWEST:
            small.append(members(row, row.group, row.segment))
            continue
        if row.measure == "mean":
            terms = members(row, row.group, row.segment)
            terms /= terms.sum()
        elif row.measure == "parity_difference":
            terms = gap(row, row.segment)[0]
        elif row.measure in ("disparate_impact", "impact_ratio"):
            own, base = (members(row, g, row.segment) for g in (row.group, row.versus))
            known.append(own / own.sum() - row.estimate * base / base.sum())
            continue
        elif row.measure == "pooled_gap":
            gaps, weights = zip(*(gap(row, t) for t in table.team.dropna().unique()), strict=True)
            terms = np.average(gaps, axis=0, weights=weights)
        else:
            continue
        assert terms @ pay == pytest.approx(row.estimate)
        known.append(terms)
    return np.array(known), np.array(small).reshape(-1, len(table))


def recoverable(known, small):
    solved = np.linalg.lstsq(known.T, small.T, rcond=1e-9)[0]
    return int((abs(known.T @ solved - small.T).max(axis=0) < 1e-7).sum())


def withheld(results, measure="mean"):
    rows = results.measures.query("measure == @measure and note.str.contains('would reveal')")
    return set(zip(rows.segment, rows.attribute, rows.group, strict=True))


@pytest.mark.parametrize("seed", range(1, 9))
def test_no_small_group_can_be_solved_for(seed, monkeypatch):
    monkeypatch.setattr(subtraction, "BATCH", 30 if seed % 2 else 1000)
    table, protected = staff(seed), ("sex", "race", "age")[: 1 + seed % 3]
    known, small = equations(table, audited(table, protected, by=["team"]).measures)
    assert len(small) and not recoverable(known, small)


def test_without_complements_the_solve_finds_them(monkeypatch):
    monkeypatch.setattr(subtraction, "EXPOSED", -1)
    table = staff(1)
    assert recoverable(*equations(table, audited(table, by=["team"]).measures)) > 5


def test_intersections_checked_one_by_one_keep_their_small_groups(monkeypatch):
    monkeypatch.setattr(sums, "MOST_TOGETHER", 0)
    table = staff(1)
    measures = audited(table, ("sex", "race", "age")).measures
    pairs = measures[measures.attribute != "sex & race & age"]
    assert not recoverable(*equations(table, pairs))


def test_nothing_more_is_withheld_than_it_takes():
    """One small cell of a 2 by 3 table takes the three others of a rectangle, and no margin."""
    sizes = {"F a": 40, "F b": 20, "F c": 2, "M a": 50, "M b": 30, "M c": 9}
    table = pd.DataFrame([key.split() for key, n in sizes.items() for _ in range(n)])
    table = table.set_axis(["sex", "race"], axis=1).assign(pay=np.arange(1.0, 152))
    results = audited(table)
    assert {group for *_, group in withheld(results)} == {"M & c", "F & b", "M & b"}
    assert not withheld(results, "median") and not withheld(audited(table, min_group=2))


def test_a_small_cell_costs_one_other_segment_its_gap_and_the_pooled_gap_stays():
    sizes = {"F a": 2, "M a": 20, "F b": 40, "M b": 60, "F c": 200, "M c": 210}
    table = pd.DataFrame([key.split() for key, n in sizes.items() for _ in range(n)])
    table = table.set_axis(["sex", "team"], axis=1).assign(pay=1.0 + table.index % 2)
    gaps = audited(table, ["sex"], by=["team"]).measures.dropna(subset="estimate")
    assert list(gaps.query("measure == 'parity_difference'").segment) == ["", "c"]
    assert "pooled_gap" in set(gaps.measure)


def test_two_small_groups_of_too_few_people_do_not_cover_each_other():
    for others, expected in (("XY", {("", "", "")}), ("XXXYY", set())):
        table = pd.DataFrame({"sex": [*"FM" * 20, *others]})
        assert withheld(audited(table.assign(pay=table.index + 1.0), ["sex"])) == expected


def test_a_person_of_unknown_group_costs_no_group_its_figures():
    table = staff(0, 2000).query("race != 'e'").reset_index()
    table.loc[0, "sex"] = None
    assert withheld(audited(table, ["sex"])) == {("", "", "")}
    assert not withheld(audited(table))


def test_a_withheld_complement_is_still_gated_and_is_in_no_file():
    """With one person of sex X, the races' totals less those of F and M would be their pay."""
    table = staff(0, 600).query("race in ('a', 'b')").reset_index()
    table.loc[0, "sex"] = "X"
    table.loc[table.race == "b", "pay"] *= 0.6
    text = " ".join(str(results := audited(table)).split())
    assert "By sex, no gap in the mean pay is shown, and its figures are withheld" in text
    assert ("", "sex", "F") in withheld(results) and "than for people whose race is" in text

    table.loc[table.sex == "F", "pay"] *= 0.8  # now both gaps are clear, and the smaller group goes
    gate = {"subject": "outcome", "measure": "disparate_impact", "attribute": "race"}
    gates = {"high": gate | {"min": 0.8}, "low": gate | {"min": 0.4}}
    data = {"controls": ["years", "age"], "by": ["age"], "intersections": False}
    results, exact = (audited(table, gates=gates, min_group=n, **data) for n in (5, 1))
    assert ("", "race", "b") in withheld(results)
    assert [v.status for v in results.gates] == [v.status for v in exact.gates] == ["fail", "pass"]
    assert "race = b: not shown (withheld" in results.gates[0].reason
    text = " ".join(str(results).split())
    assert re.search(r"Concern: The mean pay is lower for people whose race is b than", text)
    assert re.search(r"Among like people, the mean pay is [^.]+ whose race is b ", text)
    assert "?" not in text and "By race, no gap in the mean pay is shown." not in text

    rows = exact.measures.query("attribute == 'race' and group == 'b' and segment == ''").set_index(
        "measure"
    )
    files = b"".join(results.files().values()).decode(errors="replace")
    for name in ("mean", "parity_difference", "disparate_impact", "regression_coefficient"):
        value = rows.estimate[name]
        assert f"{value:.12g}"[:7] not in files, name
    assert f"{rows.estimate['mean']:,.0f}" not in files
    assert f"{rows.estimate['median']:.12g}" in files
    coefficients = results.files()["plots/coefficients.csv"].decode()
    assert ",race,years," in coefficients and ",race,age," not in coefficients


def test_a_small_group_in_a_segment_fails_no_gate_and_counts_in_the_pooled_gap():
    teams = [("big", "F", 200), ("big", "M", 200), ("few", "F", 2), ("few", "M", 3)]
    table = pd.DataFrame([t[:2] for t in teams for _ in range(t[2])], columns=["team", "sex"])
    table["pay"] = np.where((table.team == "few") & (table.sex == "F"), 1, 100) + table.index % 3
    gate = {"subject": "outcome", "measure": "disparate_impact", "min": 0.8, "segments": "all"}
    results, exact = (
        audited(table, ["sex"], {"g": gate}, by=["team"], min_group=n) for n in (5, 1)
    )
    assert [own.gates[0].status for own in (results, exact)] == ["pass", "fail"]
    pooled = [own.measures.query("measure == 'pooled_gap'").estimate for own in (results, exact)]
    assert pooled[0].item() == pooled[1].item() < -1


def test_a_table_of_counts_withholds_what_its_people_would():
    table = staff(1).assign(pay=lambda own: own.pay.round(-4))[["sex", "race", "team", "pay"]]
    counts = table.value_counts(dropna=False).reset_index()
    expected = withheld(audited(table, by=["team"]))
    assert expected and withheld(audited(counts, by=["team"], count="count")) == expected


def test_a_segments_withheld_gap_is_still_named_and_no_headline_denies_a_withheld_gap():
    sizes = {"F a": 2, "M a": 20, "F b": 40, "M b": 60, "F c": 200, "M c": 210}
    table = pd.DataFrame([key.split() for key, n in sizes.items() for _ in range(n)])
    table = table.set_axis(["sex", "team"], axis=1)
    table["pay"] = 9.0 + table.index % 2 - 3 * (table.sex == "F")
    details = (found.detail for found in evenhand.findings(audited(table, ["sex"], by=["team"])))
    assert any("In team b it is shown too, and its size is withheld" in text for text in details)

    table = staff(0, 900).query("race in ('a', 'b', 'c')").reset_index()
    table.loc[0, "sex"] = "X"
    table.loc[table.race == "b", "pay"] *= 0.7
    table.loc[table.race == "c", "pay"] *= 1.03
    table.loc[table.sex == "F", "pay"] *= 0.8
    results = audited(table, intersections=False)
    assert withheld(results) >= {("", "race", "b")}
    by_race = [found for found in evenhand.findings(results) if "race" in found.about]
    assert [found.tone for found in by_race] == ["bad"]
