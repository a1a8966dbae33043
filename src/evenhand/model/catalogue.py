"""The names of the measures, so that a gate can be checked before any work."""

EFFECTS = (
    "total_effect",
    "direct_effect",
    "indirect_effect",
    "explained_effect",
    "proxy_effect",
    "interaction_effect",
    "spurious_effect",
)
ORDERED = ("explained_effect", "proxy_effect")
"""The effects that depend on the order of the mediators within a tier."""

CAUSAL = (
    *EFFECTS,
    *(f"{prefix}:{effect}" for prefix in ("change", "robustness") for effect in EFFECTS),
    *(f"{end}:{effect}" for end in ("order_min", "order_max") for effect in ORDERED),
)
OPEN_PREFIXES = ("via:", "change:via:", "robustness:via:", "under:")
"""How the measures begin whose names go on with a study's own columns or discovery methods."""

INDIVIDUAL = (
    "max_excess",
    "people_in_violation",
    "fair_scale",
    "inherited_excess",
    "introduced_excess",
    "fair_rule_cost",
)
SYSTEM = ("slots_filled", "expected_utility", "largest_fair_share", "quota_feasible")

COUNTS = ("people", "people_left_out", "people_unknown_group")
INDEPENDENCE = ("selection_rate", "mean", "parity_difference", "disparate_impact", "impact_ratio")
AGAINST_OUTCOME = (
    "true_positive_rate",
    "false_positive_rate",
    "precision",
    "accuracy",
    "balanced_accuracy",
    "equal_opportunity_difference",
    "equalized_odds_difference",
    "predictive_parity_difference",
)
MITIGATION = (
    "improvement:disparate_impact",
    "improvement:equal_opportunity_difference",
    "improvement:accuracy",
    "share_gained",
    "share_lost",
    "reads_protected",
)
BUILT_IN = (*COUNTS, *INDEPENDENCE, *AGAINST_OUTCOME, *MITIGATION, *CAUSAL, *INDIVIDUAL, *SYSTEM)
