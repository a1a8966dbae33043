"""Training scores for a post-processor, cross-fitted if the model overfits."""

from typing import NamedTuple, Self

import numpy as np

from evenhand import Floats, Learner, People, Scorer
from evenhand.kit import in_parallel

FOLDS = 5
OVERFIT = 1.01
"""A model overfits if its squared error is this many times larger out of fold."""


class TuningScores(NamedTuple):
    scorer: Scorer
    """The model, fitted on all the people."""
    people: People
    scores: Floats

    @classmethod
    def fit(cls, people: People, model: Learner, rng: np.random.Generator) -> Self:
        """The model's in-sample scores or, if it overfits, out-of-fold scores."""
        scorer = model.fit(people)
        scores = scorer(people)
        if not model.features:
            return cls(scorer, people, scores)
        # Stratified by outcome, so that every fit sees both outcomes where that is possible.
        fold = np.empty(len(people), dtype=np.intp)
        fold[np.lexsort((rng.random(len(people)), people.labels))] = np.arange(len(people)) % FOLDS

        def out_of_fold(k: int) -> Floats:
            return model.fit(people.take(fold != k))(people.take(fold == k))

        def error(scores: Floats) -> float:
            return float(people.weight[fold == 0] @ (scores - people.labels[fold == 0]) ** 2)

        if error(unseen := out_of_fold(0)) > OVERFIT * error(scores[fold == 0]):
            scores = np.empty(len(people))
            for k, part in enumerate([unseen, *in_parallel(out_of_fold, range(1, FOLDS))]):
                scores[fold == k] = part
        return cls(scorer, people, scores)

    def decisions(self, model: Learner) -> Floats:
        """The unmitigated decisions on these scores."""
        return model.decide(lambda _: self.scores)(self.people)
