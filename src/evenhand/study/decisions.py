"""The `decisions` section: a model, or something that the table records."""

from typing import Literal, Self

from pydantic import Field, model_validator

from evenhand.model.settings import Settings, error_at
from evenhand.plugins.pretrained import Pretrained
from evenhand.study.choice import ChosenMitigation, ChosenModel
from evenhand.study.values import Labels

OWN_KEYS = {
    "model": ("features", "better", "threshold", "top", "randomized", "mitigation"),
    "column": ("favorable", "reads"),
    "score": ("better", "threshold", "top", "reads", "mitigation"),
    "probability": ("reads", "mitigation"),
    "amount": ("better", "reads"),
}


class Decision(Settings):
    model: ChosenModel | None = Field(None, description="A model to train, or a fitted one.")
    column: str | None = Field(None, description="A column of recorded decisions.")
    score: str | None = Field(None, description="A column of recorded scores.")
    probability: str | None = Field(None, description="A column of recorded chances.")
    amount: str | None = Field(None, description="A column of recorded amounts, such as prices.")
    favorable: Labels | None = Field(None, description="The favourable value of `column`.")
    better: Literal["higher", "lower"] | None = Field(
        None, description="Which way a score or an amount favours a person; for a score, higher."
    )
    threshold: float | None = Field(
        None,
        description="Favourable at it, or on its better side. By default 0.5 for a model; for a "
        "recorded score, better than the median.",
    )
    top: float | None = Field(
        None, gt=0, description="Select the best-scored of a batch: a count, or a share under 1."
    )
    randomized: bool = Field(False, description="The model's score is the chance.")
    features: tuple[str, ...] | None = Field(None, description="In place of `data.features`.")
    reads: tuple[str, ...] | None = Field(
        None, min_length=1, description="All the columns from which a record was made."
    )
    mitigation: ChosenMitigation | None = None
    attribute: str | None = Field(
        None, description="The attribute that the mitigation evens out, if there are several."
    )
    job: str | None = Field(None, description="Decisions with one job are compared as rivals.")
    similarity: str | None = Field(None, description="Check individual fairness under it.")

    @model_validator(mode="after")
    def _keys_fit_together(self) -> Self:
        sources = [key for key in OWN_KEYS if getattr(self, key) is not None]
        if len(sources) != 1:
            raise ValueError(f"give exactly one of {', '.join(OWN_KEYS)}")
        for key in (key for keys in OWN_KEYS.values() for key in keys):
            value = getattr(self, key)
            if value is not None and value is not False and key not in OWN_KEYS[sources[0]]:
                raise error_at(key, f"it has no meaning beside {sources[0]!r}")
        if self.column is not None and not self.favorable:
            raise error_at("favorable", f"say which value of {self.column!r} is favourable")
        if self.top is not None:
            if self.threshold is not None or self.randomized:
                raise error_at("top", "give only one of top, threshold and randomized")
            if self.top > 1 and self.top % 1:
                raise error_at("top", f"give a whole count, or a share under 1, not {self.top:g}")
        if self.better and self.model and not self.pretrained:
            raise error_at("better", "it has no meaning beside a model that is trained here")
        if self.amount and self.similarity:
            raise error_at("similarity", "it compares chances, and an amount is none")
        if self.model and self.threshold is not None:
            if self.randomized:
                raise error_at("threshold", "a randomized decision has no threshold")
            if not (self.pretrained or 0 <= self.threshold <= 1):
                raise error_at("threshold", f"a model scores from 0 to 1, not {self.threshold}")
        if self.mitigation and self.mitigation.trains and not self.model:
            raise error_at(
                "mitigation", f"{self.mitigation.name!r} trains a model, so it needs `model`"
            )
        frozen = self.pretrained and not self.pretrained.clone
        if self.mitigation and self.mitigation.trains and frozen:
            raise error_at(
                "mitigation",
                f"{self.mitigation.name!r} trains a model, so it could not change a fitted one. "
                "Set `clone: true` on the model, or choose a mitigation that adjusts its scores",
            )
        if self.attribute and not self.mitigation:
            raise error_at("attribute", "it has no meaning without a mitigation")
        return self

    @property
    def recorded(self) -> tuple[str, str] | None:
        """The key and the column of a decision that the table records."""
        keys = ("column", "score", "probability", "amount")
        return next(((key, getattr(self, key)) for key in keys if getattr(self, key)), None)

    @property
    def pretrained(self) -> Pretrained | None:
        return self.model if isinstance(self.model, Pretrained) else None

    @property
    def is_learned(self) -> bool:
        """Whether it has learned from some of the table, and so is measured on the rest."""
        unseen = self.pretrained and self.pretrained.unseen
        return self.mitigation is not None or (self.model is not None and not unseen)
