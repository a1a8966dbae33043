"""An install and a home that cannot be written to."""

import sys

from tests.support import ROOT, run

LOOPS = """
from evenhand.kit import compiled

@compiled
def twice(x):
    return 2 * x

print(twice(21), twice.stats.cache_path)
"""


def test_a_loop_is_compiled_where_there_is_no_place_for_its_cache(tmp_path):
    """A file stands where each folder would go, which stops even the superuser."""
    (tmp_path / "loops.py").write_text(LOOPS)
    (blocked := tmp_path / "__pycache__").touch()
    env = {"HOME": str(blocked), "XDG_CACHE_HOME": str(blocked), "NUMBA_CACHE_DIR": ""}
    assert run(sys.executable, "loops.py", cwd=tmp_path, env=env) == "42 None\n"


def test_the_readme_names_the_system_libraries_and_the_tested_platform():
    readme = " ".join((ROOT / "README.md").read_text().split())
    assert "libgomp" in readme and "libomp" in readme and "tested on Linux" in readme
