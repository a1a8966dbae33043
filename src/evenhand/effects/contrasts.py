"""Each effect as a sum of counterfactual means, whichever estimator finds them."""

from collections import Counter
from collections.abc import Collection, Mapping

from evenhand.effects.paths import Paths
from evenhand.model.theta import Theta

REFERENCE, GROUP = False, True

Contrast = Mapping[Theta, int]
"""The sign with which each mean enters an effect."""


def contrasts(paths: Paths, inputs: Collection[str] | None = None) -> dict[str, Contrast]:
    """Every effect, by name. The gap is spurious + total direct + explained + proxy.

    `inputs` are columns that alone fix the subject, if any are known to. Once they are all held
    at a, b has nothing left to change: θ(b, a) = θ(a, a), with nothing more to estimate. If they
    are all covariates, a has nothing to change either.
    """
    covariates = tuple(sorted(paths.covariates))

    def theta(blocks: int, b: bool, a: bool) -> Contrast:
        mediators = tuple(sorted(c for block in paths.blocks[:blocks] for c in block.columns))
        if inputs is not None and set(inputs) <= {*covariates, *mediators}:
            side = a and not set(inputs) <= set(covariates)
            return {Theta(covariates, (), side, side): 1}
        return {Theta(covariates, mediators, b, a if mediators else b): 1}

    via = {
        block: minus(theta(k + 1, REFERENCE, GROUP), theta(k, REFERENCE, GROUP))
        for k, block in enumerate(paths.blocks)
    }
    gap = {Theta((), (), GROUP, GROUP): 1, Theta((), (), REFERENCE, REFERENCE): -1}
    total = minus(theta(0, GROUP, GROUP), theta(0, REFERENCE, REFERENCE))
    direct = minus(theta(len(paths.blocks), GROUP, REFERENCE), theta(0, REFERENCE, REFERENCE))
    indirect = plus(*via.values())
    return {
        "total_effect": total,
        "total_direct_effect": minus(total, indirect),
        "direct_effect": direct,
        "indirect_effect": indirect,
        "explained_effect": plus(*(v for block, v in via.items() if block.role == "explaining")),
        "proxy_effect": plus(*(v for block, v in via.items() if block.role == "proxy")),
        "interaction_effect": minus(total, plus(direct, indirect)),
        "spurious_effect": minus(gap, total),
        **{block.measure: contrast for block, contrast in via.items()},
    }


def plus(*terms: Contrast) -> Contrast:
    """A mean that cancels is dropped, so that an effect rests on no more than it needs."""
    total: Counter[Theta] = Counter()
    for term in terms:
        total.update(term)
    return {theta: sign for theta, sign in total.items() if sign}


def minus(first: Contrast, second: Contrast) -> Contrast:
    return plus(first, {theta: -sign for theta, sign in second.items()})
