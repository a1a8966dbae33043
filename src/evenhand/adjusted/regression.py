"""The conventional regression of a subject on the groups and the controls, as an examiner runs it.

An amount gets least squares, and a chance a logit. Numbers enter as straight lines, and each label
against the commonest. A logit on unweighted 0/1 results has the classical standard errors.
Otherwise they are robust: HC3 for least squares, and clustered if a person has several rows.
"""

from collections.abc import Iterator
from math import nan
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.special import ndtr, ndtri, stdtr, stdtrit

from evenhand.effects.estimates import ROUNDING
from evenhand.effects.means import LINKS
from evenhand.effects.pair import is_binary
from evenhand.model.arrays import Bools, Floats, Ints
from evenhand.model.encoding import is_nominal
from evenhand.model.glm import GLM, fit_glm, gram, row_blocks
from evenhand.model.intervals import LEVEL
from evenhand.model.measure import Fact
from evenhand.model.people import GroupProbabilities, Groups, People
from evenhand.model.subject import Subject

MOST_TERMS = 2000
RIDGE = 1e-12
"""For each person: just enough to settle redundant terms and separated results."""
SEPARATED = 25
"""A standard error of log odds this large means that the likelihood has no maximum."""
INTERCEPT, BLANK = "(intercept)", "(blank)"


class Coefficient(NamedTuple):
    term: str
    level: str = ""
    versus: str = ""
    people: int = 0
    estimate: float = nan
    standard_error: float = nan
    low: float = nan
    high: float = nan
    p_value: float = nan
    classical_error: float = nan
    reason: Fact | None = None


class Term(NamedTuple):
    """One column of the design: the rows that it is not 0 in, and its standardised values."""

    label: Coefficient
    rows: Ints
    values: Floats | float = 1.0
    centre: float = 0.0
    scale: float = 1.0


def regress(
    people: People,
    groups: Groups | GroupProbabilities,
    attribute: str,
    subject: Subject,
    controls: tuple[str, ...],
) -> list[Coefficient]:
    """Every coefficient, for people who all have a group and a value."""
    person = np.arange(len(people)) if people.ids is None else pd.factorize(people.ids)[0]
    terms = [
        Term(Coefficient(INTERCEPT), np.arange(len(people))),
        *_group_terms(attribute, groups),
        *(term for column in controls for term in _control(people.frame[column])),
    ]
    sizes = (np.count_nonzero(np.bincount(person[term.rows])) for term in terms)
    labels = [term.label._replace(people=int(n)) for term, n in zip(terms, sizes, strict=True)]
    if len(terms) > min(MOST_TERMS, person.max()):
        reason = Fact.of("too_many_terms", terms=len(terms), people=int(person.max()) + 1)
        return [label._replace(reason=reason) for label in labels if label.term == attribute]

    design, weight = _design(terms), people.weight / people.weight.mean()
    is_logit = subject.scale == "chance"
    centre = 0.0 if is_logit else float(subject.values.mean())
    values = subject.values - centre
    fit = fit_glm(design, values, weight, RIDGE * len(weight), LINKS[subject.scale])
    redundant, rank = _redundant(design)
    is_plain = is_binary(subject, values) and np.ptp(weight) == 0
    classical, robust = _covariances(fit, values, person, rank, is_logit, is_plain)

    # Back from standardised terms to the columns' own units.
    units = np.diag([1 / term.scale for term in terms])
    units[0, 1:] = [-term.centre / term.scale for term in terms[1:]]
    estimates = units @ fit.coefficients + centre * (np.arange(len(terms)) == 0)
    errors, plain = (np.sqrt((units @ v * units).sum(axis=1).clip(0)) for v in (robust, classical))
    is_rounding = (
        np.hypot(estimates, errors) / units.diagonal() < ROUNDING * np.abs(subject.values).max()
    )
    estimates[is_rounding] = errors[is_rounding] = 0
    freedom = person.max() if person.max() + 1 < len(person) else len(person) - rank
    with np.errstate(all="ignore"):
        size = -np.abs(np.nan_to_num(estimates / errors))
    tests = 2 * (ndtr(size) if is_logit else stdtr(freedom, size))
    half = errors * (ndtri((1 + LEVEL) / 2) if is_logit else stdtrit(freedom, (1 + LEVEL) / 2))
    table = np.column_stack([estimates, errors, estimates - half, estimates + half, tests, plain])
    separated = is_logit & (classical.diagonal() > SEPARATED**2)
    return [
        label._replace(reason=Fact("redundant_term" if lost else "separated"))
        if lost or apart
        else Coefficient(label.term, label.level, label.versus, label.people, *figures)
        for label, figures, lost, apart in zip(
            labels, table.tolist(), redundant, separated, strict=True
        )
    ]


