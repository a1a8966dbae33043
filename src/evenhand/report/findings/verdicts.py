"""Findings that were judged elsewhere: gates and checks."""

from collections.abc import Iterator, Mapping

from evenhand.model.measure import Measure
from evenhand.report import gate_words
from evenhand.report.claims import Tone, known
from evenhand.report.findings.finding import UNSETTLED, Finding, prose
from evenhand.report.significance import ALPHA, is_check_test
from evenhand.report.subgroups import subgroups
from evenhand.report.units import counted, sentence, series
from evenhand.report.view import View

GATE_TONES: Mapping[str, Tone] = {"pass": "good", "inconclusive": "unsure", "fail": "bad"}


def gate_findings(view: View) -> Iterator[Finding]:
    if not (gates := view.results.gates):
        return
    failed = [verdict for verdict in gates if verdict.status == "fail"]
    unsure = [verdict for verdict in gates if verdict.status == "inconclusive"]
    if not failed and not unsure:
        headline = "Every gate passes." if gates[1:] else f"The gate {gates[0].gate} passes."
        rules = series((gate_words.rule(view, verdict.gate) for verdict in gates), 3)
        skipped = gate_words.unjudged(view, *(verdict.gate for verdict in gates))
        detail = prose(f"It is shown that {rules}. A gate says nothing of anything else.", skipped)
        subjects = dict.fromkeys(view.title(view.study.gates[v.gate].subject) for v in gates)
        scope = (
            f"only {series(subjects, 3)} {'are' if len(subjects) > 1 else 'is'} tested"
            if gates[1:]
            else f"the study asks only that {rules}"
        )
        brief = prose(
            f"Yes, but that is no all-clear: {scope}.",
            "Some groups are too small to judge." * bool(skipped),
        )
        yield Finding("gates", "plain" if skipped else "good", headline, detail, brief=brief)
        return
    clauses = [
        f"{series(v.gate for v in verdicts)} {many if verdicts[1:] else one}"
        for verdicts, one, many in (
            (failed, "fails", "fail"),
            (unsure, "is inconclusive", "are inconclusive"),
        )
        if verdicts
    ]
    of = f"Of {counted(len(gates), 'gate')}," if gates[1:] else "The gate"
    first = (failed or unsure)[0]
    rule = gate_words.rule(view, first.gate)
    allowed = "The study allows an inconclusive result here." * view.results.passed
    detail = prose(
        f"{first.gate if gates[1:] else 'It'} asks that {rule}.",
        sentence(f"Found: {gate_words.found(view, first.gate)}"),
        gate_words.unjudged(view, first.gate),
        allowed,
    )
    brief = prose(
        "No." if failed else "That cannot be confirmed.",
        f"The study asks that {rule}.",
        sentence(f"Found: {gate_words.found(view, first.gate, 1)}"),
        "The true figure could be within the limit, or not."
        * (not failed and gate_words.is_measured(view, first.gate)),
        allowed,
    )
    headline = f"{of} {'; '.join(clauses)}."
    yield Finding("gates", "bad" if failed else "unsure", headline, detail, brief=brief)


def check_findings(view: View) -> Iterator[Finding]:
    """A check's row whose name ends in `_p_value` is a test, and its note says of what."""
    tests: dict[str, list[Measure]] = {}
    for row in view.measured.rows:
        if is_check_test(row) and known(row):
            tests.setdefault(row.measure.removesuffix("_p_value"), []).append(row)
    scanned = {(own.p_value.subject, own.p_value.measure): own for own in subgroups(view)}
    for name, rows in tests.items():
        found = [row for row in rows if row.estimate <= ALPHA]
        first = min(
            found or rows, key=lambda r: (not view.is_significant(r), r.subject != view.lead)
        )
        headline = f"The {name} check finds {'more' if found else 'no more'} than chance explains"
        detail = sentence(first.note)
        if found and (own := scanned.get((first.subject, first.measure))):
            way = "worse" if own.difference.estimate < 0 else "better"
            headline = f"People whose {own.people.note} fare {way} than {own.expected_rate.note}"
        elif (first.subject, first.measure) in scanned:
            headline = f"The {name} check finds no subgroup beyond what chance explains"
        if len(view.subjects) > 1:
            others = series(row.subject for row in found if row is not first)
            headline += f", for {first.subject if found else series(row.subject for row in rows)}"
            detail = prose(
                f"{first.subject}: {detail}" if detail and not found else detail,
                f"The check also has a finding for {others}." * bool(others),
            )
        tone: Tone = (
            "bad" if any(map(view.is_significant, rows)) else "unsure" if found else "plain"
        )
        yield Finding(
            "checks",
            tone,
            f"{headline}.",
            prose(detail, UNSETTLED * (tone == "unsure")),
            about=("subgroups",) * ((first.subject, first.measure) in scanned),
            step="Review the cases that the check points to." * (tone == "bad"),
        )
