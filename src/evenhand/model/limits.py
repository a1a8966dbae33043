"""The largest inputs that Evenhand accepts. Past one it refuses before any long work."""

from typing import NamedTuple

from evenhand.model.errors import StudyError


class Limit(NamedTuple):
    most: int
    what: str
    advice: str

    def check(self, count: float, key: str) -> None:
        if count > self.most:
            raise self.error(key)

    def error(self, key: str, where: str = "") -> StudyError:
        return StudyError(
            f"the limit is {self.most:,} {self.what}, and there are more{where}. {self.advice}", key
        )


_EACH_PERSON = (
    "Models, mitigations, controls, path effects, checks, ids and probable groups need every "
    "person in memory"
)
_SLICES = "study it in slices, with `evenhand sweep --slice COLUMN` on a Dask cluster"
ROWS = Limit(
    50_000_000,
    "rows",
    f"{_EACH_PERSON}, and so does any table but a Parquet one with a row for each person. "
    f"Such a table has no limit for counts, rates and means. For the rest, {_SLICES}",
)
KINDS = Limit(
    2_000_000, "different rows in so long a table", f"Round it or leave it out; or {_SLICES}"
)
PEOPLE = Limit(
    50_000_000,
    "people",
    f"{_EACH_PERSON}. Leave them out, or {_SLICES}. If the counts are survey weights, name the "
    "column as a weight",
)
COUNTED = Limit(10**10, "people", "If these are survey weights, name the column as a weight")
COLUMNS = Limit(1_000, "named columns", "Leave out those that the decision does not use")
ATTRIBUTES = Limit(20, "protected columns", "Audit them in several studies")
GROUPS = Limit(500, "groups", "Is this the right column? If so, merge its groups into fewer")
CELLS = Limit(
    2_000_000, "pairs of a segment and a group", "Use fewer segments, or no intersections"
)
LEVELS = Limit(50_000, "different labels", "If the column identifies people, leave it out")
SYSTEM_DEPTH = Limit(20, "systems inside one another", "Join the inner ones into one system")
