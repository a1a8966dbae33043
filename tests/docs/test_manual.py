"""The manual's commands and snippets run, and nothing that a user can name is missing from it.

A page's `sh` and `python` blocks run in order in one new folder, and its `yaml` blocks are laid
over the Adult study. A block whose first line is `# file: PATH` is saved there, and not run.
"""

import json
import re
import shlex
import shutil
import sys

import pytest
from ruamel.yaml import YAML

from evenhand import Registry, read_params
from evenhand.cli import COMMANDS
from evenhand.host import json_schema, parse_study
from evenhand.model.catalogue import CATALOGUE
from evenhand.plugins import hooks
from evenhand.plugins.kinds import KINDS
from tests.support import ROOT, run

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
MERGED = ("decisions", "similarities", "systems")
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def blocks(page):
    return re.findall(r"^```(\w+)\n(.*?)^```", page.read_text(), re.MULTILINE | re.DOTALL)


def prose(page):
    return re.sub(r"^```.*?^```", "", page.read_text(), flags=re.MULTILINE | re.DOTALL)


def anchors(page):
    headings = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


def script(page):
    """One shell script, so that `cd` carries on. Python blocks in a row share one process."""
    steps = []
    for language, code in blocks(page):
        if file := re.match(r"# file: (\S+)", code):
            steps.append(["sh", f"mkdir -p $(dirname {file[1]})"])
            steps.append(["sh", f"printf %s {shlex.quote(code)} > {file[1]}"])
        elif language == "python" and steps and steps[-1][0] == "python":
            steps[-1][1] += code
        elif language in ("sh", "python"):
            steps.append([language, code])
    python = f"{shlex.quote(sys.executable)} -c"
    return "\n".join(c if kind == "sh" else f"{python} {shlex.quote(c)}" for kind, c in steps)


@pytest.mark.parametrize("page", [page for page in PAGES if script(page)], ids=lambda p: p.name)
def test_the_commands_and_snippets_run(page, tmp_path):
    shutil.copytree(ROOT / "data", tmp_path / "data")
    command = ("bash", "-euo", "pipefail", "-c", script(page))
    output = run(*command, cwd=tmp_path, env={"PREFECT_HOME": str(tmp_path / "prefect")})
    assert "Traceback" not in output


@each_page
def test_the_settings_are_valid(page):
    params = read_params(ROOT / "params.yaml")
    for language, code in blocks(page):
        if language == "yaml" and not code.startswith("# file:"):
            sections = YAML(typ="safe").load(code)
            merged = {key: params.get(key, {}) | sections[key] for key in MERGED if key in sections}
            assert parse_study(params | sections | merged).subjects


@each_page
def test_the_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", prose(page)):
        target = page.parent / path if path else page
        assert target.exists(), path
        assert not anchor or anchor in anchors(target), f"{path}#{anchor}"


def test_every_key_measure_hook_plugin_and_command_has_an_entry():
    registry = Registry()
    keys = set()
    json.loads(
        json.dumps(json_schema(registry)),
        object_hook=lambda part: keys.update(part.get("properties", ())) or part,
    )
    names = {
        *keys,
        *(name.removesuffix(":") for name in CATALOGUE),
        *(name for name in vars(hooks) if name.startswith("evenhand_")),
        *(offer.plugin.name for kind in KINDS for offer in registry.offers(kind)),
        *(command.name for command in (*COMMANDS, *registry.commands())),
    }
    text = "".join(map(prose, PAGES))
    quoted = set(re.findall(r"[\w-]+", " ".join(re.findall(r"`([^`\n]+)`", text))))
    assert {name for name in names if not quoted.issuperset(name.split(":"))} == set()


def test_the_readme_lists_every_page():
    readme = PAGES[0].read_text()
    assert [page.name for page in PAGES[1:] if f"(docs/{page.name})" not in readme] == []
