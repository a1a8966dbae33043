"""Keep a remark that someone typed into a column of groups from being published as a label."""

import re
from collections import Counter
from collections.abc import Collection, Iterator

import numpy as np
import pandas as pd

from evenhand.model.arrays import Floats, Ints
from evenhand.model.encoding import distinct_rows
from evenhand.model.errors import listing, setting
from evenhand.study.data import Data
from evenhand.tables.sentences import reads_as_sentence
from evenhand.tables.spelling import label_key, renamed

WORD = re.compile(r"[^\W\d_]+")
OF_LABELS = frozenset(
    """a aboriginal african alaska alaskan american and any arab asian background binary black
    caribbean conforming describe disability disabled east eastern ethnic european female first
    fluid gender group groups hawaiian hispanic identity indian indigenous islander latin latina
    latino male man middle mixed more multiple nation nations native no non north not of one or
    origin other pacific prefer protected race races self some south spirit strait than the to
    torres trans transgender two veteran west white with without woman years""".split()  # noqa: SIM905
)
ASIDE = re.compile(r"(.+?)(?:\s*[(,;:]|\s[-–—/])\s*(.+)")


def without_remarks(
    frame: pd.DataFrame, ids: Ints | None, data: Data, count: Floats | None
) -> tuple[pd.DataFrame, list[str]]:
    """The frame, with `unnamed 1` and so on for the remarks among its groups and segments.

    Only a label of under `min_group` people that the study does not name can be one. Its people
    stay a group, so no figure changes.
    """
    frame, notes = frame.copy(deep=False), []
    for name in filter(frame.__contains__, dict.fromkeys([*data.protected, *data.by])):
        if (column := frame[name]).dtype == float:
            continue
        labels, codes = column.cat.categories, column.cat.codes.to_numpy(np.intp)
        each = codes if ids is None else codes[distinct_rows((codes, ids), len(codes))[0]]
        sizes = dict(zip(labels, np.bincount(each + 1, count, len(labels) + 1)[1:], strict=True))
        if remarks := list(_remarks(sizes, name, data)):
            free = (f"unnamed {n}" for n in range(1, len(labels) + 2))
            names = dict(zip(remarks, (own for own in free if own not in sizes), strict=False))
            frame[name] = column.cat.rename_categories(names)
            key = f"data.protected.{name}.keep" if name in data.protected else "data.labels"
            notes.append(
                f"In {name!r}, rare labels that read as remarks are shown as "
                f"{listing(names.values())}. To show one, name it in {setting(key)}."
            )
    return frame, notes


def _remarks(sizes: dict[str, int], column: str, data: Data) -> Iterator[str]:
    rule, names = data.protected.get(column), data.labels_of(column)
    named = (*rule.keep, rule.reference or "") if rule else ()
    kept = {label_key(label) for label in (*names.values(), *(renamed(n, names) for n in named))}
    common = {label_key(label) for label, size in sizes.items() if size >= data.min_group}
    if len(common) == len(sizes):
        return
    uses = Counter[str]()
    for label, size in sizes.items():
        uses.update(dict.fromkeys(WORD.findall(label.lower()), size))
    familiar = OF_LABELS | {word for word, people in uses.items() if people >= data.min_group}
    for label, size in sizes.items():
        is_rare = 0 < size < data.min_group and label_key(label) not in kept
        if is_rare and (
            reads_as_sentence(label) or _is_strange(label, common, familiar, bool(rule))
        ):
            yield label


def _is_strange(
    label: str, common: Collection[str], familiar: Collection[str], is_protected: bool
) -> bool:
    """A common label with an aside, as in `F (pregnant)`; or, as a group, two unfamiliar words.

    A word with a capital may be a name, such as Samoan, and so is never unfamiliar.
    """

    def unfamiliar(text: str) -> int:
        return sum(word.islower() and word not in familiar for word in WORD.findall(text))

    aside = ASIDE.fullmatch(label)
    if aside and label_key(aside[1]) in common and unfamiliar(aside[2]):
        return True
    return is_protected and " " in label and unfamiliar(label[0].lower() + label[1:]) > 1
