"""A counterfactual mean: what an estimator estimates, and what every path effect is a sum of."""

from typing import NamedTuple


class Theta(NamedTuple):
    """θ(b, a) = E_X E[ E[subject | A = b, X, M] | A = a, X ].

    It is the subject's mean had the attribute been a for the mediators and b for everything later.

    Parameters
    ----------
    covariates, mediators : The columns X and M, each sorted. With no mediators, a equals b.
    b, a : True for the compared group, and False for the reference.

    Examples
    --------
    >>> Theta(("town",), ("job",), b=True, a=False).columns
    ('job', 'town')
    """

    covariates: tuple[str, ...]
    mediators: tuple[str, ...]
    b: bool
    a: bool

    @property
    def columns(self) -> tuple[str, ...]:
        return tuple(sorted(self.covariates + self.mediators))
