"""A model that was trained outside the study."""

from types import SimpleNamespace

import joblib
import numpy as np
import pandas as pd
import pytest
from lightgbm import LGBMClassifier
from sklearn.compose import make_column_transformer
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LinearRegression, LogisticRegression, RidgeClassifier
from sklearn.model_selection import FixedThresholdClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder

from evenhand import Mitigation, StudyError, audit
from evenhand.host import parse_study, read_table
from evenhand.people.cell_types import CellType
from evenhand.plugins.pretrained import as_expected
from evenhand.testing import sample_table
from tests.support import row

FEATURES = ["code", "age", "education", "region"]
TABLE = sample_table(2400).assign(part=["train", "train", "test"] * 800)
# What the study's own typing would change: codes, a blank's word, and a label's spelling.
TABLE["code"] = (TABLE.hours.fillna(30) // 5).astype(int)
TABLE["region"] = TABLE.region.replace({"west": "?", "south": "North "})
TABLE["pay"] = 900 * TABLE.age + 4000 * (TABLE.group == "a") + 10 * TABLE.index
TRAIN, TEST = TABLE[TABLE.part == "train"], TABLE[TABLE.part == "test"]
DATA = {
    "outcome": {"column": "hired", "favorable": "yes"},
    "protected": {"group": {"reference": "a"}},
    "features": sorted(FEATURES),
    "categorical": ["code"],
    "holdout": {"column": "part", "test": "test"},
}


def pipeline(last, target=TRAIN.hired, features=FEATURES):
    labels = [name for name in features if name != "age"]
    steps = make_column_transformer(
        (OneHotEncoder(handle_unknown="ignore"), labels), (FunctionTransformer(np.square), ["age"])
    )
    return make_pipeline(steps, last).fit(TRAIN[features], target)


MODEL = pipeline(LogisticRegression(solver="newton-cholesky"))


def run(model=MODEL, table=TABLE, data=None, **keys):
    return audit(table, {"data": DATA | (data or {}), "decisions": {"d": {"model": model} | keys}})


def rates(results):
    return [row(results.measures, "d", "selection_rate", group).estimate for group in "abc"]


def rates_of(selected, table=TEST):
    return pytest.approx(
        pd.Series(np.asarray(selected), table.index).groupby(table.group).mean().tolist()
    )


@pytest.mark.parametrize("form", ["frame", "csv", "parquet"])
def test_the_decisions_are_the_model_s_own_from_any_kind_of_table(form, tmp_path):
    def written(frame, name):
        if form == "frame":
            return frame
        getattr(frame, f"to_{form}")(path := tmp_path / f"{name}.{form}", index=False)
        return read_table(path, parse_study({"data": DATA}).data)

    joblib.dump(MODEL, tmp_path / "model.joblib")
    results = run({"use": "fitted", "path": tmp_path / "model.joblib"}, written(TABLE, "all"))
    expected = MODEL.predict(TEST[FEATURES]) == "yes"
    assert rates(results) == rates_of(expected)
    assert (results.policy("d").predict(written(TEST, "new")) == expected).all()
    assert row(results.measures, "d", "reads_protected").estimate == 0


def from_csv(frame, folder):
    frame.to_csv(folder / "table.csv", index=False)
    return read_table(folder / "table.csv", parse_study({"data": DATA}).data)


def with_code(frame, cell):
    return frame.assign(code=[*frame.code[:2], cell, *frame.code[3:]])


def test_new_people_s_codes_reach_the_model_as_audited_or_are_refused(tmp_path):
    policy, expected = run().policy("d"), MODEL.predict(TEST[FEATURES]) == "yes"
    for kind in (str, float, "category"):
        assert (policy.predict(TEST.astype({"code": kind})) == expected).all()
    with pytest.raises(StudyError, match=r"row 4 of 'code' has 'unknown'.* whole numbers"):
        policy.predict(from_csv(with_code(TEST, "unknown"), tmp_path))


def test_a_study_whose_codes_the_model_knows_in_another_type_is_refused(tmp_path):
    with pytest.raises(StudyError, match=r"'code' as numbers.* Row 4 has 'unknown'"):
        run(table=from_csv(with_code(TABLE, "unknown"), tmp_path))
    padded = TABLE.assign(code=TABLE.code.map("{:03}".format))
    model = pipeline(RidgeClassifier()).fit(padded[FEATURES], padded.hired)
    with pytest.raises(StudyError, match="'code' as text with leading zeros"):
        run(model, from_csv(padded, tmp_path))


DAYS = pd.to_datetime(["2026-01-02", "2026-03-04"])


@pytest.mark.parametrize(
    ("audited", "given", "expected"),
    [
        (pd.Series([1, 2]), ["2", 1.0], [2, 1]),
        (pd.Series([1, 2]), [1, None], "row 1 .* is blank"),
        (pd.Series([1, 2]), [1, 2.5], "row 1 .* has 2.5"),
        (pd.Series([1, 2], dtype="int8"), [1, 300], "row 1 .* has 300"),
        (pd.Series([1, 2], dtype="Int64"), ["1", ""], [1, None]),
        (pd.Series([1.5, 2]), ["1", "NA"], [1, None]),
        (pd.Series([1.5, 2]), [None, None], [None, None]),
        (pd.Series(["01", "10"]), [1.0, None, 10.0], ["01", None, "10"]),
        (pd.Series(["01", "10"]), ["01", "07"], ["01", "07"]),
        (pd.Series(["01", "10"]), ["10", "1"], "row 1 .* such as '01'"),
        (pd.Series(["01", "1"]), [1], "row 0 .* text"),
        (pd.Series(["NA", "EU"]), ["NA", ""], ["NA", None]),
        (pd.Series(["True", "False"]), [False], ["False"]),
        (pd.Series([True, False]), ["False", "TRUE", 0], [False, True, False]),
        (pd.Series([True, False]), ["True", "maybe"], "row 1 .* true or false"),
        (pd.Series([True, np.nan]), ["False", ""], [False, np.nan]),
        (pd.Series(DAYS), ["2026-03-04", ""], [DAYS[1], None]),
        (pd.Series(DAYS), ["2026-03-04", "03/04/2026"], "row 1 .* dates"),
        (pd.Series(DAYS.date), DAYS, DAYS.date),
        (pd.Series(["2026-01-02"]), DAYS[:1], ["2026-01-02"]),
        (pd.Series([1, 2], dtype="category"), ["2", ""], [2, None]),
        (pd.Series(["b", "a"], dtype="category"), ["b"], ["b"]),
    ],
)
def test_each_new_cell_takes_the_audited_type(audited, given, expected):
    def cast():
        return CellType.of(audited, ()).cast(pd.Series(given), True, ".")

    if isinstance(expected, str):
        with pytest.raises(StudyError, match=expected):
            cast()
    else:
        pd.testing.assert_series_equal(cast(), pd.Series(expected, dtype=audited.dtype))


@pytest.mark.parametrize(
    "last",
    [
        RidgeClassifier(),
        FixedThresholdClassifier(LogisticRegression(solver="newton-cholesky"), threshold=0.7),
    ],
    ids=["no probabilities", "its own threshold"],
)
def test_a_model_s_own_rule_is_kept_and_a_mitigation_is_told_of_it(last):
    class Same(Mitigation):
        name = "same"

        def fit(self, people, model, context, rng):
            return model.decide(model.fit(people.take(np.arange(50))))

    model = pipeline(last)
    expected = model.predict(TRAIN[FEATURES]) == "yes"
    for keys in ({}, {"mitigation": Same()}):
        assert (run(model, **keys).policy("d").predict(TRAIN) == expected).all()


def test_lightgbm_gets_its_categories_back():
    frame = TABLE.astype({"region": "category", "education": "category", "code": "category"})
    model = LGBMClassifier(n_estimators=15, verbose=-1, n_jobs=1)
    model.fit(frame.loc[TRAIN.index, FEATURES], TRAIN.hired == "yes")
    expected = model.predict_proba(frame.loc[TEST.index, FEATURES])[:, 1]
    results = run(model, randomized=True)
    assert rates(results) == rates_of(expected)
    assert results.policy("d").predict_proba(TEST.head(1))[0, 1] == expected[0]


def test_categories_are_not_made_up_for_an_xgboost_that_knows_only_their_codes():
    old = SimpleNamespace(get_booster=lambda: SimpleNamespace(feature_types=["c"]))
    with pytest.raises(StudyError, match="does not record the categories"):
        as_expected(old, TEST[["region"]])
    assert as_expected(old, own := TEST[["region"]].astype("category")).equals(own)


def test_a_model_that_has_seen_none_of_the_table_is_measured_on_all_of_it():
    results = run(
        {"use": "fitted", "estimator": MODEL, "unseen": True},
        TEST,
        {"holdout": 0.3, "features": None},
    )
    assert rates(results) == rates_of(MODEL.predict(TEST[FEATURES]) == "yes")
    assert results.provenance["parameters"]["decisions"]["d"]["model"]["estimator"] == "Pipeline"


def test_a_protected_column_that_the_model_reads_is_found():
    features = [*FEATURES, "group"]
    model = pipeline(LogisticRegression(solver="newton-cholesky"), features=features)
    assert row(run(model, features=features).measures, "d", "reads_protected").estimate == 1
    with pytest.raises(StudyError, match=r"also reads \['group'\]"):
        run(model)


@pytest.mark.parametrize("use", ["target", "reweighing"])
def test_a_mitigation_narrows_the_gap_and_leaves_the_model_as_it_was(use):
    features = [*FEATURES, "group"]
    model = pipeline(LogisticRegression(solver="newton-cholesky"), features=features)
    before, chosen = joblib.hash(model), {"use": "fitted", "estimator": model}
    plain = run(model, features=features)
    fair = run(chosen | {"clone": use == "reweighing"}, features=features, mitigation={"use": use})
    assert np.ptp(rates(fair)) < np.ptp(rates(plain)) / 2
    assert joblib.hash(model) == before


class Undeclared(Mitigation):
    name = "undeclared"

    def fit(self, people, model, context, rng):
        from dataclasses import replace

        return model.fit(replace(people, weight=1 + people.labels))


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"data": {"holdout": 0.3}}, "must not be audited on its training rows"),
        ({"mitigation": {"use": "reweighing"}}, "could not change a fitted one"),
        ({"mitigation": Undeclared()}, "needs `clone: true`"),
        (
            {"model": {"use": "fitted", "estimator": FrozenEstimator(MODEL), "clone": True}},
            "frozen",
        ),
        ({"model": LogisticRegression()}, "has not been fitted"),
        ({"model": pipeline(RidgeClassifier(), TRAIN.hired == "no")}, "worse outcome"),
        ({"model": pipeline(RidgeClassifier(), TRAIN.group)}, "two classes, not 3"),
        ({"model": pipeline(RidgeClassifier()), "threshold": 0.6}, "no probabilities"),
        ({"model": {"use": "fitted", "path": __file__}}, "cannot be loaded"),
    ],
)
def test_what_would_mislead_is_refused(keys, message):
    with pytest.raises(StudyError, match=message):
        run(**keys)


def test_the_favourable_class_can_be_named():
    model = pipeline(RidgeClassifier(), TRAIN.hired == "no")
    results = run({"use": "fitted", "estimator": model, "favorable": False})
    assert rates(results) == rates_of(~model.predict(TEST[FEATURES]))


def test_a_regressor_gives_an_amount_or_with_a_threshold_a_decision():
    model = pipeline(LinearRegression(), TRAIN.pay)
    data, predicted = {"outcome": {"column": "pay"}}, model.predict(TEST[FEATURES])
    results = run(model, data=data)
    assert [row(results.measures, "d", "mean", g).estimate for g in "abc"] == rates_of(predicted)
    with pytest.raises(StudyError, match="gives an amount"):
        results.policy("d").predict(TEST)
    cheap = run(model, data=data, threshold=50_000, better="lower")
    assert rates(cheap) == rates_of(predicted <= 50_000)
