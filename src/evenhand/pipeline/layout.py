"""Where a study keeps its files, relative to its folder. `dvc.yaml` names the same places."""

from pathlib import Path

PARAMS = Path("params.yaml")
RESULTS = Path("results")
WORK = Path(".evenhand")

SPECS = WORK / "specs"
INPUTS = SPECS / "inputs.json"
SOURCES = WORK / "sources.json"
"""The hashes of the files behind the specs' fingerprints."""
PEOPLE = WORK / "people.pkl"
GRAPHS = WORK / "graphs.pkl"
DECISIONS = WORK / "decisions"
POLICIES = WORK / "policies"
SYSTEMS = WORK / "systems.pkl"
MEASURED = WORK / "measured.pkl"
