"""Simulated worlds whose path effects and adjusted gaps are known.

Each has a covariate or more, a group, three mediators (skill, home, hours) and some subjects. The
truth comes from running the structural equations under each intervention, with no estimator.
"""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cache, partial

import numpy as np
import pandas as pd
from scipy.special import expit, ndtr, ndtri

MEDIATORS = ("skill", "home", "hours")
EXPLAINING = ("skill", "hours")
CONTROLS = ("age", "town", *MEDIATORS)


def covariates(rng, n):
    return {"age": rng.normal(size=n), "town": rng.integers(4, size=n)}


def noise(rng, n):
    return {"skill": rng.normal(size=n), "home": rng.random(n), "hours": rng.normal(size=n)}


@dataclass(frozen=True, eq=False)
class World:
    """Each equation takes the group (0 or 1), the earlier columns and a mediator's noise."""

    about: str
    people: int = 2000
    group: Callable = lambda c: expit(0.5 * c["age"] + 0.2 * c["town"] - 0.5)
    skill: Callable = lambda a, c, u: 0.4 * c["age"] - 0.4 * a + u
    home: Callable = lambda a, c, u: 1.0 * (u < expit(0.3 * c["skill"] - 0.8 * a + 0.2))
    hours: Callable = lambda a, c, u: 0.3 * c["skill"] + 0.5 * c["home"] - 0.3 * a + u
    index: Callable = lambda a, c: (
        0.4 * c["age"] + 0.6 * c["skill"] + 0.8 * c["home"] + 0.5 * c["hours"] - 0.4 * a - 0.6
    )
    is_amount: bool = False
    spread: float = 0.0
    """If given, an amount's noise is log-normal, with this standard deviation of its log."""
    log: bool = False
    is_linear: bool = False
    """Whether the index is a sum of straight lines, so that a regression has a true value."""
    sampled: Callable | None = None
    """Each person's chance of being surveyed, whose inverse is their weight."""
    blank: float = 0.0
    """The share of blank outcomes, and of blank decisions."""
    lost: tuple = (0.0, 0.0)
    """The share of blank skills in the reference, and in the group."""
    if_lost: float = 1.0
    """What a blank skill multiplies the outcome's chance by, if the decider sees the blank."""
    rows: int = 1
    """How many rows each person has. Half of them repeat the person's first outcome."""
    nominal: tuple = ("town",)
    estimator: str = "robust"
    rules: dict = field(
        default_factory=lambda: {
            # Both are functions of the columns, and the estimator is not told so.
            "sighted": lambda a, c: (
                1.0 * (c["skill"] + c["home"] + 0.5 * c["hours"] - 0.4 * a > 0.6)
            ),
            "blind": lambda a, c: (
                1.0 * (0.5 * c["age"] + c["skill"] + c["home"] + c["hours"] > 0.8)
            ),
        }
    )

    def subjects(self):
        mean = (lambda i: 10 * np.exp(0.3 * i)) if self.is_amount else expit
        mean = (lambda i: 0.3 * i) if self.log else mean
        return {"outcome": lambda a, c: mean(self.index(a, c)), **self.rules}

    def unfold(self, columns, noises, groups):
        """The columns had the group been `groups[k]` for mediator k."""
        columns = dict(columns)
        for name, a in zip(MEDIATORS, groups, strict=True):
            columns[name] = getattr(self, name)(a, columns, noises[name])
        return columns

    def table(self, rng, people=None):
        n = people or self.people
        drawn = 4 * n if self.sampled else n
        columns = covariates(rng, drawn)
        a = 1.0 * (rng.random(drawn) < self.group(columns))
        columns = self.unfold(columns, noise(rng, drawn), [a] * 3)
        frame = pd.DataFrame(columns | {name: f(a, columns) for name, f in self.subjects().items()})
        mean = frame["outcome"].to_numpy()
        if any(self.lost):
            lost = rng.random(drawn) < np.where(a, self.lost[1], self.lost[0])
            frame["skill"], mean = frame.skill.mask(lost), mean * np.where(lost, self.if_lost, 1)
        frame["outcome"], frame["sex"] = self.draw(mean, rng), np.where(a, "f", "m")
        if self.rows > 1:
            frame = frame.loc[frame.index.repeat(self.rows)].reset_index(names="id")
            anew = self.draw(mean.repeat(self.rows), rng)
            frame["outcome"] = frame.outcome.where(rng.random(len(frame)) < 0.5, anew)
        if self.sampled:
            chance = self.sampled(a, frame).to_numpy()
            frame = frame.assign(weight=1 / chance)[rng.random(drawn) < chance].head(n)
        for name in self.subjects() if self.blank else ():
            frame.loc[rng.random(n) < self.blank, name] = np.nan
        return frame

    def draw(self, mean, rng):
        if self.log:
            return np.exp(rng.normal(mean, self.spread))
        if self.spread:
            return mean * rng.lognormal(-(self.spread**2) / 2, self.spread, len(mean))
        if self.is_amount:
            return mean * rng.gamma(6, 1 / 6, len(mean))
        results = 1.0 * (rng.random(len(mean)) < mean)
        return results if results.any() else self.draw(mean, rng)  # or the table is refused

    def study(self):
        return {
            "data": {
                "outcome": {"column": "outcome"}
                | ({"log": self.log} if self.is_amount else {"at_least": 1}),
                "protected": {"sex": {"reference": "m"}},
                "categorical": list(self.nominal),
                "weight": "weight" if self.sampled else None,
                "id": "id" if self.rows > 1 else None,
            },
            "causal": {
                "tiers": [["age", "town", "sex"], *([name] for name in MEDIATORS)],
                "explaining": list(EXPLAINING),
                "estimator": {"use": self.estimator},
                "stability": 0,
            },
            "decisions": {name: {"probability": name} for name in self.rules},
        }

    def effects(self, subject, people=2_000_000):
        """The true effects of any function of the group and the columns."""
        rng = np.random.default_rng(0)
        columns, noises = covariates(rng, people), noise(rng, people)

        def theta(k, b, a):
            return subject(b, self.unfold(columns, noises, [a] * k + [b] * (3 - k)))

        chain, treated = [theta(k, 0, 1) for k in range(4)], theta(0, 1, 1)
        share = self.group(columns)
        means = np.average(chain[0], weights=1 - share), np.average(treated, weights=share)
        gap = np.diff(means * (1 - (1 - self.if_lost) * np.array(self.lost)))[0]
        # The effects are means over the people with no blank.
        mean = partial(np.average, weights=1 - share * self.lost[1] - (1 - share) * self.lost[0])
        via = dict(zip(MEDIATORS, np.diff([mean(values) for values in chain]), strict=True))
        total, direct = (mean(values - chain[0]) for values in (treated, theta(3, 1, 0)))
        return {
            "adjusted_gap": np.average(treated - chain[3], weights=share),
            "total_effect": total,
            "total_direct_effect": mean(treated - chain[3]),
            "direct_effect": direct,
            "indirect_effect": sum(via.values()),
            "explained_effect": sum(via[name] for name in EXPLAINING),
            "proxy_effect": via["home"],
            "interaction_effect": total - direct - sum(via.values()),
            "spurious_effect": gap - total,
            **{f"via:{name}": value for name, value in via.items()},
        }


