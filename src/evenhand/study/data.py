"""The `data` section: the table, and what its columns mean."""

import io
from collections.abc import Iterator, Mapping
from datetime import date
from itertools import combinations, pairwise
from typing import Annotated, Any, Literal, Self

from pydantic import (
    BeforeValidator,
    ConfigDict,
    Field,
    TypeAdapter,
    field_validator,
    model_validator,
)

from evenhand.model import limits
from evenhand.model.settings import Settings, error_at
from evenhand.study.values import (
    Condition,
    DateOrder,
    Label,
    Labels,
    Period,
    Quantity,
    Range,
    as_list,
)

SOLE_ROLES = ("outcome.column", "protected", "count", "weight", "by", "id")
"""A column has at most one of these."""
CELL_KEYS = ("labels", "missing", "fill")
"""These say how a column is written, and give it no role."""


class Outcome(Settings):
    column: str = Field(description="The column. With no other key it is an amount, such as pay.")
    favorable: Labels | None = Field(
        None, min_length=1, description="The favourable value, or a list of them."
    )
    at_least: float | None = Field(None, description="Favourable at or above this number.")
    better: Literal["higher", "lower"] | None = Field(
        None, description="For an amount, which way favours a person. By default, neither."
    )
    log: bool = Field(False, description="For an amount: compare logs, for gaps in percent.")

    @model_validator(mode="after")
    def _one_rule(self) -> Self:
        if self.favorable is not None and self.at_least is not None:
            raise ValueError("give favorable or at_least, not both")
        for key in ("better", "log"):
            if getattr(self, key) and self.scale == "chance":
                raise error_at(key, "it is for an amount, with no favourable value")
        return self

    @property
    def scale(self) -> Literal["chance", "amount"]:
        return "amount" if self.favorable is None and self.at_least is None else "chance"

    @property
    def direction(self) -> Literal["higher", "lower"] | None:
        """Which way favours a person, if that is known."""
        return "higher" if self.scale == "chance" else self.better


Cuts = Annotated[
    tuple[Quantity, ...],
    BeforeValidator(as_list, json_schema_input_type=float | date | list[float | date]),
]


Columns = Annotated[
    tuple[str, ...], BeforeValidator(as_list, json_schema_input_type=str | list[str])
]


class SegmentColumn(Settings):
    column: str = Field(description="The column.")
    every: Period | None = Field(None, description="For dates, the length of a segment.")


def _segment_columns(given: Any) -> Any:
    return [{"column": one} if isinstance(one, str | int) else one for one in as_list(given)]


SegmentColumns = Annotated[
    tuple[SegmentColumn, ...],
    BeforeValidator(
        _segment_columns, json_schema_input_type=str | SegmentColumn | list[str | SegmentColumn]
    ),
]


class Protected(Settings):
    reference: Label | None = Field(None, description="The group to compare with; the largest.")
    cuts: Cuts = Field((), description="Where to cut a number or date. A cut starts a group.")
    labels: dict[Label, Label] = Field({}, description="New names for values. Two may share one.")
    keep: Labels = Field((), description="Labels such as Unknown that are to stay groups.")
    probabilities: dict[Label, str] = Field(
        {}, description="If nobody's group is known: for each group, the column of its probability."
    )

    @model_validator(mode="after")
    def _probabilities_stand_alone(self) -> Self:
        if len(self.probabilities) == 1:
            raise error_at("probabilities", "give a column for each of two groups or more")
        for key in ("cuts", "labels", "keep") if self.probabilities else ():
            if getattr(self, key):
                raise error_at(key, "it has no meaning beside 'probabilities'")
        return self

    @model_validator(mode="before")
    @classmethod
    def _may_be_empty(cls, given: Any) -> Any:
        return {} if given is None else given

    @field_validator("cuts")
    @classmethod
    def _rising(cls, cuts: tuple[Any, ...]) -> tuple[Any, ...]:
        if len(set(map(type, cuts))) > 1:
            raise ValueError("the cuts should be all numbers or all dates")
        if any(low >= high for low, high in pairwise(cuts)):
            raise ValueError(
                f"each cut must be above the one before it, unlike {', '.join(map(str, cuts))}"
            )
        return cuts

    @property
    def cuts_dates(self) -> bool:
        return any(isinstance(cut, date) for cut in self.cuts)


