"""The ready studies: each file of `examples/` is a whole `params.yaml`."""

import logging
from pathlib import Path

from evenhand.model.errors import StudyError, unknown
from evenhand.scaffold.folder import Draft

HERE = Path(__file__).parent
ACS_INCOME = "acs-income"
OPENML_ID = 43141
HIGH_INCOME = 50_000


def example_names() -> list[str]:
    return sorted(file.stem for file in (HERE / "examples").glob("*.yaml"))


def example(name: str, table: Path | None = None) -> Draft:
    """`table` is the user's copy of a table that the project does not ship."""
    from evenhand.study.loading import read_params

    if name not in example_names():
        raise StudyError(unknown("example", name, example_names()), "--example")
    file = HERE / "examples" / f"{name}.yaml"
    params, path = file.read_text(encoding="utf-8"), read_params(file)["data"]["path"]
    if name == ACS_INCOME:
        return Draft(params, path, lambda: _acs_income(file, table))
    if table:
        raise StudyError(
            f"{name!r} brings its own table. Leave out --example to use yours", "--data"
        )
    return Draft(params, path, HERE / path)


def _acs_income(params: Path, path: Path | None) -> bytes:
    """The table as Parquet. `PINCP` is in dollars on OpenML and 0 or 1 elsewhere; here, 0 or 1.

    The state's code, which is `ST` on OpenML, is `STATE`.
    """
    from evenhand.people.values import is_favorable
    from evenhand.study.data import Data
    from evenhand.study.loading import read_params
    from evenhand.tables.columns import check_columns
    from evenhand.tables.parsing import ColumnParser
    from evenhand.tables.reading import read_table, with_source

    data = Data.model_validate(read_params(params)["data"])
    if path:
        table = read_table(path, data)
    else:
        from sklearn.datasets import fetch_openml

        logging.getLogger("evenhand").warning("Downloading ACSIncome from OpenML...")
        try:
            table = fetch_openml(data_id=OPENML_ID, as_frame=True).frame
        except (OSError, ValueError) as error:
            raise StudyError(
                f"ACSIncome could not be downloaded ({error}). Give your copy with --data FILE"
            ) from None
    table, source = with_source(table, data)
    positions = check_columns(table.columns, (("--data", c) for _, c in data.named_columns()))
    income = ColumnParser(data, source.separator).typed(table.iloc[:, positions["PINCP"]], "either")
    if income.dtype == float and income.max() > 1:
        high = (income > HIGH_INCOME).astype(float).where(income.notna()).to_numpy()
    else:
        high = is_favorable(income, ["true"], "--data")
    table = table.assign(**{str(income.name): high})
    table = table if "STATE" in table else table.rename(columns={"ST": "STATE"})
    table.attrs = {}
    return table.to_parquet(index=False, compression="zstd")
