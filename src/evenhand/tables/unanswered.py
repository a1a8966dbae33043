"""Labels of a protected column that name no group, such as Unknown and Prefer not to say."""

import re

import pandas as pd

from evenhand.model.arrays import Bools
from evenhand.tables.spelling import found_in

TOPICS = "sex|gender|race|ethnicity|age|status|information|info|data|patient|applicant|i"
TELL = "(?:say|answer|state|specify|disclose|respond|report|provide|share|(?:self ?)?identify)"
NO_ANSWER = (
    "un(?:known?|k|specified|disclosed|reported|available|stated|recorded|answered|declared)",
    "not ?(?:available|applicable|known|specified|stated|disclosed|reported|recorded|provided"
    "|given|collected|answered|asked|declared|indicated|obtained)(?: by .*)?",
    "missing|invalid|blank|withheld|no (?:answer|response|reply|data|information)|do ?n ?o?t know",
    f"(?:declined?|declines|refused?)(?: to {TELL})?",
    f"(?:would )?(?:prefer(?:s|red)?|choo?se|rather|wish) not (?:to )?{TELL}",
    f"(?:do|does|did) ?n ?o?t (?:(?:wish|want) to )?{TELL}",
)


def gives_no_answer(texts: "pd.Series[str]", column: str) -> Bools:
    """The texts that say only that the group is not known. `Asian, unspecified` says more."""
    topic = "|".join([TOPICS, *re.findall("[a-z]+", column.lower())])
    phrase = f"(?:(?:{topic}) )*(?:{'|'.join(NO_ANSWER)})(?: (?:{topic}))*"
    words = texts.str.lower().str.replace(r"[\s_.,;:/()'’-]+", " ", regex=True).str.strip()
    return found_in(words, f"^{phrase}(?: (?:or )?{phrase})*$") | found_in(texts, "^[-–—]+$")
