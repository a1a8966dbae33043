"""The catalogue of built-in measures: what each is called, its unit, and what it needs."""

from typing import Literal, NamedTuple

MeasureUnit = Literal[
    "count", "rate", "points", "size", "level", "gap", "ratio", "ratio_change", "number"
]
"""`points` is a difference of rates, and `size` one with no sign.
A `level` and a `gap` are on the subject's own scale."""
Need = Literal[
    "chance",
    "amount",
    "outcome",
    "mitigation",
    "causal",
    "similarity",
    "segments",
    "controls",
    "probabilities",
    "score",
    "prediction",
]
"""`outcome` is a two-valued outcome that the subject is judged against.
A `prediction` is a probability of such an outcome, or an amount where the outcome is one too."""
BadSide = Literal["low", "high", "worse"]
"""`worse` is the subject's worse side: low, unless the study says that lower is better."""

FOUR_FIFTHS = 0.8


class Definition(NamedTuple):
    name: str
    """A name that ends in a colon begins many, which go on with a study's columns or methods."""
    label: str
    unit: MeasureUnit
    bad: BadSide | None = None
    """Which way harms the group."""
    needs: tuple[Need, ...] = ()
    versus: Literal["reference", "comparator", "everyone"] | None = None
    """Whom a group is compared with."""
    headline: bool = False
    """Whether it goes into `metrics.json`."""


def _effect(name: str, label: str, headline: bool = False) -> Definition:
    return Definition(name, label, "gap", "worse", ("causal",), "reference", headline)


_EFFECTS = (
    _effect("total_effect", "total"),
    _effect("total_direct_effect", "total direct", headline=True),
    _effect("direct_effect", "direct", headline=True),
    _effect("indirect_effect", "indirect"),
    _effect("explained_effect", "explained", headline=True),
    _effect("proxy_effect", "proxy", headline=True),
    _effect("interaction_effect", "interaction"),
    _effect("spurious_effect", "spurious"),
)
EFFECTS = tuple(effect.name for effect in _EFFECTS)
ORDERED = ("explained_effect", "proxy_effect")
"""The effects that depend on the order of the mediators within a tier."""
_PATHS = (*_EFFECTS, _effect("via:", "path"))

