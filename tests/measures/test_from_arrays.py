"""A notebook's one line, and the tables that `audit` takes."""

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from fairlearn.metrics import MetricFrame
from sklearn.metrics import recall_score

from evenhand import StudyError, audit, measure_groups
from evenhand.testing import sample_table

TABLE = sample_table(900).set_axis(range(900, 0, -1))
TRUE, PRED = TABLE.hired == "yes", (TABLE.age > 40).to_numpy(int)


def test_it_agrees_with_fairlearn_and_a_bootstrap_agrees_with_the_closed_form():
    right = {"right": lambda y_true, y_pred: (y_true == y_pred).mean()}
    found = measure_groups(TRUE, PRED, TABLE.group, metrics=right).set_index(["measure", "group"])
    peer = MetricFrame(
        metrics=recall_score, y_true=TRUE, y_pred=PRED, sensitive_features=TABLE.group
    )
    assert found.estimate["true_positive_rate"][1:].tolist() == pytest.approx(
        peer.by_group.tolist()
    )
    figures = found[["estimate", "low", "high"]]
    np.testing.assert_allclose(figures.loc["right"], figures.loc["accuracy"], atol=0.012)
    gap = found.estimate["right", "b"] - found.estimate["right", "a"]
    assert found.estimate["right_difference", "b"] == pytest.approx(gap)


def test_labels_amounts_and_several_attributes():
    words, groups = np.where(PRED, "yes", "no"), pl.from_pandas(TABLE[["group", "region"]])
    found = measure_groups(None, words, groups, reference={"group": "c"})
    assert set(found.query("measure == 'parity_difference' and attribute == 'group'").versus) == {
        "c"
    }
    assert found.attribute.nunique() == 4
    errors = measure_groups(TABLE.age, TABLE.age + 2.5, list(TABLE.group))
    assert set(errors.query("measure == 'mean_error'").estimate) == {2.5}
    for y_pred, message in [(PRED[1:], "each of 900 people"), (TABLE.age / 100, "not scores")]:
        with pytest.raises(StudyError, match=message):
            measure_groups(TRUE, y_pred, TABLE.group)


@pytest.mark.parametrize("convert", [pl.from_pandas, pa.table])
def test_audit_takes_polars_and_arrow(convert):
    data = {"outcome": {"column": "hired", "favorable": "yes"}, "protected": ["group"]}
    study = {"data": data, "decisions": {"d": {"score": "hours"}}}
    pd.testing.assert_frame_equal(
        audit(convert(TABLE), study).measures, audit(TABLE, study).measures
    )
