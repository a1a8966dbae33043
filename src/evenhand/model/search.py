"""The record of a search for a less discriminatory alternative."""

from typing import Literal, NamedTuple

CandidateKind = Literal["features", "hyperparameters", "penalty"]
Objection = Literal["cost", "harm", "no_gain"]
"""It loses too much AUC; it lowers some attribute's lowest ratio; or chance explains its gain."""


class CandidateModel(NamedTuple):
    """One model that was tried. Its figures are cross-validated on the training people."""

    kind: CandidateKind | None
    """None for the decision's own model. A `penalty` reads the group in training."""
    auc: float
    ratios: tuple[float, ...]
    """The lowest impact ratio of each of the search's attributes."""
    dropped: tuple[str, ...] = ()
    options: tuple[tuple[str, object], ...] = ()
    penalty: float = 0
    objection: Objection | None = None


class Search(NamedTuple):
    """What was searched, and what was chosen."""

    attributes: tuple[str, ...]
    lowest: tuple[str, ...]
    """Of each attribute, the group with the lowest impact ratio under the decision's own model."""
    served: tuple[str, ...]
    """The attributes whose ratios it sought to raise. It only guarded the others."""
    raised: tuple[str, ...]
    """Those for which the chosen model's gain was shown on the training people."""
    baseline: CandidateModel
    candidates: tuple[CandidateModel, ...]
    chosen: CandidateModel | None
    max_loss: float
    """The share of the baseline's AUC that a candidate may lose."""
    people: int
    folds: int
