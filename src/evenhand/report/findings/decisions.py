"""Which decision does best, at what cost, and by what means?"""

from collections.abc import Iterator, Sequence

from evenhand.model.measure import Measure
from evenhand.report.candidates import at_other_rates, cost, the_catch
from evenhand.report.claims import Tone, clearest, direction, known
from evenhand.report.effects import PARTS, offsetting, raises_proxy
from evenhand.report.findings.finding import Finding, prose
from evenhand.report.findings.gaps import lowest_ratios
from evenhand.report.standing import Standing
from evenhand.report.units import PERCENT, POINTS, RATIO, sentence, series
from evenhand.report.view import View
from evenhand.study.study import OUTCOME


def decision_findings(view: View) -> Iterator[Finding]:
    for rivals in view.study.jobs():
        if len(rivals) > 1:
            for attribute in view.protected:
                yield from _best(view, rivals, attribute)
    yield from _means(view)


def _best(view: View, rivals: Sequence[str], attribute: str) -> Iterator[Finding]:
    """The most accurate of the rivals that are shown to clear four fifths; or else the nearest.

    One that decides the same for nearly everyone clears it by doing nothing, and does not count.
    """
    standings = {name: Standing(view, name, attribute) for name in rivals}
    lowest = {name: s.ratios[0] for name, s in standings.items() if any(map(known, s.ratios))}
    if not lowest:
        return
    ranked = sorted(lowest, key=lambda name: (standings[name].is_uniform, -lowest[name].estimate))
    real = [name for name in ranked if not standings[name].is_uniform]
    clear = [name for name in real if not standings[name].open]
    near = clear or [name for name in real if standings[name].clears_where_judged]
    far = all(standings[name].tone == "bad" and standings[name].below for name in real)
    accuracies = [*filter(known, (view.row(name, "accuracy") for name in near))]
    accuracies.sort(key=lambda row: -row.estimate)
    best = accuracies[0].subject if accuracies else (near or ranked)[0]
    tied = [row.subject for row in accuracies[1:] if row.high >= accuracies[0].low]
    same_people = len({view.subjects[name].held_out for name in near}) == 1

    which = "every group" if clear or not near else "every group that is large enough to judge"
    aim = f"{which} within four fifths of the best-off, by {attribute}"
    if not near:
        which = " that tells people apart" * (real != ranked)
        headline = f"No decision{which} {'keeps' if far else 'is shown to keep'} {aim}."
    elif len(near) == 1:
        headline = f"{best} is the only one of {len(rivals)} rival decisions shown to keep {aim}."
    elif len(accuracies) == len(near) and same_people and not tied:
        headline = f"{best} is the most accurate of the {len(near)} decisions shown to keep {aim}."
    else:
        headline = f"{series(near, 4)} are shown to keep {aim}."
    ratio, unjudged = lowest[best], standings[best].open if near else []
    catch = the_catch(view, best)
    detail = prose(
        f"Under {best}{'' if near else ', the nearest'}, the lowest impact ratio is "
        f"{RATIO.phrase(ratio)}, for {view.name(ratio)}.",
        f"Too small to judge: {series(map(view.name, unjudged), 4)}." * bool(unjudged),
        cost(view, best, rivals),
        _unlike_rates(view, best, real),
        f"Its lead in accuracy over {series(tied, 3)} is within the intervals." if tied else "",
        catch,
        *map(sentence, view.subjects[best].notes),
        *(
            f"{name} is set aside: it selects {PERCENT(view.row(name, 'selection_rate').estimate)} "
            "of people, so it decides the same for nearly everyone."
            for name in rivals
            if standings[name].is_uniform
        ),
    )
    evidence = lowest_ratios([lowest[name] for name in dict.fromkeys((best, *ranked))])
    tone: Tone = (
        "good" if clear and not catch else "plain" if near else "bad" if far and real else "unsure"
    )
    yield Finding("decisions", tone, headline, detail, evidence, ("side by side", attribute))


def _unlike_rates(view: View, name: str, rivals: Sequence[str]) -> str:
    own, unlike = view.row(name, "selection_rate"), at_other_rates(view, name, rivals)
    rates = series((f"{PERCENT(row.estimate)} for {row.subject}" for row in unlike), 4)
    return (
        f"They are not compared at one selection rate: it selects {PERCENT(own.estimate)} of "
        f"people, against {rates}. Selecting more people raises a ratio by itself."
    ) * bool(unlike)


def _means(view: View) -> Iterator[Finding]:
    """Decisions that look better than they are."""
    mitigated = [name for name, decision in view.study.decisions.items() if decision.mitigation]
    attributes = [attribute.name for attribute in view.measured.effects.attributes]
    gaps = [
        g
        for n in view.decisions
        for a in attributes
        for g in view.by_group(n, "parity_difference", a)
    ]
    offsets = {gap.subject: found for gap in reversed(gaps) if (found := offsetting(view, gap))}
    if names := [name for name in mitigated if name in offsets]:
        up, down = max(offsets.values(), key=lambda pair: min(pair[0].low, -pair[1].high))
        yield Finding(
            "decisions",
            "bad",
            f"{_they(names, 'narrow')} the gap while leaving effects that offset each other.",
            f"Under {up.subject}, for {view.who(up)}, the {PARTS[up.measure].name} effect of "
            f"{POINTS.phrase(up)} works against the {PARTS[down.measure].name} effect of "
            f"{POINTS.phrase(down)}. Closer rates do not mean that like people are treated alike.",
            about=("effects", up.attribute, up.group),
        )
    if raised := [gap for gap in gaps if raises_proxy(view, gap)]:
        worst = clearest(view.beside(gap, "proxy_effect") for gap in raised)
        names = list(dict.fromkeys(gap.subject for gap in raised))
        yield Finding(
            "decisions",
            "bad",
            f"{_they(names, 'leave')} a larger proxy effect than the outcome has.",
            f"For {view.who(worst)} it is {POINTS.phrase(worst)} under {worst.subject}, against "
            f"{POINTS.phrase(view.beside(worst, subject=OUTCOME))} in the outcome.",
            about=("effects", worst.attribute, worst.group),
        )
    changes = [
        row
        for name in mitigated
        for attribute in view.protected
        for row in view.by_group(name, "improvement:disparate_impact", attribute)
    ]
    if worse := [row for row in changes if direction(view.firm(row)) < 0]:
        yield _widened(view, worse)


def _widened(view: View, worse: Sequence[Measure]) -> Finding:
    worst = clearest(worse)
    return Finding(
        "decisions",
        "bad",
        f"{_they(list(dict.fromkeys(row.subject for row in worse)), 'widen')} a gap.",
        f"Under {worst.subject}, the ratio for {view.who(worst)} lies {RATIO(-worst.estimate)} "
        f"({RATIO(-worst.high)} to {RATIO(-worst.low)}) farther from 1 than with no mitigation.",
        about=("gains", worst.attribute),
    )


def _they(names: Sequence[str], verb: str) -> str:
    return f"{series(names)} {verb}{'s' * (len(names) == 1)}"
