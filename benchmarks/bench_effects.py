"""Path effects: against the paper's estimator done plainly, and at scale."""

from dataclasses import replace

import numpy as np
import pandas as pd

from benchmarks.coverage import effects_of
from benchmarks.harness import ACS, timed

REPLICATES, RUN = 250, 25
ADULT_BLOCKS = (["education"], ["marital-status"], ["workclass", "hours-per-week"])
ADULT_STUDY = {
    "data": {
        "outcome": {"column": "income", "favorable": ">50K"},
        "protected": {"sex": {"reference": "Male"}},
        "fill": {"workclass": "Unknown"},
    },
    "causal": {
        "tiers": [["age", "sex"], ["education", "marital-status"], ["workclass", "hours-per-week"]],
        "explaining": ["education", "workclass", "hours-per-week"],
    },
}
ACS_STUDY = {
    "data": {
        "outcome": {"column": "PINCP", "favorable": 1},
        "protected": {"SEX": {"reference": 1}},
    },
    "causal": {
        "tiers": [["AGEP", "SEX"], ["SCHL", "MAR"], ["COW", "WKHP"]],
        "explaining": ["SCHL", "COW", "WKHP"],
    },
}
ACS_REFERENCE = {
    "total_effect": (-0.1501, 0.0010),
    "direct_effect": (-0.1158, 0.0010),
    "via:SCHL": (0.0270, 0.0004),
    "via:MAR": (-0.0055, 0.0003),
    "via:COW+WKHP": (-0.0729, 0.0006),
    "interaction_effect": (0.0172, 0.0008),
    "spurious_effect": (-0.0031, 0.0003),
}
"""On the 765,670 rows, from five-fold cross-fitting with LightGBM; and the standard errors."""


def run(bench):
    adult = bench.adult()
    effects_of(adult.head(2000), ADULT_STUDY)  # compile
    against_the_bootstrap(bench, adult)
    if path := bench.file(ACS):
        acs = pd.read_parquet(path)
        reference_values(bench, acs.head(bench.size(len(acs))))


def against_the_bootstrap(bench, adult):
    rng = np.random.default_rng(0)
    design = {
        name: pd.get_dummies(column.fillna("blank"), drop_first=True).to_numpy(float)
        if column.dtype == "str"
        else ((column - column.mean()) / column.std()).to_numpy()[:, None]
        for name, column in adult[["age", *(c for block in ADULT_BLOCKS for c in block)]].items()
    }
    a, y = (adult.sex == "Female").to_numpy(), (adult.income == ">50K").to_numpy()
    point = plain_regression(design, a, y)

    def replicate():
        rows = rng.integers(len(y), size=len(y))
        return plain_regression({name: x[rows] for name, x in design.items()}, a[rows], y[rows])

    some = timed(lambda: pd.DataFrame([replicate() for _ in range(RUN)]))
    theirs = replace(some, seconds=some.seconds * REPLICATES / RUN)
    rival = "the bootstrap"
    for use in ("regression", "robust"):
        study = ADULT_STUDY | {"causal": ADULT_STUDY["causal"] | {"estimator": {"use": use}}}
        ours = timed(lambda study=study: effects_of(adult, study), repeat=3)
        rows = ours.value.set_index("measure").loc[point.index]
        widths = (rows.high - rows.low) / 3.92 / some.value.std()
        agree = (rows.estimate - point).abs().max() < 1e-4 and widths.between(0.6, 1.6).all()
        agree = bool(agree) if use == "regression" else None
        bench.compare(f"`{use}`, Adult", ours, rival, theirs, target=100, agree=agree)


def plain_regression(design, a, y):
    """Pure imputation, as the paper does it."""
    from sklearn.linear_model import LogisticRegression

    def logit(x, target, weight=None):
        model = LogisticRegression(C=1e9, solver="newton-cholesky", tol=1e-6)
        return model.fit(x, target, weight)

    def theta(model, x, b, among):
        imputed = model.predict_proba(np.c_[np.full(len(y), b), x])[:, 1]
        if among is None:
            return imputed.mean()
        ages, part = design["age"][among], imputed[among]
        nu = logit(np.r_[ages, ages], np.repeat([1, 0], len(ages)), np.r_[part, 1 - part])
        return nu.predict_proba(design["age"])[:, 1].mean()

    x = design["age"]
    model = logit(np.c_[a, x], y)
    base = last = theta(model, x, 0, None)
    effects = {"total_effect": theta(model, x, 1, None) - base}
    for block in ADULT_BLOCKS:
        x = np.hstack([x, *(design[column] for column in block)])
        model = logit(np.c_[a, x], y)
        now = theta(model, x, 0, a)
        effects[f"via:{'+'.join(block)}"], last = now - last, now
    return pd.Series(effects | {"direct_effect": theta(model, x, 1, ~a) - base})


def reference_values(bench, acs):
    ours = timed(lambda: effects_of(acs, ACS_STUDY))
    bench.show(f"`robust`, ACSIncome, {len(acs):,} rows", ours)
    estimates = ours.value.set_index("measure").estimate
    for name, (reference, error) in ACS_REFERENCE.items():
        print(f"  {name}: {estimates[name]:+.4f}, reference {reference:+.4f} ({error:.4f})")
        if not (bench.tiny or abs(estimates[name] - reference) <= 2 * error):
            bench.disagreements.append(f"ACSIncome {name}")
