"""The largest inputs that Evenhand accepts. Past one it refuses before any long work."""

from typing import NamedTuple

from evenhand.model.errors import StudyError


class Limit(NamedTuple):
    most: int
    what: str
    advice: str

    def check(self, count: float, key: str) -> None:
        if count > self.most:
            raise StudyError(
                f"the limit is {self.most:,} {self.what}, and there are more. {self.advice}", key
            )


ROWS = Limit(50_000_000, "rows", "Take a random sample, or audit the table in parts")
PEOPLE = Limit(50_000_000, "people", "If these are survey weights, name the column as a weight")
COLUMNS = Limit(1_000, "named columns", "Leave out those that the decision does not use")
ATTRIBUTES = Limit(20, "protected columns", "Audit them in several studies")
GROUPS = Limit(500, "groups", "Is this the right column? If so, merge its groups into fewer")
CELLS = Limit(
    2_000_000, "pairs of a segment and a group", "Use fewer segments, or no intersections"
)
LEVELS = Limit(50_000, "different labels", "If the column identifies people, leave it out")
SYSTEM_DEPTH = Limit(20, "systems inside one another", "Join the inner ones into one system")