@cache
def truth(world, people=2_000_000):
    """Every measure's true value, by subject and measure."""
    effects = {name: world.effects(f, people) for name, f in world.subjects().items()}
    values = {(s, name): value for s, own in effects.items() for name, value in own.items()}
    for subject in () if world.is_amount else world.rules:
        for name, value in effects[subject].items():
            values[subject, f"change:{name}"] = effects["outcome"][name] - value
    return values | {("outcome", name): v for name, v in _plain_truths(world, people).items()}


def _plain_truths(world, people):
    """Those of a linear index's terms, and of an amount's distribution, from one large table."""
    if not (world.is_linear or world.is_amount):
        return {}
    frame, values = world.table(np.random.default_rng(0), people), {}
    scale, zero = 0.3 if world.log else 1, dict.fromkeys(CONTROLS, 0)
    if world.is_linear:
        values["regression_coefficient"] = scale * (world.index(1, zero) - world.index(0, zero))
    for name in CONTROLS if world.log else ():
        slope = world.index(0, zero | {name: 1}) - world.index(0, zero)
        values[f"explained_by:{name}"] = -scale * slope * frame.groupby("sex")[name].mean().diff().m
    if world.is_amount:
        medians = (
            (np.log(frame.outcome) if world.log else frame.outcome).groupby(frame.sex).median()
        )
        shares = (frame.sex == "f").groupby(pd.qcut(frame.outcome, 4, labels=False)).mean()
        values |= {"median": medians.f, "median_gap": medians.f - medians.m}
        values |= {f"quartile_share:{n + 1}": share for n, share in shares.items()}
    return values


def _bent(a, c):
    hump = 0.8 * np.exp(-(c["age"] ** 2)) + np.tanh(1.5 * c["skill"])
    return hump + 0.8 * c["home"] + 0.6 * np.abs(c["hours"]) - 0.4 * a - 1.3


def _crossed(a, c):
    by_group = 0.7 * a * c["home"] - 0.5 * a * c["hours"] - 0.5 * a
    crossed = 0.5 * c["skill"] * c["age"] + 0.7 * c["home"] * c["hours"]
    return 0.5 * c["skill"] + 0.3 * c["hours"] + crossed + by_group - 0.3


