"""The few sentences that open a report. They claim nothing that a finding below does not."""

from collections.abc import Iterator, Sequence

from evenhand.report.candidates import at_other_rates, catches, cost, the_catch
from evenhand.report.findings.finding import Finding, prose
from evenhand.report.standing import Standing
from evenhand.report.units import series
from evenhand.report.view import View

CLOSER = ("stages", "adjusted", "paths", "segments")
"""The topics that say what lies behind a gap."""
IN_SINGLE_SEGMENTS = (("segments",), ("adjusted segments",))
ALIKE = "Are similar people treated alike?"
MOST_COLUMNS, MOST_SEARCHES, MOST_STEPS = 3, 2, 3


def answer(view: View, findings: Sequence[Finding]) -> dict[str, str]:
    """By question. One that the study does not ask is left out. Each next step has its own line."""

    def on(*topics: str) -> list[Finding]:
        return [finding for finding in findings if finding.topic in topics]

    gaps = on("gap", "segments", "adjusted", "checks")
    contests = [rivals for rivals in view.study.jobs() if rivals[1:]]
    told = _main_gaps(view, _concerns(gaps))
    if not contests:  # or else the answer on the decisions speaks for the mitigated ones
        told += [f for f in _concerns(gaps) if f.is_about("side by side") and f not in told][:1]
    sources = _sources(on(*CLOSER), told)
    systems = (_concerns(on("systems")) or on("systems"))[:1]
    searches = sorted(on("alternatives"), key=lambda finding: not finding.step)[:MOST_SEARCHES]
    unasked = "Not examined: the study names no accepted reasons for a gap." * bool(told)
    apart = "This is a separate matter from the gap between groups." * bool(
        told and _concerns(systems)
    )
    steps = _steps(view, contests, [*sources, *told, *systems], findings)
    answers = {
        "Is there a gap?": f"Yes. {_briefs(told)}" if told else _no_gap(view, gaps),
        "What lies behind it?": _briefs(sources) if on(*CLOSER) else unasked,
        "Which decision?": prose(*_candidates(view, contests), _briefs(searches)),
        ALIKE: prose(_briefs(systems), apart),
        "What next?": "\n".join([*dict.fromkeys(filter(None, steps))][:MOST_STEPS]),
        "Does it pass the study's own tests?": _briefs(on("gates")),
    }
    if not (contests or on(*CLOSER)) and _concerns(systems):  # then the study is about its systems
        answers = {ALIKE: answers[ALIKE]} | answers
    return {question: text for question, text in answers.items() if text}


def _concerns(findings: Sequence[Finding]) -> list[Finding]:
    return [finding for finding in findings if finding.tone == "bad"]


def _briefs(findings: Sequence[Finding]) -> str:
    return prose(*(finding.brief or finding.headline for finding in findings))


def _main_gaps(view: View, concerns: Sequence[Finding]) -> list[Finding]:
    """One subject's first Concern by each column, and then one that only single segments show."""
    own = [finding for finding in concerns if finding.about[1:2] == (view.lead,)]
    own = own or [finding for finding in concerns if finding.about[1:2] == concerns[0].about[1:2]]
    local = [finding for finding in own if finding.about[:1] in IN_SINGLE_SEGMENTS]
    overall = [finding for finding in own if finding not in local]
    by_column = ([f for f in overall if f.about[2:3] == (column,)] for column in view.protected)
    firsts = [found[0] for found in by_column if found] or overall[:1]
    missed = [finding for finding in local if finding.is_about("segments") or not firsts]
    return [*firsts[:MOST_COLUMNS], *missed[:1]]


def _no_gap(view: View, findings: Sequence[Finding]) -> str:
    standings = [Standing(view, name, a) for name in view.audited for a in view.protected]
    if unsure := [finding for finding in findings if finding.tone == "unsure"]:
        return f"It cannot be told from these people. {unsure[0].headline}"
    within = "every group that can be judged has at least four fifths of the best-off group's rate"
    if any(standing.shown for standing in standings):
        shown = [finding for finding in findings if finding.is_about("rates") and finding.brief]
        return prose(f"A gap is shown, but {within}.", _briefs(shown[:1]))
    return f"None is shown, and {within}."


def _sources(findings: Sequence[Finding], told: Sequence[Finding]) -> list[Finding]:
    """What is known of the first gap. Segments hold less equal than the others, and give way."""
    own = [
        finding
        for finding in findings
        for gap in told[:1]
        if finding not in told and finding.about[2:3] == gap.about[2:3]
        if finding.about[:1] not in IN_SINGLE_SEGMENTS
        if finding.topic == "stages" or finding.about[1:2] == gap.about[1:2]
    ]
    first = {finding.topic: finding for finding in reversed([*_concerns(own), *own])}
    if len(first) > 1 and "segments" in first and first["segments"].tone != "plain":
        del first["segments"]
    return [first[topic] for topic in CLOSER if topic in first][:2]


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


def _candidates(view: View, contests: Sequence[Sequence[str]]) -> Iterator[str]:
    for rivals in contests:
        if not (clearing := _clearing(view, rivals)):
            yield (
                f"None of {series(rivals, 4)} is shown to give every group at least four fifths "
                "of the best-off group's rate."
            )
            continue
        best, catch = clearing[0], the_catch(view, clearing[0], 2)
        judged = (
            ""
            if all(not Standing(view, best, a).open for a in view.protected)
            else " that can be judged"
        )
        opening = "None of those tried is clean. The nearest" if catch else "The candidate"
        yield f"{opening} is {view.quoted(best)}."
        yield f"It gives every group{judged} at least four fifths of the best-off group's rate."
        unlike = "The rivals select different shares of people, which sways this ranking."
        yield prose(
            cost(view, best, rivals), catch, unlike * bool(at_other_rates(view, best, rivals))
        )


def _steps(
    view: View,
    contests: Sequence[Sequence[str]],
    told: Sequence[Finding],
    findings: Sequence[Finding],
) -> Iterator[str]:
    """What the reader can do about what the answer has told, the most pressing first."""
    concerns = _concerns(findings)
    partial = [f.step for f in findings if f.topic == "alternatives" and f.step]
    for rivals in contests:
        if not (clearing := _clearing(view, rivals)):
            none = "Take none of these decisions as the remedy; try others." * bool(concerns)
            yield partial[0] if partial else none
        elif the_catch(view, clearing[0]):
            yield f"Do not adopt “{clearing[0]}”, or a rival, before its catches are reviewed."
        else:
            yield f"Consider “{clearing[0]}”, if its cost is acceptable."
    yield from (finding.step for finding in told)
    is_examined = view.study.causal or view.study.data.controls
    if any(finding.topic == "gap" for finding in concerns) and not is_examined:
        yield (
            "Find out how much of the gap has a fair reason: name the accepted reasons, such as "
            "qualifications, and audit again with them as controls."
        )
    yield from (finding.step for finding in concerns[:1])
    if any(finding.tone == "unsure" for finding in (told if concerns else findings)):
        yield "Do not read an Unclear finding as a clean result. More people may settle it."
