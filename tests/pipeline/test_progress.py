"""Long work shows a bar on a terminal, and writes nothing to a log."""

import io
import sys

import pytest

from evenhand.runtime import progress


@pytest.mark.parametrize("is_terminal", [True, False])
def test_only_a_terminal_gets_a_bar(monkeypatch, is_terminal):
    class Errors(io.StringIO):
        def isatty(self):
            return is_terminal

    monkeypatch.setattr(sys, "stderr", errors := Errors())
    monkeypatch.setattr(progress, "DELAY", 0)
    monkeypatch.delenv("TQDM_DISABLE", raising=False)
    assert list(progress.with_progress("abc", "Spelling", "letter")) == ["a", "b", "c"]
    assert "Spelling" in errors.getvalue() if is_terminal else not errors.getvalue()
