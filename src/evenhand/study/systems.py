"""The `systems` section: decisions composed."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from math import ceil, fsum, isfinite
from typing import Annotated, Any, Literal, Self, get_args

from pydantic import Field, WrapValidator, model_validator

from evenhand.model.errors import listing, unknown
from evenhand.model.settings import Settings, error_at
from evenhand.study.values import Labels

Logic = Literal["any_of", "all_of", "one_of"]
SystemKind = Literal[Logic, "compete", "cohort", "subset", "stages"]
CompeteRule = Literal["priority", "random-tie", "randomize-then-classify", "cap"]
CohortRule = Literal[
    "permute-then-classify", "weighted-sampling", "optimal", "lottery", "top", "first-come"
]
SubsetRule = Literal["as-is", "thin"]

RULES: dict[str, tuple[str, ...]] = {
    "compete": get_args(CompeteRule),
    "cohort": get_args(CohortRule),
    "subset": get_args(SubsetRule),
}
"""The first is the default."""
OWN_KEYS = {
    **dict.fromkeys(get_args(Logic), ("coins",)),
    "compete": ("rule", "slots", "weights", "caps"),
    "cohort": ("rule", "size", "quota", "online", "arrival"),
    "subset": ("rule", "appears"),
    "stages": (),
}
RULES_OF_KEY = {
    "weights": ("random-tie", "randomize-then-classify"),
    "caps": ("cap",),
    "quota": ("optimal",),
    "arrival": ("first-come",),
}
IMPOSSIBLE_ONLINE = (
    "no fair rule exists when people arrive in an adversarial order and their number is unknown. "
    "The stream may end at any point, so the first arrivals must all be selected, and someone just "
    "like them who comes later has no chance. Fix the number of people, or randomise their order"
)


def _one_message(given: Any, validate: Any) -> Any:
    try:
        return validate(given)
    except ValueError:
        raise ValueError(f"give one value for each task, or `optimal`, not {given!r}") from None


Shares = Annotated[
    Literal["optimal"] | tuple[float | str, ...] | dict[str, float | str],
    WrapValidator(_one_message),
]


class Quota(Settings):
    column: str = Field(description="The column that says who is in the group.")
    value: Labels = Field(min_length=1, description="The group's value, or a list of them.")
    at_least: int | None = Field(None, ge=0, description="The least number of seats.")
    share: float | None = Field(None, ge=0, le=1, description="The least share of the seats.")

    @model_validator(mode="after")
    def _one_bound(self) -> Self:
        if (self.at_least is None) == (self.share is None):
            raise ValueError("give exactly one of at_least, share")
        return self

    def seats(self, size: int) -> int:
        return self.at_least or ceil(round((self.share or 0) * size, 9))


class Online(Settings):
    order: Literal["random", "adversarial"] = Field(description="The order in which people come.")
    total_known: bool = Field(True, description="Whether their number is known beforehand.")

    @model_validator(mode="after")
    def _is_possible(self) -> Self:
        if self.order == "adversarial" and not self.total_known:
            raise ValueError(IMPOSSIBLE_ONLINE)
        return self

    @property
    def rule(self) -> CohortRule:
        shuffled = self.order == "random" and self.total_known
        return "permute-then-classify" if shuffled else "lottery"


class System(Settings):
    any_of: tuple[str, ...] | None = Field(None, description="Favourable if any part is.")
    all_of: tuple[str, ...] | None = Field(None, description="Favourable if every part is.")
    one_of: tuple[str, ...] | None = Field(None, description="Favourable if exactly one part is.")
    compete: tuple[str, ...] | None = Field(None, description="Tasks that share a person's slots.")
    cohort: str | None = Field(None, description="The part that fills a fixed number of seats.")
    subset: str | None = Field(None, description="The part that only some people come before.")
    stages: tuple[str, ...] | None = Field(None, description="Decisions that follow each other.")
    rule: str | None = Field(None, description="How a `compete`, `cohort` or `subset` decides.")
    similarity: str | None = Field(None, description="By default, the one that its parts share.")
    coins: Literal["independent", "shared"] | None = Field(
        None, description="Whether each part tosses its own coin for a person (the default)."
    )
    slots: int | None = Field(None, ge=1, description="How many tasks a person can get; 1.")
    weights: Shares | None = Field(
        None, description="For each task; equal by default. For `random-tie`, a number or a column."
    )
    caps: Shares | None = Field(None, description="For each task; equal by default.")
    size: int | None = Field(None, ge=1, description="Seats, filled from the measured people.")
    quota: Quota | None = None
    online: Online | None = Field(None, description="People come one at a time; it sets the rule.")
    arrival: str | None = Field(None, description="A column that orders people, in place of rows.")
    appears: str | None = Field(None, description="A column of each person's chance of appearing.")

    @model_validator(mode="after")
    def _keys_fit_together(self) -> Self:
        if sum(getattr(self, kind) is not None for kind in OWN_KEYS) != 1:
            raise ValueError(f"give exactly one of {', '.join(OWN_KEYS)}")
        kind = self.kind
        for key in (key for keys in OWN_KEYS.values() for key in keys):
            if getattr(self, key) is not None and key not in OWN_KEYS[kind]:
                raise error_at(key, f"it has no meaning beside {kind!r}")
        if self.rule is not None and self.rule not in RULES[kind]:
            raise error_at("rule", unknown("rule", self.rule, RULES[kind]))
        for key in ("size", "appears"):
            if key in OWN_KEYS[kind] and getattr(self, key) is None:
                raise error_at(key, "this key is required")
        if isinstance(getattr(self, kind), tuple) and len(self.parts) < 2:
            raise error_at(kind, f"list at least two parts, not {list(self.parts)}")
        if twice := [part for part, times in Counter(self.parts).items() if times > 1]:
            fault = "is listed twice. For a second, independent try, define a second decision"
            raise error_at(kind, f"{listing(twice)} {fault}")
        if self.online and self.chosen_rule != self.online.rule:
            fair = self.online.rule
            raise error_at("online", f"its fair rule is {fair!r}, not {self.chosen_rule!r}")
        for key, rules in RULES_OF_KEY.items():
            if getattr(self, key) is not None and self.chosen_rule not in rules:
                needed = " or ".join(map(repr, rules))
                raise error_at(key, f"it needs the rule {needed}, not {self.chosen_rule!r}")
        self._check_shares("weights" if self.caps is None else "caps")
        return self

    def _check_shares(self, key: str) -> None:
        given = getattr(self, key)
        if given == "optimal" and self.rule == "random-tie":
            raise error_at(key, "random-tie fills as many slots with any weights")
        if given is None or given == "optimal":
            return
        for task in given if isinstance(given, Mapping) else ():
            if task not in self.parts:
                raise error_at(key, unknown("task", task, self.parts))
        if len(given) != len(self.parts):
            raise error_at(key, f"give one for each of {listing(self.parts)}")
        numbers = [share for share in self.shares if not isinstance(share, str)]
        if len(numbers) < len(given) and self.rule != "random-tie":
            raise error_at(key, "give numbers: shares that differ by person would be unfair")
        if fault := shares_fault(numbers, self.chosen_rule, self.slots or 1):
            raise error_at(key, fault)

    @property
    def kind(self) -> SystemKind:
        kinds: tuple[SystemKind, ...] = get_args(SystemKind)
        return next(kind for kind in kinds if getattr(self, kind) is not None)

    @property
    def parts(self) -> tuple[str, ...]:
        parts: str | tuple[str, ...] = getattr(self, self.kind)
        return (parts,) if isinstance(parts, str) else parts

    @property
    def chosen_rule(self) -> str:
        if self.kind not in RULES:
            return self.coins or "independent"
        implied = "optimal" if self.quota else self.online.rule if self.online else None
        return self.rule or implied or RULES[self.kind][0]

    @property
    def shares(self) -> list[float | str]:
        """The weights or caps that are given, in the order of the tasks."""
        given = self.weights or self.caps
        if isinstance(given, Mapping):
            return [given[task] for task in self.parts]
        return list(given) if isinstance(given, tuple) else []

    @property
    def reads_answers(self) -> bool:
        """Whether it works on its parts' yes or no, and does not toss its own coins for them."""
        return self.kind != "cohort" and self.chosen_rule not in ("shared", "cap")

    @property
    def is_tuned(self) -> bool:
        """Whether its weights or caps are optimised on the training people."""
        return "optimal" in (self.weights, self.caps)

    def named_columns(self) -> Iterator[tuple[str, str]]:
        """Each column that this system names, with the key that names it."""
        yield from (("weights", share) for share in self.shares if isinstance(share, str))
        quota = self.quota.column if self.quota else None
        named = {"quota.column": quota, "arrival": self.arrival, "appears": self.appears}
        yield from ((key, column) for key, column in named.items() if column is not None)

    def subjects(self, name: str) -> list[str]:
        """The names of the subjects that this system adds."""
        return [f"{name}/{task}" for task in self.compete] if self.compete else [name]


def shares_fault(shares: Sequence[float], rule: str, slots: int) -> str | None:
    """What is wrong with these weights or caps, if anything."""
    most = float("inf") if rule == "random-tie" else 1
    for share in shares:
        if not (isfinite(share) and 0 <= share <= most):
            return f"each must be {'from 0 to 1' if most == 1 else '0 or more'}, not {share:g}"
    if most == 1 and fsum(shares) > slots + 1e-9:
        return f"they may sum to the number of slots, {slots}, but not to {fsum(shares):.10g}"
    return None
