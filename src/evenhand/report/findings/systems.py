"""Findings on individual fairness, of decisions and of systems."""

from collections.abc import Iterator, Mapping, Sequence

from evenhand.individual.details import CheckDetails
from evenhand.report.blocks import Table, plotted, words
from evenhand.report.claims import Tone, known
from evenhand.report.findings.finding import Finding, prose
from evenhand.report.system_words import advice, main_contrast, next_step, summary, whom
from evenhand.report.units import IN_POINTS, series
from evenhand.report.view import View

FAIRNESS_TONES: Mapping[str, Tone] = {"fair": "good", "undecided": "unsure", "unfair": "bad"}


def system_findings(view: View) -> Iterator[Finding]:
    composition = view.measured.composition
    fair: list[str] = []
    unfair_parts: list[str] = []
    for name in (name for name in view.decisions if name in composition.checked):
        verdict = composition.checked[name].verdict
        if verdict == "undecided":
            yield _undecided(name, composition.checked[name])
        else:
            (fair if verdict == "fair" else unfair_parts).append(name)
    if unfair_parts:
        headline = f"{series(unfair_parts)} {'treat' if unfair_parts[1:] else 'treats'} "
        headline += "similar people too differently."
        first = unfair_parts[0]
        detail = prose(
            _summary(view, first, len(unfair_parts) > 1), *whom(composition.checked[first])
        )
        brief = prose(
            f"No, not in {view.quoted(first)}.",
            main_contrast(composition.checked[first]),
        )
        step = f"Smooth the chances of {series(unfair_parts)} among similar people."
        yield Finding("systems", "bad", headline, detail, None, ("pairs", first), brief, step)
    for name, system in composition.systems.items():
        checked = {s: composition.checked[s] for s in system.subjects if s in composition.checked}
        if system.verdict == "fair":
            fair.append(name)
        elif system.verdict == "undecided":
            yield _undecided(name, next(c for c in checked.values() if c.verdict != "fair"))
        elif system.verdict == "unfair":
            worst = max(checked, key=lambda subject: checked[subject].max_excess.low)
            parts = [v for o in system.origins.values() for v in o.parts.values()]
            cause = ""
            if parts and set(parts) == {"fair"}:
                cause = ", although every part is fair"
            elif "unfair" in parts:
                adds = any(origin.introduced.low > 0 for origin in system.origins.values())
                cause = ": a part is already unfair" + (", and combining adds to it" * adds)
            detail = prose(
                _summary(view, worst, worst != name), *whom(checked[worst]), *advice(system)
            )
            headline = f"{name} breaks individual fairness{cause}."
            evidence = _excesses(view, worst, system.settings.parts)
            brief = prose(
                f"No, not in {view.quoted(worst)}.",
                main_contrast(checked[worst]),
                "Combining its parts causes this." * (set(parts) == {"fair"}),
            )
            about, step = ("pairs", worst), next_step(name, composition.systems)
            yield Finding("systems", "bad", headline, detail, evidence, about, brief, step)
        elif not known(view.row(system.subjects[0], "selection_rate")):
            yield Finding("systems", "unsure", f"{name} gives no chances.", prose(*system.notes))
    if fair:
        yield Finding(
            "systems",
            "good",
            f"{series(fair, 6)} {'are' if fair[1:] else 'is'} individually fair.",
            "No two of the measured people differ in chance by more than the study's own measure "
            "of similarity allows. That says nothing of gaps between groups.",
            about=("individuals",),
        )


def _excesses(view: View, subject: str, parts: Sequence[str]) -> Table:
    """A system's excess beside those of its parts that are checked under the same similarity."""
    checked = view.measured.composition.checked
    alike = [
        p for p in parts if p in checked and checked[p].similarity == checked[subject].similarity
    ]
    rows = [view.row(name, "max_excess") for name in (*alike[:4], subject)]
    names = words("", (row.subject for row in rows))
    return Table("largest excess, points", "", [names, plotted("", rows, IN_POINTS)])


def _summary(view: View, subject: str, named: bool) -> str:
    said = summary(view.measured.composition.checked[subject])
    return f"For {subject}: {said}" if named else said


def _undecided(name: str, check: CheckDetails) -> Finding:
    headline = f"Whether {name} is individually fair is undecided."
    return Finding("systems", "unsure", headline, summary(check), about=("individuals",))
