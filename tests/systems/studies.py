"""Small studies of recorded chances."""

import numpy as np
import pandas as pd

from evenhand.decisions.decide import decide
from evenhand.systems.compose import compose
from tests.support import prepared


def params(decisions, systems=None, weights=None, **sections):
    """Every decision is a recorded chance in the column of its name, under one similarity."""
    return {
        "data": {"protected": {"group": {}}, "min_group": 1},
        "similarities": {"alike": {"use": "weighted", "weights": weights or {"x": 1}}},
        "decisions": {name: {"probability": name, "similarity": "alike"} for name in decisions},
        "systems": systems or {},
    } | sections


def table(**columns):
    frame = pd.DataFrame(columns)
    defaults = {"group": np.resize(["g", "h"], len(frame)), "x": 0.0}
    return frame.assign(**{name: v for name, v in defaults.items() if name not in frame})


class Composition:
    """The compose stage of a study, with what it was given."""

    def __init__(self, frame, given):
        study, ready = prepared(frame, given)
        fitted = {name: decide(ready, study, name) for name in study.decisions}
        self.fitted = {name: own for name, (_, own) in fitted.items()}
        decisions = {name: subject for name, (subject, _) in fitted.items()}
        self.composed = compose(ready, study, decisions, self.fitted.__getitem__)
        self.prepared, self.people = ready, ready.measured(study)
        subjects = (*decisions.values(), *self.composed.subjects)
        self.chances = {subject.name: subject.values for subject in subjects}
        self.checked, self.systems = self.composed.details.checked, self.composed.details.systems
        self.rows = {(row.subject, row.measure): row for row in self.composed.measures}

    def draw(self, subject, seed=0):
        fitted = self.composed.systems
        probability, selected = fitted.apply(subject, self.people, self.fitted, seed)
        np.testing.assert_array_equal(probability, self.chances[subject])
        return selected


def composed(systems, **columns):
    """The columns a to f are the decisions."""
    return Composition(table(**columns), params([c for c in columns if c in "abcdef"], systems))
