"""Which stage of a funnel makes its gap?"""

from collections.abc import Iterator, Sequence

from evenhand.model.measure import Measure
from evenhand.report.blocks import Table, plotted, words
from evenhand.report.claims import clearance, direction, known, one_of
from evenhand.report.findings.finding import Finding, prose
from evenhand.report.standing import Standing
from evenhand.report.units import PERCENT, POINTS, series
from evenhand.report.view import View


def stage_findings(view: View) -> Iterator[Finding]:
    for name, stages in view.study.funnels.items():
        for attribute in view.protected:
            gaps = filter(view.is_significant, view.by_group(name, "parity_difference", attribute))
            ranked = sorted(gaps, key=lambda gap: (gap.estimate > 0, -clearance(gap)))
            if ranked:
                yield from _split(view, ranked[0], stages)
            elif unfair := [s for s in stages if Standing(view, s, attribute).tone == "bad"]:
                yield Finding(
                    "stages",
                    "plain",
                    f"By {attribute}, {name} as a whole does not show the gap at {series(unfair)}.",
                    "A gap at one stage still turns people away, whatever the other stages do.",
                    about=("stages", name, attribute),
                    step=f"Review the criteria of {series(unfair)}.",
                )


def _split(view: View, gap: Measure, stages: Sequence[str]) -> Iterator[Finding]:
    parts = {stage: view.beside(gap, f"gap_at:{stage}") for stage in stages}
    if not (shares := {s: row.estimate / gap.estimate for s, row in parts.items() if known(row)}):
        return
    main = max(shares, key=shares.__getitem__)
    between = f"the gap{f' in {gap.subject}' * (len(view.study.funnels) > 1)} between "
    between += f"{view.name(gap)} and {view.name(gap, gap.versus)}"
    brief, step = "", "Review the criteria of every stage."
    if direction(one_of(parts[main], len(stages))) * gap.estimate > 0:
        share = shares[main]
        much = "more than all" if share > 1.005 else "all" if share > 0.995 else f"{share:.0%}"
        headline = f"By {gap.attribute}, the stage {main} makes {much} of {between}."
        own, other = (view.beside(gap, "selection_rate", main, g) for g in (gap.group, gap.versus))
        rates = (f"{PERCENT(row.estimate)} for {view.name(row)}" for row in (own, other))
        brief = prose(
            f"By the estimates, the stage {main} makes {much} of the overall gap.",
            f"The pass rate there is {', against '.join(rates)}." * (known(own) and known(other)),
        )
        step = f"Review the criteria of the stage {main}, and how they are applied."
    else:
        headline = f"By {gap.attribute}, no one stage is shown to make {between}."
    each = series((f"{POINTS.phrase(parts[stage])} at {stage}" for stage in shares), len(stages))
    notes = view.measured.composition.systems[gap.subject].notes
    yield Finding(
        "stages",
        "plain",
        headline,
        prose(f"The whole gap of {POINTS.phrase(gap)} splits into {each}.", *notes),
        Table("gap made, points", "", [words("", stages), plotted("", [*parts.values()], POINTS)]),
        ("stages", gap.subject, gap.attribute),
        brief,
        step,
    )
