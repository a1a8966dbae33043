"""What tests of every part share."""

import os
import shutil
import subprocess
from pathlib import Path

from ruamel.yaml import YAML

from evenhand.host import parse_study
from evenhand.people.prepare import prepare

ROOT = Path(__file__).parent.parent


def prepared(frame, params):
    """The parsed study and its prepared people."""
    study = parse_study(params)
    return study, prepare(frame, study, study.columns)


def row(measures, subject, measure, group="", attribute=None):
    """The one row of the measures table with these labels."""
    found = measures.query("subject == @subject and measure == @measure and group == @group")
    if attribute is not None:
        found = found[found.attribute == attribute]
    assert len(found) == 1, f"{len(found)} rows of {measure} for {subject}, {group!r}"
    return found.iloc[0]


def run(*command, cwd, code=0, env=None):
    """Run a command, check its exit code, and give all that it printed."""
    done = subprocess.run(
        list(map(str, command)),
        cwd=cwd,
        env=os.environ | (env or {}),
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    )
    assert done.returncode == code, done.stdout
    return done.stdout


def write_params(folder, params):
    yaml = YAML(typ="safe")
    yaml.sort_base_mapping_type_on_output = False
    yaml.dump(params, folder / "params.yaml")


def make_study(folder, frame, params):
    """A committed study of this table, at `data.csv`, with git and DVC set up."""
    (folder / ".dvc").mkdir(parents=True)
    for name in ("dvc.yaml", ".gitignore", ".dvc/config", ".dvc/.gitignore"):
        shutil.copy(ROOT / name, folder / name)
    frame.to_csv(folder / "data.csv", index=False)
    write_params(
        folder, {"decisions": {}} | params | {"data": params["data"] | {"path": "data.csv"}}
    )
    for command in (("init", "-q", "-b", "main"), ("add", "."), ("commit", "-qm", "Start")):
        run("git", *command, cwd=folder)
    return folder