# fmt: off
_DEFINITIONS = (
    Definition("people", "people", "count"),
    Definition("people_left_out", "people left out", "count", "high"),
    Definition("people_unknown_group", "people of unknown group", "count", "high"),

    Definition("selection_rate", "selection rate", "rate", "low", ("chance",)),
    Definition("mean", "mean", "level", "worse", ("amount",)),
    Definition("parity_difference", "gap", "gap", "worse", (), "reference", True),
    Definition("disparate_impact", "disparate impact", "ratio", "worse", (), "reference", True),
    Definition("impact_ratio", "impact ratio", "ratio", "worse", (), "comparator"),
    Definition("odds_ratio", "odds ratio", "ratio", "low", ("chance",), "reference"),
    Definition("standard_deviations", "standard deviations", "number", "worse", (), "reference"),
    Definition("shortfall", "shortfall", "number", "high", ("chance",), "everyone"),
    Definition("pooled_gap", "gap within segments", "gap", "worse", ("segments",), "reference",
               True),
    Definition("pooled_odds_ratio", "odds ratio within segments", "ratio", "low",
               ("chance", "segments"), "reference"),
    Definition("heterogeneity", "difference between segments", "number", None, ("segments",),
               "reference"),
    Definition("median", "median", "level", "worse", ("amount",)),
    Definition("median_gap", "gap in medians", "gap", "worse", ("amount",), "reference"),
    *(Definition(f"quartile_share:{n}", "share of a quarter", "rate", None, ("amount",), "everyone")
      for n in range(1, 5)),

    Definition("adjusted_gap", "adjusted gap", "gap", "worse", ("controls",), "reference", True),
    Definition("people_in_adjusted_gap", "people behind the adjusted gap", "count", "low",
               ("controls",)),
    Definition("cost_to_close", "cost of closing it", "number", "high", ("controls", "amount"),
               "reference"),
    Definition("regression_coefficient", "regression coefficient", "number", "worse", ("controls",),
               "reference"),
    Definition("explained_by:", "explained by a control", "gap", None, ("controls",), "reference"),
    *(Definition(name, "how well they tell the group", "number", "high", ("controls",), "reference")
      for name in ("group_auc", "group_auc:", "features_group_auc")),

    Definition("true_positive_rate", "true positive rate", "rate", "low", ("outcome",)),
    Definition("false_positive_rate", "false positive rate", "rate", None, ("outcome",)),
    Definition("precision", "precision", "rate", None, ("outcome",)),
    Definition("accuracy", "accuracy", "rate", "low", ("outcome",), headline=True),
    Definition("balanced_accuracy", "balanced accuracy", "rate", "low", ("outcome",)),
    Definition("equal_opportunity_difference", "equal opportunity", "points", "low",
               ("outcome",), "reference", True),
    Definition("equalized_odds_difference", "equalized odds", "size", "high",
               ("outcome",), "reference"),
    Definition("predictive_parity_difference", "predictive parity", "points", None,
               ("outcome",), "reference"),

    Definition("auc", "AUC", "number", "low", ("score", "outcome")),
    Definition("standardized_mean_difference", "standardized difference", "number", None,
               ("score",), "reference"),
    Definition("mean_error", "mean error", "gap", None, ("prediction",)),
    Definition("mean_absolute_error", "mean absolute error", "level", "high",
               ("prediction", "amount")),
    Definition("calibration_slope", "calibration slope", "number", None, ("prediction", "chance")),

    Definition("share_gained", "gain", "rate", None, ("mitigation",)),
    Definition("share_lost", "lose", "rate", "high", ("mitigation",)),
    Definition("improvement:disparate_impact", "nearer to parity", "ratio_change", "low",
               ("mitigation",), "reference"),
    Definition("improvement:equal_opportunity_difference", "nearer to equal opportunity", "points",
               "low", ("mitigation",), "reference"),
    Definition("improvement:accuracy", "change in accuracy", "points", "low", ("mitigation",)),
    Definition("improvement:impact_ratio", "change in impact ratio", "ratio_change", "low",
               ("mitigation",)),
    Definition("improvement:auc", "change in AUC", "number", "low", ("mitigation",)),
    Definition("reads_protected", "reads a protected column", "count", "high"),

    *_PATHS,
    Definition("people_in_effects", "people behind the effects", "count", "low", ("causal",)),
    *(e._replace(name=f"change:{e.name}", bad=None, headline=False) for e in _PATHS),
    *(Definition(f"robustness:{e.name}", "robustness value", "rate", None, e.needs, e.versus)
      for e in _PATHS),
    *(_effect(f"{end}:{name}", "in another order")
      for end in ("order_min", "order_max") for name in ORDERED),
    _effect("under:", "under another graph"),

    Definition("max_excess", "largest excess", "size", "high", ("similarity",), headline=True),
    Definition("people_in_violation", "people in violation", "count", "high", ("similarity",)),
    Definition("fair_scale", "fair scale", "number", "high", ("similarity",)),
    Definition("inherited_excess", "inherited excess", "size", "high", ("similarity",)),
    Definition("introduced_excess", "introduced excess", "size", "high", ("similarity",)),
    Definition("fair_rule_cost", "cost of a fair rule", "number", "high", ("similarity",)),
    Definition("gap_at:", "gap made by a stage", "points", "low", ("chance",), "reference"),
    Definition("slots_filled", "slots filled", "rate", "low"),
    Definition("expected_utility", "expected utility", "number", "low"),
    Definition("largest_fair_share", "largest fair share", "rate"),
    Definition("quota_feasible", "quota feasible", "count", "low"),
)
# fmt: on
_TWICE_ESTIMATED = (
    "selection_rate",
    "mean",
    "parity_difference",
    "disparate_impact",
    "impact_ratio",
    "pooled_gap",
    "regression_coefficient",
)
ACCUSING = (
    "parity_difference",
    "equal_opportunity_difference",
    "pooled_gap",
    "adjusted_gap",
    "total_direct_effect",
    "proxy_effect",
    "improvement:disparate_impact",
)
"""The measures on which the report can raise a Concern. They share its chance of a false one."""
CATALOGUE = {entry.name: entry for entry in _DEFINITIONS}
WEIGHTED = "weighted:"
"""Before a measure of groups known as probabilities: its weighted, not its regression, estimate."""
CATALOGUE |= {
    WEIGHTED + entry.name: entry._replace(
        name=WEIGHTED + entry.name, needs=(*entry.needs, "probabilities"), headline=False
    )
    for entry in _DEFINITIONS
    if entry.name in _TWICE_ESTIMATED
}


def definition_of(measure: str) -> Definition | None:
    """None for a measure that a check plugin adds."""
    if measure in CATALOGUE:
        return CATALOGUE[measure]
    heads = (measure[: end + 1] for end, letter in enumerate(measure) if letter == ":")
    return next(filter(None, map(CATALOGUE.get, heads)), None)