def _group_terms(name: str, groups: Groups | GroupProbabilities) -> Iterator[Term]:
    if isinstance(groups, Groups):
        yield from _levels(name, groups.labels, groups.codes, groups.reference)
        return
    for label, values in zip(groups.labels, groups.values.T, strict=True):
        if label != (versus := groups.labels[groups.reference]) and values.any():
            yield Term(Coefficient(name, label, versus), np.flatnonzero(values), values[values > 0])


def _levels(name: str, labels: tuple[str, ...], codes: Ints, base: int) -> Iterator[Term]:
    order = np.argsort(codes, kind="stable")
    for code, rows in enumerate(np.split(order, np.bincount(codes).cumsum()[:-1])):
        if code != base and len(rows):
            yield Term(Coefficient(name, labels[code], labels[base]), rows)


def _control(column: "pd.Series[Any]") -> Iterator[Term]:
    """A blank is here only if a model was given it, and is then a level."""
    name, blank = str(column.name), column.isna().to_numpy()
    if is_nominal(column):
        labels = (*column.cat.categories, BLANK)
        codes = np.where(blank, len(labels) - 1, column.cat.codes.to_numpy(np.intp))
        yield from _levels(name, labels, codes, int(np.bincount(codes).argmax()))
        return
    if len(known := column.to_numpy()[~blank]):
        centre, scale = known.mean(), known.std() or 1.0
        yield Term(
            Coefficient(name), np.flatnonzero(~blank), (known - centre) / scale, centre, scale
        )
    if blank.any():
        yield Term(Coefficient(name, BLANK), np.flatnonzero(blank))


def _design(terms: list[Term]) -> Any:
    values = np.concatenate([np.broadcast_to(term.values, term.rows.shape) for term in terms])
    starts = np.cumsum([0, *(len(term.rows) for term in terms)])
    return sparse.csc_array((values, np.concatenate([t.rows for t in terms]), starts)).tocsr()


def _redundant(design: Any) -> tuple[Bools, int]:
    """Which coefficients the data cannot tell from others, and the design's rank."""
    products = gram(design, np.ones(design.shape[0])).toarray()
    norms = np.sqrt(products.diagonal().clip(1e-12))
    sizes, directions = np.linalg.eigh(products / np.outer(norms, norms))
    lost = sizes < 1e-10
    return np.square(directions[:, lost]).sum(axis=1) > 1e-10, int((~lost).sum())


def _covariances(
    fit: GLM, values: Floats, person: Ints, rank: int, is_logit: bool, is_plain: bool
) -> tuple[Floats, Floats]:
    """The classical covariance of the coefficients, and the one that the intervals use."""
    design, rows, people = fit.design, len(values), person.max() + 1
    inverse = np.linalg.inv(fit.information.toarray() + np.diag(fit.ridge))
    scores = fit.weight * (values - fit.mean)
    classical = inverse * (1 if is_logit else scores @ (values - fit.mean) / (rows - rank))
    if people < rows:
        scores *= np.sqrt(people / (people - 1) * (rows - 1) / (rows - rank))
        design = sparse.csr_array((scores, (person, np.arange(rows)))) @ design
        scores = np.ones(people)
    elif is_plain:
        return classical, classical
    elif not is_logit:
        leverage = np.concatenate([(x * (x @ inverse)).sum(axis=1) for _, x in row_blocks(design)])
        left = 1 - fit.weight * leverage
        scores *= (left > 1e-4) / left.clip(1e-4)
    return classical, inverse @ gram(design, scores**2) @ inverse
