"""The report's terms, each explained under the first passage that uses it."""

import re
from collections.abc import Iterable, Iterator

TERMS = {
    "selection rate": "The selection rate is the share who get the favourable decision.",
    "scoring rate": "The scoring rate is the share who score better than the median.",
    "geometric mean": "The geometric mean is an average that a few very high amounts move little.",
    r"\d points": "Points are percentage points.",
    "shown": "“Shown” means that chance does not explain it, allowing for all the comparisons "
    "made here. A gap that is not shown may still exist.",
    "like people": "Like people are comparable: the same in whatever the study holds equal.",
    r"\([−+]?[\d.,]+ to": "A range in brackets, or a whisker, is a 95% interval: the values that "
    "fit the data.",
    "p [<=]": "A p near 0 says that chance is an unlikely reason.",
    "impact ratio": "A group's impact ratio is its rate divided by the best-off group's.",
    "four-fifths screen": "The four-fifths screen flags a ratio under 0.80. It is a warning sign, "
    "not a legal finding.",
    "gates?": "A gate is a test that the study sets itself, such as a limit on a gap.",
    "segments?": "A segment is a part of the table that is also measured by itself.",
    "[Pp]ool(ing|ed)": "To pool is to count all the segments together.",
    "controls": "The controls are the columns that the study accepts as reasons for a gap.",
    "adjusted gap": "The adjusted gap is the gap that is left among like people.",
    "regression": "A regression is the usual way to hold columns equal, here a second opinion.",
    "odds ratio": "An odds ratio compares two groups' odds of the favourable result; 1 is no gap.",
    "equal-opportunity": "The equal-opportunity difference is the gap in the share selected (the "
    "true positive rate) among people who did have the favourable outcome.",
    "direct effect": "The direct effect is the part of a gap that no other column carries.",
    "explained effect": "The explained effect is the part that accepted reasons carry.",
    "prox(y|ies)": "A proxy is a column that carries part of a gap, and is not an accepted reason.",
    "spurious": "The spurious part comes from columns that belonging to a group does not affect.",
    "mediators": "The mediators are the columns through which a gap can run.",
    "mitigation": "A mitigation is a method that changes a decision to make it fairer.",
    "[Aa]ccuracy": "Accuracy is the share of decisions that agree with the real outcome.",
    "AUC": "The AUC says how well a score tells two kinds of people apart: 0.5 not at all, and 1 "
    "always.",
    "individual(ly)? fair(ness)?": "Individually fair means that no two people's chances differ by "
    "more than the study allows for how unlike they are.",
    "excess": "The excess is how far two people's chances differ beyond what the study allows.",
}
"""By the pattern of the words that call for it."""


def explanations(passages: Iterable[str]) -> Iterator[str]:
    """For each passage in turn, what its new terms mean."""
    left = dict(TERMS)
    for passage in passages:
        new = [term for term in left if re.search(rf"(?<![A-Za-z]){term}(?![A-Za-z])", passage)]
        yield " ".join(left.pop(term) for term in new)
