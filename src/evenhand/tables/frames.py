"""Tables that come from Python."""

import pandas as pd

from evenhand.model.errors import StudyError


def as_pandas(table: object) -> pd.DataFrame:
    """A pandas frame as it is; and any table that Arrow can stream, such as polars', as one."""
    if isinstance(table, pd.DataFrame):
        return table
    try:
        return pd.DataFrame.from_arrow(table)  # type: ignore[attr-defined, no-any-return]
    except TypeError:
        raise StudyError(
            "the table should be a pandas DataFrame, or a polars or Arrow table, "
            f"not {type(table).__name__}"
        ) from None