def coded(levels):
    """A world in which hours are known only as one of some undeclared codes, in no order."""
    code = np.random.default_rng(levels).permutation(levels)
    worth = np.empty(levels)
    worth[code] = ndtri((np.arange(levels) + 0.5) / levels)

    def hours(a, c, u):
        rank = ndtr(0.3 * c["skill"] + 0.5 * c["home"] - 0.8 * a + u)
        return code[np.minimum(rank * levels, levels - 1).astype(int)]

    return World(
        f"hours are {levels} undeclared codes, and the direct effect is 0",
        people=6000,
        hours=hours,
        index=lambda a, c: 0.4 * c["age"] + 0.6 * c["skill"] + 0.8 * c["home"] + worth[c["hours"]],
        rules={},
    )


WORLDS = {
    "confounded": World(
        "age and town sway the group, the mediators and the subjects", is_linear=True
    ),
    "non-linear": World(
        "humps, plateaus and kinks in every equation",
        group=lambda c: expit(np.sin(2 * c["age"]) + 0.6 * (c["town"] == 2) - 0.4),
        skill=lambda a, c, u: np.cos(1.5 * c["age"]) - 0.4 * a + u,
        hours=lambda a, c, u: 0.5 * np.abs(c["skill"]) + 0.5 * c["home"] - 0.3 * a - 0.4 + u,
        index=_bent,
    ),
    "interacting": World(
        "the columns modify each other's effects, and the group's",
        group=lambda c: expit(0.6 * c["age"] * (c["town"] > 1) - 0.2),
        skill=lambda a, c, u: 0.3 * c["age"] - a * (0.4 + 0.3 * np.tanh(c["age"])) + u,
        hours=lambda a, c, u: 0.3 * c["skill"] + (0.6 - 0.6 * a) * c["home"] + u,
        index=_crossed,
    ),
    "weak overlap": World(
        "the groups are about 1.7 standard deviations apart",
        people=4000,
        group=lambda c: expit(0.9 * c["age"] - 0.4),
        skill=lambda a, c, u: 0.4 * c["age"] - 0.9 * a + u,
        home=lambda a, c, u: 1.0 * (u < expit(0.3 * c["skill"] - 1.6 * a + 0.8)),
        hours=lambda a, c, u: 0.3 * c["skill"] + 0.5 * c["home"] - 0.7 * a + u,
    ),
    "weighted": World(
        "a survey that favours the group, the old and the successful, by up to 5 to 1",
        sampled=lambda a, c: 0.2 + 0.25 * a + 0.25 * (c["age"] > 0) + 0.3 * c["outcome"],
    ),
    "300 codes": coded(300),
    "amount": World("a skewed amount as the outcome", is_amount=True, rules={}),
    "blanks": World("a fifth of each subject is blank, for different people", blank=0.2),
    "lost at random": World("a fifth of the skills are blank", lost=(0.2, 0.2), is_linear=True),
    "seen blanks": World(
        "skill is blank for 10% of one group and 30% of the other, which halves their chance",
        lost=(0.1, 0.3),
        if_lost=0.5,
        is_linear=True,
        rules={},
    ),
    "repeated people": World(
        "600 people with four rows each", 600, rows=4, is_linear=True, rules={}
    ),
    "rare, few rows": World(
        "200 people, and a 2% outcome that nothing affects",
        people=200,
        index=lambda a, c: 0 * c["age"] - 3.9,
        rules={},
    ),
    "rare, small group": World(
        "about 200 people against 1,800, a 2% outcome, and no direct effect",
        group=lambda c: expit(0.4 * c["age"] - 2.25),
        index=lambda a, c: 0.3 * (c["age"] + c["skill"] + c["home"] + c["hours"]) - 4.2,
        rules={},
    ),
    "skewed pay": World("log-normal pay of 800 people", 800, is_amount=True, spread=0.8, rules={}),
    "log pay": World(
        "the same, compared as logs",
        people=800,
        is_amount=True,
        spread=0.8,
        log=True,
        is_linear=True,
        rules={},
    ),
    "few rows": World("300 people", people=300),
    "small group": World(
        "about 50 people against 1,950", group=lambda c: expit(0.4 * c["age"] - 3.75)
    ),
    "regression": World(
        "the `regression` estimator where its models are nearly right",
        estimator="regression",
        rules={
            "sighted": lambda a, c: expit(
                0.3 * c["skill"] + 0.5 * c["home"] + 0.2 * c["hours"] - 0.2 * a
            )
        },
        index=lambda a, c: 0.3 * (c["age"] + c["skill"] + c["home"] + c["hours"] - a),
    ),
}
