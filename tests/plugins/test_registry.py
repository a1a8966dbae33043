"""Plugins from a study's own folder, and what happens when they go wrong."""

import pytest

from evenhand import Model, PluginError, Registry, StudyError, audit
from evenhand.cli import main
from evenhand.host import json_schema
from evenhand.pipeline.fingerprint import plugin_fingerprint
from evenhand.testing import sample_study, sample_table
from tests.support import row

FLAT = """
from pydantic import Field
from evenhand import Model, hookimpl

class Flat(Model):
    "The same chance for everyone."
    name = "{name}"
    requires = {requires}
    chance: float = Field(0.25, description="That chance.")

    def fit(self, features, outcome, weight, rng):
        {body}
        return lambda frame: [self.chance] * len(frame)

@hookimpl
def {hook}():
    return [Flat]
"""


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "plugins").mkdir()
    (tmp_path / "params.yaml").touch()
    return tmp_path / "plugins"


def write(folder, file="flat.py", name="flat", body="", hook="evenhand_models", requires=()):
    (folder / file).write_text(FLAT.format(name=name, body=body, hook=hook, requires=requires))


def selection_rate(folder, **model):
    study = {
        "data": sample_study()["data"] | {"features": ["age"]},
        "decisions": {"d": {"model": {"use": "flat"} | model, "randomized": True}},
    }
    return row(audit(sample_table(200), study, folder).measures, "d", "selection_rate").estimate


def test_a_file_in_the_folder_is_a_plugin_with_validated_options(folder, monkeypatch, capsys):
    write(folder)
    assert selection_rate(folder, chance=0.4) == pytest.approx(0.4)
    with pytest.raises(StudyError, match=r"decisions\.d\.model\.chanse: .* Did you mean 'chance'"):
        selection_rate(folder, chanse=0.4)
    assert "flat" in json_schema(Registry(folder))["$defs"]["model"]["properties"]["use"]["enum"]
    monkeypatch.chdir(folder.parent)
    assert selection_rate(None) == pytest.approx(0.25)
    assert main(["plugins", "flat"]) == 0
    assert capsys.readouterr().out.splitlines() == [
        "model",
        "  flat: The same chance for everyone. [plugins/flat.py]",
        "      chance = 0.25  That chance.",
    ]


@pytest.mark.parametrize(
    ("source", "reason"),
    [
        ("def (", "SyntaxError"),
        ("raise SystemExit(1)", "SystemExit"),
        ("import not_a_package", "pip install not_a_package"),
        (FLAT.format(name="x", body="", hook="evenhand_model", requires=()), "'evenhand_models'"),
        (FLAT.format(name="x", body="", hook="evenhand_checks", requires=()), "no subclass"),
    ],
)
def test_a_broken_plugin_is_reported_and_fatal_only_when_chosen(
    folder, monkeypatch, capsys, source, reason
):
    write(folder)
    (folder / "broken.py").write_text(source)
    assert selection_rate(folder) == pytest.approx(0.25)
    with pytest.raises(StudyError, match="unknown model 'x'"):
        selection_rate(folder, use="x")
    monkeypatch.chdir(folder.parent)
    assert main(["plugins"]) == 0
    last = capsys.readouterr().out.splitlines()[-1]
    assert last.startswith("  plugins/broken.py: ")
    assert reason in last


def test_two_plugins_with_one_name_are_an_error_that_names_both(folder):
    write(folder, name="logistic")
    with pytest.raises(
        PluginError, match=r"evenhand \(evenhand_plugins\.models\) and plugins/flat"
    ):
        Registry(folder).find(Model, "logistic")


def test_a_missing_dependency_gives_the_install_command(folder):
    write(folder, requires=("not-a-package",))
    with pytest.raises(StudyError, match="Run: pip install not-a-package"):
        selection_rate(folder)


def test_bad_output_and_crashes_are_refused_under_the_plugins_name(folder):
    write(folder)
    with pytest.raises(PluginError, match=r"the model 'flat' must give .* but gave 7"):
        selection_rate(folder, chance=7)
    write(folder, body="{}['key']")
    with pytest.raises(PluginError, match=r"the model 'flat' failed at flat\.py:12 with KeyError"):
        selection_rate(folder)


@pytest.mark.parametrize("body", ["from ._helper import x", "from . import _helper as h"])
def test_a_fingerprint_covers_what_the_plugin_imports_and_nothing_else(folder, body):
    def fingerprint(**files):
        for name, text in files.items():
            (folder / f"{name}.py").write_text(text)
        return plugin_fingerprint(Registry(folder).find(Model, "flat"))

    write(folder, body=body)
    first = fingerprint(_helper="from ._deep import (\n  x,  # one\n)", _deep="x = 1", _other="")
    assert fingerprint(_other="y = 2") == first
    assert fingerprint(_deep="x = 2") != first
