"""Silence the warnings of aif360 and fairlearn about deprecations and missing extras."""

import logging
import warnings
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def quietly() -> Iterator[None]:
    # With no handler on the root logger, aif360's call of `logging.warning` would install one.
    root, handler = logging.getLogger(), logging.NullHandler()
    root.addHandler(handler)
    root.addFilter(_is_not_aif360)
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    finally:
        root.removeFilter(_is_not_aif360)
        root.removeHandler(handler)


def _is_not_aif360(record: logging.LogRecord) -> bool:
    return "aif360" not in record.pathname
