"""The tables that the mitigations are tried on, and one split of a table."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from benchmarks.harness import ACS, ADULT
from evenhand import Learner, People
from evenhand.decisions.decide import context_for, learner_for
from evenhand.host import Study, parse_study
from evenhand.people.prepare import Prepared, prepare
from evenhand.runtime.randomness import stream

DATA = {
    "Adult": {
        "outcome": {"column": "income", "favorable": ">50K"},
        "protected": {"sex": {"reference": "Male"}},
        "features": ["sex", "age", "education", "marital-status", "workclass", "hours-per-week"],
    },
    "ACSIncome": {
        "outcome": {"column": "PINCP", "favorable": 1},
        "protected": {"SEX": {"reference": 1}},
        "features": ["SEX", "AGEP", "SCHL", "MAR", "COW", "WKHP"],
        "categorical": ["SEX", "SCHL", "MAR", "COW"],
    },
    "Census pay": {
        "outcome": {"column": "salary", "at_least": 60_000},
        "protected": {"sex": {"reference": "male"}},
        "features": ["sex", "age", "education_level", "marital", "hours_worked", "occupation"],
    },
    "Bank marketing": {
        "outcome": {"column": "y", "favorable": "yes"},
        "protected": {"age": {"cuts": [25, 60], "reference": "60 and over"}},
        "features": ["job", "education", "month", "duration", "poutcome", "euribor3m"],
    },
    "Mortgages": {
        "outcome": {"column": "approved", "favorable": 1},
        "protected": {
            "applicant_race-1": {
                "reference": "White",
                "labels": {5: "White", 3: "Black", 2: "Asian", 6: "Unknown", 7: "Unknown"},
            }
        },
        "features": [
            "loan_amount",
            "income",
            "debt_to_income_ratio",
            "loan_to_value_ratio",
            "loan_purpose",
            "property_value",
            "occupancy_type",
        ],
        "categorical": ["debt_to_income_ratio", "loan_purpose", "occupancy_type"],
    },
}
FILES = {
    "ACSIncome": (ACS, pd.read_parquet),
    "Census pay": ("gov_census.csv.gz", pd.read_csv),
    "Mortgages": ("hmda_register.csv.gz", lambda file: pd.read_csv(file, na_values="Exempt")),
    "Bank marketing": ("bank_marketing.csv.gz", lambda file: pd.read_csv(file, sep=";")),
}


def read(name, bench):
    """A table, or None if its file is not at hand."""
    if name == "Adult":
        return pd.read_csv(ADULT)
    file, reader = FILES[name]
    return reader(path) if (path := bench.file(file)) else None


@dataclass(frozen=True)
class Split:
    """A study of one decision, with its plain model fitted."""

    study: Study
    prepared: Prepared
    training: People
    new: People
    model: Learner

    @classmethod
    def of(cls, frame, data, mitigation, seed=7, **decision):
        decision = {"model": {"use": "logistic"}, "mitigation": mitigation, **decision}
        study = parse_study({"seed": seed, "data": data, "decisions": {"tried": decision}})
        prepared = prepare(frame, study, study.columns)
        training = prepared.training(study)
        model = learner_for(training, study, study.decisions["tried"])
        return cls(study, prepared, training, prepared.measured(study), model)

    def mitigated(self, seed=None, notes=None):
        """The chances of the held-out people. Another seed refits on the same training people."""
        decision = self.study.decisions["tried"]
        context = context_for(self.prepared, self.study, decision, decision.mitigation, "tried")
        context.notes = [] if notes is None else notes
        rng = stream(self.study.seed if seed is None else seed, "mitigation")
        policy = decision.mitigation.fit(self.training, self.model, context, rng)
        return policy(self.new.without_outcome())

    def scores(self, people):
        return self.model.fit(self.training)(people)

    def judge(self, chances):
        """Held-out accuracy, and the least and greatest disparate impact of any group."""
        groups = groups_of(self.new)
        rates = (np.bincount(groups.codes + 1, chances) / np.bincount(groups.codes + 1).clip(1))[1:]
        accuracy = 1 - np.abs(chances - self.new.labels).mean()
        ratios = rates[groups.compared] / rates[groups.reference]
        return accuracy, ratios.min(), ratios.max()


def groups_of(people):
    return next(iter(people.groups.values()))


def in_reference(people):
    return groups_of(people).codes == groups_of(people).reference
