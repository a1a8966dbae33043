"""Training scores for a post-processor, cross-fitted if the model overfits."""

from typing import NamedTuple, Self

import numpy as np

from evenhand import Floats, Learner, People, Scorer
from evenhand.kit import Ints, in_parallel

FOLDS = 5
OVERFIT = 1.01
"""A model overfits if its squared error is this many times larger out of fold."""


def folds_of(people: People, folds: int, rng: np.random.Generator) -> Ints:
    """Each row's fold. The rows of one person share theirs.

    Stratified by outcome, so that every fit sees both outcomes where that is possible.
    """
    ids = np.arange(len(people)) if people.ids is None else people.ids
    _, first, person = np.unique(ids, return_index=True, return_inverse=True)
    fold = np.empty(len(first), dtype=np.intp)
    fold[np.lexsort((rng.random(len(first)), people.labels[first]))] = np.arange(len(first)) % folds
    return fold[person]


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
        if model.unseen or not model.refits:
            return cls(scorer, people, scores)
        fold = folds_of(people, FOLDS, rng)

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
