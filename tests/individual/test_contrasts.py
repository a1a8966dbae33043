"""An unfair subject is described by kinds of people, and never by one person."""

import re
from html import unescape
from itertools import combinations
from math import dist

import numpy as np
import pytest

import evenhand
from evenhand.report.charts.pairs import pairs
from tests.systems.studies import params, table


def audited(frame, decisions, systems=None, **data):
    study = params(decisions, systems)
    study["data"] = {"protected": {"group": {}}, "features": ["home", "age"]} | data
    study["similarities"]["family"] = {"use": "weighted", "weights": {"home": 1}}
    if "insurer" in decisions:
        study["decisions"]["insurer"]["similarity"] = "family"
    return evenhand.audit(frame, study)


@pytest.fixture(scope="module")
def frame():
    rng = np.random.default_rng(0)
    home, x = rng.choice(["married", "single", "widowed"], 900), rng.integers(5, size=900) / 4
    age = rng.uniform(20, 60, 900)
    return table(x=x, home=home, age=age, job=0.5, insurer=0.1 + 0.7 * (home == "married"))


def test_the_page_says_who_takes_the_slot_from_whom_and_the_remedy(frame):
    systems = {
        "slot": {"compete": ["insurer", "job"]},
        "lot": {"compete": ["insurer", "job"], "rule": "randomize-then-classify"},
        "capped": {"compete": ["insurer", "job"], "rule": "cap", "caps": "optimal"},
    }
    results = audited(frame, ["insurer", "job"], systems)
    (contrast,) = results.measured.composition.checked["slot/job"].contrasts
    assert contrast.lower == ("married", pytest.approx(0.5 * 0.2))
    assert contrast.higher == (None, pytest.approx(0.5 * 0.9))
    page = unescape(results.report())
    assert "insurer, takes the slot more often for people whose home is married." in page
    assert "can take the slot, as “capped” does." in page
    assert "The remedy is limiting how often each competitor" in page
    assert not re.search(r"Theorem|Lemma|max_excess|'rule: |\brow \d", page)


def test_a_number_is_described_by_its_direction_and_means(frame):
    results = audited(frame.assign(job=1 - frame.age / 70), ["job"])
    (contrast,) = results.measured.composition.checked["job"].contrasts
    assert (contrast.column, contrast.rival) == ("age", "")
    assert contrast.lower.value > contrast.higher.value
    assert contrast.lower.chance == pytest.approx(1 - contrast.lower.value / 70)


def test_no_file_of_the_results_holds_the_worst_pair(frame):
    odd = frame.assign(job=0.5)
    odd.loc[776, ["job", "age", "home"]] = 0.98765, 43.21987, "lighthouse"
    results = audited(odd, ["job"])
    assert results.measured.composition.checked["job"].verdict == "unfair"
    texts = b"".join(c for name, c in results.files().items() if not name.endswith(".xlsx"))
    assert not re.search(rb"lighthouse|43\.2199|43\.21987|\.98765|\b[Rr]ows? 77[67]", texts)


@pytest.mark.parametrize(("fewest", "described"), [(5, True), (13, False)])
def test_too_few_people_are_not_described(frame, fewest, described):
    rare = frame.index < 12
    odd = frame.assign(job=np.where(rare, 0.1234, 0.5), home=np.where(rare, "hermit", "other"))
    results = audited(odd, ["job"], min_group=fewest)
    assert results.measured.composition.checked["job"].verdict == "unfair"
    assert ("hermit" in results.report() + str(results)) == described


def test_markers_at_one_place_do_not_cover_each_other():
    picture = pairs([(0.1, 0.05)], [(0.0, 0.4)] * 3, 320)
    centres = re.findall(r'<circle cx="([\d.]+)" cy="([\d.]+)"', picture)
    assert len(centres) == 3
    assert all(dist(map(float, a), map(float, b)) >= 18 for a, b in combinations(centres, 2))
