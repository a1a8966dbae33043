"""The few sentences that open a report. They claim nothing that a finding below does not."""

from collections.abc import Iterator, Sequence

from evenhand.report.candidates import catches, cost, the_catch
from evenhand.report.findings.finding import Finding, prose
from evenhand.report.standing import Standing
from evenhand.report.units import PERCENT, series
from evenhand.report.view import View

CLOSER = ("adjusted", "paths", "segments", "stages")
"""The topics that say what lies behind a gap."""


def answer(view: View, findings: Sequence[Finding]) -> dict[str, str]:
    """By question. One that the study does not ask is left out."""

    def on(*topics: str) -> list[Finding]:
        return [finding for finding in findings if finding.topic in topics]

    gaps = on("gap", "segments", "adjusted", "checks")
    answers = {
        "Is there a gap?": _gap(view, gaps),
        "What lies behind it?": _source(view, on(*CLOSER), _concerns(gaps)),
        "Which decision?": prose(*_candidates(view), *(f.headline for f in on("alternatives")[:1])),
        "Are alike people treated alike?": _headlines(_concerns(on("systems")) or on("systems")),
        "Do its own gates let it pass?": _gates(view, on("gates")),
        "What next?": prose(*list(_steps(view, findings))[:2]),
    }
    return {question: text for question, text in answers.items() if text}


def _concerns(findings: Sequence[Finding]) -> list[Finding]:
    return [finding for finding in findings if finding.tone == "bad"]


def _headlines(findings: Sequence[Finding], most: int = 1) -> str:
    return prose(*(finding.headline for finding in findings[:most]))


def _gap(view: View, findings: Sequence[Finding]) -> str:
    if concerns := _concerns(findings):
        same = [finding for finding in concerns if finding.about[:2] == concerns[0].about[:2]]
        return f"Yes. {_headlines(same, min(2, len(view.protected)))}"
    standings = [Standing(view, name, a) for name in view.audited for a in view.protected]
    if unsure := [finding for finding in findings if finding.tone == "unsure"]:
        return f"It cannot be told from these people. {_headlines(unsure)}"
    if any(standing.shown for standing in standings):
        return "A gap is shown, but every group that can be judged is within four fifths."
    return (
        "None is shown, and every group that can be judged is within four fifths of the best-off."
    )


def _source(view: View, findings: Sequence[Finding], gaps: Sequence[Finding]) -> str:
    of_record = [f for f in findings if f.about and f not in gaps[:1]]
    first = {finding.topic: finding for finding in reversed(of_record)}
    first |= {finding.topic: finding for finding in reversed(_concerns(of_record))}
    if gaps and not findings:
        return "Not examined: the study holds nothing equal between the groups."
    return _headlines([first[topic] for topic in CLOSER if topic in first], 2) * bool(gaps)


def _clearing(view: View, rivals: Sequence[str]) -> list[str]:
    """The rivals that are shown to keep four fifths by every column: the cleanest first."""

    def clears(standing: Standing) -> bool:
        judged = standing.clears_where_judged or (standing.ratios and not standing.open)
        return bool(judged) and not standing.is_uniform

    def rank(name: str) -> tuple[bool, bool, float]:
        accuracy = view.row(name, "accuracy").estimate
        return any(catches(view, name)), bool(view.subjects[name].reads), -accuracy

    names = (n for n in rivals if all(clears(Standing(view, n, a)) for a in view.protected))
    return sorted(names, key=rank)


def _candidates(view: View) -> Iterator[str]:
    for rivals in (rivals for rivals in view.study.jobs() if rivals[1:]):
        if not (clearing := _clearing(view, rivals)):
            yield f"None of {series(rivals, 4)} is shown to keep every group within four fifths."
            continue
        best = clearing[0]
        catch, rate = the_catch(view, best, 2), view.row(best, "selection_rate").estimate
        opening = "None is clean. The nearest" if catch else "The candidate"
        yield (
            f"{opening} is {view.introduce(best)}: "
            f"it selects {PERCENT(rate)} of people, and keeps the groups within four fifths."
        )
        yield prose(cost(view, best, rivals), catch)


def _gates(view: View, findings: Sequence[Finding]) -> str:
    """With what they ask, since a gate that passes says nothing of anything else."""
    return f"{'Yes' if view.results.passed else 'No'}. {findings[0]}" if findings else ""


def _steps(view: View, findings: Sequence[Finding]) -> Iterator[str]:
    """What the reader can do about each kind of Concern, the most pressing first."""
    topics = {finding.topic for finding in _concerns(findings)}
    study = view.study
    for rivals in (rivals for rivals in study.jobs() if rivals[1:]):
        if (clearing := _clearing(view, rivals)) and not the_catch(view, clearing[0]):
            yield f"Consider {clearing[0]}, if its cost is acceptable."
        elif topics:
            yield "Adopt none of these decisions for its ratio alone."
    if "systems" in topics:
        yield "Change how the decisions are combined, as the finding on that system says."
    if any(finding.topic == "stages" for finding in findings):
        yield "Review the criteria of the stage that makes the gap."
    if "adjusted" in topics:
        yield "Review the files behind the gap among like people: run evenhand cases."
    if "paths" in topics:
        yield "Justify or remove whatever carries the direct and proxy parts of the gap."
    if "segments" in topics:
        yield "Review the segments in which a gap is shown."
    if "gap" in topics and not (study.causal or study.data.controls):
        yield "Name the accepted reasons for the result as controls, to see how much they explain."
    if any(finding.tone == "unsure" for finding in findings):
        yield "Do not read an Unclear finding as a clean result. More people may settle it."
