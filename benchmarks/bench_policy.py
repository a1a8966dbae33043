"""One row through a policy, against the scikit-learn pipeline that it wraps."""

import time
from statistics import median

import numpy as np
import pandas as pd
from sklearn.compose import make_column_transformer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

import evenhand
from benchmarks.harness import ADULT, Bench, Timing

LABELS, NUMBERS = ["sex", "education", "marital-status", "workclass"], ["age", "hours-per-week"]
TRAINING, CALLS = 5000, 500


def run(bench: Bench) -> None:
    adult = pd.read_csv(ADULT)[[*LABELS, *NUMBERS, "income"]].dropna()
    training, audited, new = (adult[n * TRAINING : (n + 1) * TRAINING] for n in range(3))
    encoder = make_column_transformer(
        (OneHotEncoder(handle_unknown="ignore"), LABELS), (StandardScaler(), NUMBERS)
    )
    pipeline = make_pipeline(encoder, LogisticRegression())
    pipeline.fit(training[LABELS + NUMBERS], training.income)
    data = {"outcome": {"column": "income", "favorable": ">50K"}, "protected": {"sex": {}}}
    data["features"] = LABELS + NUMBERS
    own = {"own": {"model": {"use": "fitted", "estimator": pipeline, "unseen": True}}}
    built_in = {
        "logistic": {"model": {"use": "logistic"}},
        "mitigated": {"model": {"use": "logistic"}, "mitigation": {"use": "reject-option"}},
    }
    wrapped, results = (
        evenhand.audit(audited, {"data": data, "decisions": d}) for d in (own, built_in)
    )
    new = new[LABELS + NUMBERS].head(20 if bench.tiny else CALLS)

    theirs, ours = (row_by_row(model.predict, new) for model in (pipeline, wrapped.policy("own")))
    agree = np.array_equal(ours.value, theirs.value == ">50K")
    work = "`predict`, a fitted pipeline"
    bench.compare(work, ours, "its own `predict`", theirs, target=0.5, agree=agree)
    for name, work in (
        ("logistic", "`logistic`"),
        ("mitigated", "`logistic` with `reject-option`"),
    ):
        policy = results.policy(name)
        for method in (policy.predict_proba, policy.predict):
            ours = row_by_row(method, new)
            agree = np.array_equal(ours.value, method(new))
            bench.within(f"`{method.__name__}`, {work}", ours, seconds=1e-3, agree=agree)


def row_by_row(call, table: pd.DataFrame) -> Timing:
    """The median time of a call, and all the answers."""
    seconds, answers = [], []
    for row in (table[n : n + 1] for n in range(len(table))):
        start = time.perf_counter()
        answers.append(call(row))
        seconds.append(time.perf_counter() - start)
    return Timing(median(seconds), 0, np.concatenate(answers))
