"""Write api.md from the docstrings of the public names: `python docs/write_api.py`."""

import inspect
import re
from pathlib import Path

import evenhand
import evenhand.testing

PAGE = Path(__file__).with_name("api.md")
INTRODUCTION = """# API reference

Every public name of `evenhand` and `evenhand.testing`. `python docs/write_api.py` writes this page
from the docstrings. The examples run as tests, after these lines:

```pycon
>>> import numpy as np
>>> from evenhand import *
>>> from evenhand.testing import *
>>> results = audit(sample_table(), sample_study())
```

`evenhand.kit` and `evenhand.host` hold helpers for the built-in plugins and the flows. They may
change in any release.

| Type or constant | Meaning |
|---|---|
| `Floats` | A numpy array of float64 |
| `Predictor` | A function from a frame of features to each row's probability |
| `Scorer` | A function from `People` to scores in [0, 1], where higher is more likely favourable |
| `Policy` | A function from `People`, without their outcome, to chances of the favourable result |
| `UNKNOWN` | The code, −1, of a person whose group is not known |
| `hookimpl` | The decorator that marks a function as a [plugin hook](plugins.md) |
"""


def public_objects() -> dict[str, object]:
    """The classes and functions, by name. The rest are in the introduction's table."""
    return {
        name: getattr(module, name)
        for module in (evenhand, evenhand.testing)
        for name in sorted(module.__all__, key=str.lower)
        if f"| `{name}` |" not in INTRODUCTION
    }


def entry(name: str, value: object) -> str:
    text, example = (inspect.getdoc(value) or "").split("\n\nExamples\n--------\n")
    text = re.sub(r"^(\w+)\n-+$", r"\1:\n", text, flags=re.MULTILINE)
    text = re.sub(r"^([\w, *]+) : ", r"- `\1`: ", text, flags=re.MULTILINE)
    return f"## `{name}`\n\n{text}\n\n```pycon\n{example}\n```\n"


def page() -> str:
    return "\n".join([INTRODUCTION, *(entry(*item) for item in public_objects().items())])


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