def _by_name(given: Any) -> Any:
    is_list = isinstance(given, list | tuple) and all(isinstance(name, str) for name in given)
    return dict.fromkeys(given) if is_list else given


ProtectedColumns = Annotated[
    dict[str, Protected],
    BeforeValidator(_by_name, json_schema_input_type=dict[str, Protected] | list[str]),
]


class OwnSplit(Range):
    """The rows that are held out: those with some values in a column, or in a range of it."""

    column: str = Field(description="The column that holds the table's own split.")
    test: Labels = Field((), description="Its values for the rows that are held out.")

    @model_validator(mode="after")
    def _ends_fit(self) -> Self:
        if bool(self.test) == (self.start is not None or self.to is not None):
            raise ValueError("give either `test`, or a range with `from` or `to`")
        if not self.test:
            Range.model_validate({"from": self.start, "to": self.to})
        return self


_SHARE: TypeAdapter[float] = TypeAdapter(Annotated[float, Field(ge=0, lt=1)])


def _share_or_split(given: Any) -> float | OwnSplit:
    """Validate as one or the other, so that an error is about the form that was meant."""
    is_split = isinstance(given, Mapping | OwnSplit)
    return OwnSplit.model_validate(given) if is_split else _SHARE.validate_python(given)


class Data(Settings):
    model_config = ConfigDict(serialize_by_alias=True)

    path: str | None = Field(None, description="The table, relative to the study's folder.")
    id: str | None = Field(None, description="The column that says which person a row is about.")
    outcome: Outcome | None = Field(None, description="What really happened to each person.")
    protected: ProtectedColumns = Field(
        min_length=1, description="The columns whose groups are compared."
    )
    intersections: bool = Field(True, description="Also measure the protected columns together.")
    comparator: Literal["sizeable", "highest"] = Field(
        "sizeable", description="Whether a very small group may set the impact ratios: `highest`."
    )
    min_group: int = Field(5, ge=1, description="A smaller group's figures are withheld.")
    segments: SegmentColumns = Field(
        (), alias="by", description="The columns whose values divide the table into segments."
    )
    controls: Columns = Field((), description="Accepted reasons for a gap, to be held equal.")
    features: tuple[str, ...] | None = Field(None, description="The columns that models see.")
    categorical: tuple[str, ...] = Field((), description="Columns whose numbers are codes.")
    count: str | None = Field(None, description="A column of how many people a row stands for.")
    weight: str | None = Field(None, description="A column of survey weights.")
    holdout: Annotated[float | OwnSplit, BeforeValidator(_share_or_split)] = Field(
        0.3, description="The share of people kept from training, or the table's own split."
    )
    where: dict[str, Condition] = Field({}, description="Keep only the rows with these values.")
    labels: dict[str, dict[Label, Label]] = Field({}, description="By column, values' new names.")
    missing: dict[str, Labels] = Field({}, description="By column, values that mean blank.")
    fill: dict[str, Label] = Field({}, description="By column, the value that a blank stands for.")
    decimal: Literal[".", ","] | None = Field(
        None, description="The decimal mark, where the numbers leave it open."
    )
    date_order: DateOrder | None = Field(
        None, description="The order of day, month and year, where the dates leave it open."
    )
    header: bool | tuple[str, ...] = Field(
        True, description="For a file with no header: its columns' names, or false for 1, 2, 3..."
    )
    encoding: str = Field("utf-8", description="The encoding of a text file, such as cp1252.")
    sheet: str | None = Field(None, description="The sheet of a workbook.")

    @field_validator("encoding")
    @classmethod
    def _known_encoding(cls, encoding: str) -> str:
        try:
            io.TextIOWrapper(io.BytesIO(), encoding)
        except LookupError:
            raise ValueError(f"unknown encoding {encoding!r}. Try cp1252 or utf-16") from None
        return encoding

    @model_validator(mode="after")
    def _roles_fit_together(self) -> Self:
        if len(self.protected) > limits.ATTRIBUTES.most:
            raise error_at("protected", f"the limit is {limits.ATTRIBUTES.most} columns")
        roles = [pair for pair in self.named_columns() if pair[0] in SOLE_ROLES]
        for (key, column), (other_key, other) in combinations(roles, 2):
            if column == other:
                raise error_at(other_key, f"{column!r} is already data.{key}")
        for key, column in roles:
            if key != "by" and column in self.controls:
                raise error_at("controls", f"{column!r} is already data.{key}")
        if len(set(self.controls)) < len(self.controls):
            raise error_at("controls", "a column is listed more than once")
        if self.id and self.count:
            raise error_at("id", "a row with a count stands for many people, so it has no id")
        for kind, columns in (("numbers", self.number_columns), ("dates", self.date_columns)):
            for column in set(self.categorical).intersection(columns):
                raise error_at("categorical", f"{column!r} must hold {kind} for {columns[column]}")
        for column in self.labels.keys() & {c for c, rule in self.protected.items() if rule.labels}:
            raise error_at("labels", f"{column!r} has labels in data.protected too. Keep one set")
        return self

    @property
    def by(self) -> tuple[str, ...]:
        """The names of the columns that make the segments."""
        return tuple(segment.column for segment in self.segments)

    @property
    def segment_nouns(self) -> list[str]:
        """What one segment is, for a sentence: a department, or a month."""
        return [segment.every or segment.column for segment in self.segments]

    @property
    def probable(self) -> list[str]:
        """The protected attributes that are known only as probabilities. They name no column."""
        return [name for name, rule in self.protected.items() if rule.probabilities]

    @property
    def protected_columns(self) -> list[str]:
        """The columns that give people's groups, or their probabilities."""
        return [
            c for name, own in self.protected.items() for c in own.probabilities.values() or [name]
        ]

    def labels_of(self, column: str) -> dict[str, str]:
        """The new names of a column's values."""
        rule = self.protected.get(column)
        return (rule.labels if rule else {}) or self.labels.get(column, {})

    @property
    def date_columns(self) -> dict[str, str]:
        """The columns that must hold dates, each with the key that needs them."""
        cut = [column for column, rule in self.protected.items() if rule.cuts_dates]
        keys = {column: f"data.protected.{column}.cuts" for column in cut}
        return keys | {segment.column: "data.by" for segment in self.segments if segment.every}

    @property
    def number_columns(self) -> dict[str, str]:
        """The columns that must hold numbers, each with the key that needs them."""
        cut = [c for c, rule in self.protected.items() if rule.cuts and not rule.cuts_dates]
        keys = {column: f"data.protected.{column}.cuts" for column in cut}
        for name, rule in self.protected.items():
            keys |= dict.fromkeys(
                rule.probabilities.values(), f"data.protected.{name}.probabilities"
            )
        if self.outcome and not self.outcome.favorable:
            keys[self.outcome.column] = "data.outcome"
        sizes = {self.count: "data.count", self.weight: "data.weight"}
        return keys | {column: key for column, key in sizes.items() if column}

    @property
    def label_columns(self) -> set[str]:
        """The columns that hold labels, even if these look like numbers."""
        outcome = [self.outcome.column] if self.outcome else []
        return {*self.protected, *self.by, *self.categorical, *outcome} - {
            *self.number_columns,
            *self.date_columns,
        }

    def named_columns(self) -> Iterator[tuple[str, str]]:
        """Each column that this section names, with the key that names it."""
        if self.outcome:
            yield "outcome.column", self.outcome.column
        if isinstance(self.holdout, OwnSplit):
            yield "holdout.column", self.holdout.column
        yield from (("protected", column) for column in self.protected_columns)
        for key in ("by", "controls", "features", "categorical", "where", *CELL_KEYS):
            yield from ((key, column) for column in getattr(self, key) or ())
        yield from ((key, c) for key in ("id", "count", "weight") if (c := getattr(self, key)))
