"""The internals of DVC and Prefect are used in one module each, at the versions that are tested."""

import ast
import tomllib
from importlib.metadata import version

import pytest

from tests.support import ROOT

DOCUMENTED = {
    "prefect",
    "prefect.artifacts",
    "prefect.cache_policies",
    "prefect.client.orchestration",
    "prefect.client.schemas.actions",
    "prefect.client.schemas.filters",
    "prefect.client.schemas.objects",
    "prefect.client.schemas.schedules",
    "prefect.events",
    "prefect.exceptions",
    "prefect.futures",
    "prefect.logging",
    "prefect.runner",
    "prefect.runtime",
    "prefect.settings",
    "prefect.states",
    "prefect.task_runners",
    "prefect.utilities.annotations",
}
"""The modules that Prefect's guides tell users to import from."""


@pytest.mark.parametrize("library", ["dvc", "dvc-data", "dvc-objects", "prefect"])
def test_the_range_admits_only_the_series_that_these_tests_run_on(library):
    major, minor = map(int, version(library).split(".")[:2])
    required = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["dependencies"]
    assert f"{library}>={major}.{minor},<{major}.{minor + 1}" in required


def test_one_module_imports_the_rest_of_prefect():
    """import-linter sees another package as a whole, so it cannot hold this."""

    def modules(file):
        for node in ast.walk(ast.parse(file.read_text())):
            if isinstance(node, ast.Import):
                yield from (alias.name for alias in node.names)
            elif isinstance(node, ast.ImportFrom):
                yield node.module or ""

    users = {
        file.name
        for file in (ROOT / "flows").rglob("*.py")
        if any(name.startswith("prefect.") for name in set(modules(file)) - DOCUMENTED)
    }
    assert users == {"prefect_internals.py"}
