"""Scores to tune a post-processor on, which look like the scores that new people will get."""

from typing import NamedTuple, Self

import numpy as np

from evenhand import Floats, Learner, People, Scorer
from evenhand.kit import in_parallel

FOLDS = 5
OVERCONFIDENT = 1.01
"""A model is overconfident if its squared error grows by this factor on people left out of it."""


class Tuning(NamedTuple):
    scorer: Scorer
    """The model, fitted on all the people."""
    people: People
    scores: Floats

    @classmethod
    def fit(cls, people: People, model: Learner, rng: np.random.Generator) -> Self:
        """The model's own scores, unless it is overconfident: then cross-fitted ones."""
        scorer = model.fit(people)
        scores = scorer(people)
        if not model.features:
            return cls(scorer, people, scores)
        # Dealt in order of outcome, so that every fit sees both outcomes where that is possible.
        fold = np.empty(len(people), dtype=np.intp)
        fold[np.lexsort((rng.random(len(people)), people.labels))] = np.arange(len(people)) % FOLDS

        def left_out(k: int) -> Floats:
            return model.fit(people.take(fold != k))(people.take(fold == k))

        def error(scores: Floats) -> float:
            return float(people.weight[fold == 0] @ (scores - people.labels[fold == 0]) ** 2)

        if error(unseen := left_out(0)) > OVERCONFIDENT * error(scores[fold == 0]):
            scores = np.empty(len(people))
            for k, part in enumerate([unseen, *in_parallel(left_out, range(1, FOLDS))]):
                scores[fold == k] = part
        return cls(scorer, people, scores)

    def decisions(self, model: Learner) -> Floats:
        """What the unmitigated decision makes of the scores."""
        return model.decide(lambda _: self.scores)(self.people)
