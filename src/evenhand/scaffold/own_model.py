"""What `init` needs to know of a model that the user has already trained."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from evenhand.model.errors import StudyError
from evenhand.plugins.kinds import Model
from evenhand.plugins.pretrained import Pretrained
from evenhand.plugins.registry import Registry

NAME = "model"


def with_model(
    params: Mapping[str, Any], file: Path, unseen: bool, favorable: str | None
) -> dict[str, Any]:
    """The study with a decision for this model, which itself says what its features are."""
    model = Registry().find(Model, "fitted").model_validate({"path": file})
    assert isinstance(model, Pretrained)
    if not (features := list(model.inputs)):
        raise StudyError(f"{file} does not name its columns. Fit it on a DataFrame", "--model")
    chosen = {"use": "fitted", "path": file} | ({"unseen": True} if unseen else {})
    chosen |= {} if favorable is None else {"favorable": favorable}
    decisions = {**params["decisions"], NAME: {"model": chosen, "features": features}}
    return {**params, "decisions": decisions}
