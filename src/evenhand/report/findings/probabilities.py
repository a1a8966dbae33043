"""What the findings rest on where groups are known only as probabilities."""

from collections.abc import Iterator

from evenhand.report.findings.finding import Finding, prose
from evenhand.report.view import View

ASSUMPTIONS = (
    "The regression estimate is right if, within a group, the result does not depend on the "
    "probabilities or on what they were made from, such as a neighbourhood. The weighted estimate "
    "is right if, at the same probabilities, the result does not depend on the group. The truth "
    "usually lies between them, provided that the probabilities are accurate for these people."
)


def probability_findings(view: View) -> Iterator[Finding]:
    for attribute in view.study.data.probable:
        yield Finding(
            "gap",
            "plain",
            f"Nobody's {attribute} is known, so each gap is a range between two estimates.",
            prose(
                ASSUMPTIONS,
                "A single figure is the regression's, its interval spans both estimates, and a "
                "verdict needs both. The counts of people are expected numbers.",
            ),
            about=("two estimates", view.lead, attribute),
        )
