"""Where the core calls a plugin: what goes wrong there is reported under the plugin's name."""

import traceback
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import numpy as np

from evenhand.model.arrays import Floats
from evenhand.model.errors import PluginError, StudyError
from evenhand.model.theta import Theta
from evenhand.plugins.kinds import Plugin

ROUNDING = 1e-9


def label(plugin: Plugin) -> str:
    return f"the {plugin.kind} {plugin.name!r}"


@contextmanager
def calling(plugin: Plugin) -> Iterator[None]:
    try:
        yield
    except PluginError:
        raise
    except StudyError as error:
        raise PluginError(f"{label(plugin)}: {error}") from error
    except ModuleNotFoundError as error:
        package = " ".join(plugin.requires) or str(error.name).partition(".")[0]
        raise PluginError(f"{label(plugin)} failed: {error}. Run: pip install {package}") from error
    except Exception as error:
        frames = traceback.extract_tb(error.__traceback__)
        own = [frame for frame in frames if "site-packages" not in frame.filename] or frames
        raise PluginError(
            f"{label(plugin)} failed at {Path(own[-1].filename).name}:{own[-1].lineno} "
            f"with {type(error).__name__}: {error}"
        ) from error


def checked_chances(plugin: Plugin, output: object, people: int) -> Floats:
    """Accept one number in [0, 1] a person, and nothing else."""
    chances = np.asarray(output)
    if chances.dtype.kind not in "biuf":
        fault = f"values of type {chances.dtype}"
    elif chances.shape != (people,):
        fault = f"an array of shape {chances.shape} for {people} people"
    elif (outside := ~((chances >= -ROUNDING) & (chances <= 1 + ROUNDING))).any():
        fault = f"{chances[outside][0]} for {outside.sum()} of {people} people"
    else:
        return chances.astype(np.float64).clip(0, 1)
    raise PluginError(f"{label(plugin)} must give each person a chance in [0, 1], but gave {fault}")


def checked_scores(
    plugin: Plugin, output: Sequence[object], thetas: Sequence[Theta], people: int
) -> dict[Theta, Floats]:
    """Accept one finite number a person for each mean, and nothing else."""
    scores = [np.asarray(own) for own in output]
    if len(scores) != len(thetas):
        fault = f"{len(scores)} arrays for {len(thetas)} means"
    elif any(own.shape != (people,) for own in scores):
        fault = f"arrays of shapes {[own.shape for own in scores]} for {people} people"
    elif not all(own.dtype.kind in "biuf" and np.isfinite(own).all() for own in scores):
        fault = "values that are not finite numbers"
    else:
        return dict(zip(thetas, scores, strict=True))
    raise PluginError(f"{label(plugin)} must score each person for each mean, but gave {fault}")
