"""A plugin's option that names a file for it to read."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pydantic_core import core_schema


@dataclass(frozen=True)
class InputFile:
    """The type of an option that names a file or a folder. A change to it reruns the plugin.

    Recorded runs, isolated runs and sweeps take the file with them. Open it like any path.

    Parameters
    ----------
    name : The path as `params.yaml` gives it.
    folder : The study's folder, where a relative path starts.

    Examples
    --------
    >>> from evenhand import Plugin
    >>> class Lookup(Plugin):
    ...     name = "lookup"
    ...     table: InputFile
    >>> Lookup(table="rates.csv").table.path.suffix
    '.csv'
    """

    name: str
    folder: Path = Path()

    @property
    def path(self) -> Path:
        return self.folder / self.name

    def __fspath__(self) -> str:
        return str(self.path)

    def __str__(self) -> str:
        return self.name

    @classmethod
    def __get_pydantic_core_schema__(cls, *_: Any) -> core_schema.CoreSchema:
        def build(given: object, info: core_schema.ValidationInfo) -> InputFile:
            if isinstance(given, cls):
                return given
            if not isinstance(given, str | Path) or not given:
                raise ValueError(f"it should be a path, not {given!r}")
            return cls(str(given), info.context.study_folder if info.context else Path())

        dump = core_schema.plain_serializer_function_ser_schema(str)
        return core_schema.with_info_plain_validator_function(build, serialization=dump)

    @classmethod
    def __get_pydantic_json_schema__(cls, *_: Any) -> dict[str, str]:
        return {"type": "string"}
