import os
import sys
from pathlib import Path

os.environ.update(
    DVC_NO_ANALYTICS="1",
    DO_NOT_TRACK="1",
    PREFECT_SERVER_ANALYTICS_ENABLED="false",
    PREFECT_CLOUD_ENABLE_ORCHESTRATION_TELEMETRY="false",
    OPENBLAS_NUM_THREADS="1",
    OMP_NUM_THREADS="1",
    GIT_AUTHOR_NAME="tests",
    GIT_AUTHOR_EMAIL="tests@example.invalid",
    GIT_COMMITTER_NAME="tests",
    GIT_COMMITTER_EMAIL="tests@example.invalid",
    PATH=f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}",
)

import pandas as pd
import pytest


@pytest.fixture(scope="session")
def adult():
    return pd.read_csv(Path(__file__).parent.parent / "data" / "adult.csv.gz")


@pytest.fixture(params=["every pair", "tree"])
def either_search(request, monkeypatch):
    """Run an individual check both ways: small inputs would otherwise never reach the tree."""
    if request.param == "tree":
        monkeypatch.setattr("evenhand.individual.search.FEW_PAIRS", 0)
        monkeypatch.setenv("EVENHAND_THREADS", "1")
