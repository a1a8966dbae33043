"""The group measures. Each is one function here, named as its entry in the catalogue."""

from evenhand.groups.formulas import counts, errors, pay, pooled, rates, scores  # noqa: F401
from evenhand.groups.formulas.base import FORMULAS as FORMULAS
