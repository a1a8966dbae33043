"""`evenhand audit` in CI: its gate, and the files that it may replace."""

import pytest

from evenhand.cli import main

TABLE = "sex,hired\n" + "F,y\n" * 300 + "F,n\n" * 700 + "M,y\n" * 500 + "M,n\n" * 500
AUDIT = ["audit", "hires.csv", "--decision", "hired=y", "--protected", "sex=M"]


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "hires.csv").write_text(TABLE)


@pytest.mark.parametrize(
    ("words", "code"),
    [
        ("impact_ratio=0.8", 3),
        ("impact_ratio=0.5 --gate parity_difference=-0.3..0.3", 0),
        ("disparate_impact=..0.62", 3),
        ("disparate_impact=..0.62 --allow-inconclusive", 0),
        ("impact_ratio", 2),
        ("impact=0.8", 2),
        ("impact_ratio=high", 2),
    ],
)
def test_a_gate_sets_the_exit_code(words, code, capsys):
    assert main([*AUDIT, "--gate", *words.split()]) == code
    assert ("--gate: " in capsys.readouterr().err) == (code == 2)


def test_a_file_of_the_user_s_is_kept_and_the_input_always(tmp_path):
    (tmp_path / "summary.txt").write_text("mine")
    assert main([*AUDIT, "--out", "."]) == 2
    assert (tmp_path / "summary.txt").read_text() == "mine"
    assert main([*AUDIT, "--out", ".", "--overwrite"]) == 0
    (tmp_path / "measures.csv").write_text(TABLE)
    assert main(["audit", "measures.csv", *AUDIT[2:], "--out", ".", "--overwrite"]) == 2
    assert (tmp_path / "measures.csv").read_text() == TABLE
