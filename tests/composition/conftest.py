import pytest

from evenhand.individual import space


@pytest.fixture(params=["every pair", "tree"])
def either_search(request, monkeypatch):
    """Run a test both ways: small inputs would otherwise never reach the tree."""
    if request.param == "tree":
        monkeypatch.setattr(space, "FEW_PAIRS", 0)
        monkeypatch.setenv("EVENHAND_THREADS", "1")
