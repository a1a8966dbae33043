"""Every public name has its parameters, an example that runs, and its place in the reference."""

import ast
import doctest
import inspect
import sys
from collections import Counter

import pytest

from docs import write_api
from tests.support import ROOT

PUBLIC = write_api.public_objects()


@pytest.fixture(scope="module")
def names():
    examples = doctest.script_from_examples(write_api.INTRODUCTION.replace("\n```", "\n\n"))
    exec(examples, found := {})
    return found


@pytest.mark.parametrize("name", PUBLIC)
def test_the_example_runs(name, names):
    scope = vars(sys.modules[PUBLIC[name].__module__]) | names
    test = doctest.DocTestParser().get_doctest(PUBLIC[name].__doc__, scope, name, None, 0)
    assert test.examples
    assert not doctest.DocTestRunner(optionflags=doctest.ELLIPSIS).run(test).failed


@pytest.mark.parametrize("name", [name for name in PUBLIC if inspect.isfunction(PUBLIC[name])])
def test_every_parameter_is_described(name):
    described = " ".join(
        line.partition(" : ")[0] for line in PUBLIC[name].__doc__.splitlines() if " : " in line
    )
    assert [p for p in inspect.signature(PUBLIC[name]).parameters if p not in described] == []


def test_the_reference_page_is_current():
    assert write_api.PAGE.read_text() == write_api.page(), "run: python docs/write_api.py"


def test_no_class_name_is_defined_twice():
    files = [file for root in ("src", "plugins", "flows") for file in (ROOT / root).rglob("*.py")]
    nodes = (node for file in files for node in ast.parse(file.read_bytes()).body)
    times = Counter(node.name for node in nodes if isinstance(node, ast.ClassDef))
    assert [name for name, count in times.items() if count > 1] == []
