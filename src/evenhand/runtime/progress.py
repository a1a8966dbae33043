"""Show how far long work has come: on a terminal, and never in a log."""

import os
from collections.abc import Iterable, Iterator
from typing import Any, TypeVar

Item = TypeVar("Item")

DELAY = 2.0
"""Work that ends within this many seconds shows nothing."""


def progress_bar(what: str, unit: str, total: float | None = None) -> Any:
    """A tqdm bar on standard error, which is wiped when it is closed."""
    from tqdm import tqdm

    return tqdm(
        desc=what,
        total=total,
        unit=unit,
        unit_scale=total is None or total > 10_000,
        delay=DELAY,
        leave=False,
        disable=bool(os.environ.get("TQDM_DISABLE")) or None,  # None asks whether it is a terminal
    )


def with_progress(items: Iterable[Item], what: str, unit: str) -> Iterator[Item]:
    """The items. Each counts as done when the next is asked for."""
    items = list(items)
    with progress_bar(what, unit, len(items)) as bar:
        for item in items:
            yield item
            bar.update()
