"""An accepted reason is held equal by every comparison of like people."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import evenhand
from evenhand.cli import main
from evenhand.scaffold.own import own_study

DATA = {"protected": {"group": {"reference": "a"}}, "controls": ["score"]}
DECISION = {"column": "approved", "favorable": "yes"}


@pytest.fixture
def loans(tmp_path, monkeypatch):
    """A blind lender, whose applicants of group b have lower scores."""
    rng, n = np.random.default_rng(0), 3000
    frame = pd.DataFrame({"group": rng.choice(["a", "b"], n), "town": rng.choice(["x", "y"], n)})
    frame["score"] = (rng.normal(size=n) - (frame.group == "b")).round(2)
    frame["approved"] = np.where(2 * frame.score + rng.logistic(size=n) > 0, "yes", "no")
    monkeypatch.chdir(tmp_path)
    frame.to_csv("loans.csv", index=False)
    return frame


@pytest.mark.parametrize("columns", [[], ["town"]])
def test_the_scan_accuses_no_blind_lender(loans, columns):
    flags = ["--decision=approved=yes", "--protected=group=a", "--control=score"]
    assert main(["audit", "loans.csv", *flags, "--scan", *columns]) == 0
    measures = pd.read_csv("audit/measures.csv").set_index("measure")
    assert (measures.estimate[["subgroup_p_value"]] > 0.05).all()


def test_the_tiers_must_hold_the_controls(loans):
    study = {"data": DATA, "decisions": {"lender": DECISION}}
    with pytest.raises(evenhand.StudyError, match=r"data.controls: it uses 'score', outside"):
        evenhand.audit(loans, study | {"causal": {"tiers": [["group"], ["town"]]}})


def test_a_new_study_offers_them_as_features_and_as_explaining(loans):
    draft, _ = own_study(Path("loans.csv"), {"data": DATA, "decisions": {"lender": DECISION}})
    assert "    - score  # a control" in draft.params
    assert "#     - [score, town]\n#   explaining: [score]" in draft.params
