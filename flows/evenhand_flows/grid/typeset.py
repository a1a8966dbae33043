"""A sweep's points as a table for a paper, in Markdown or LaTeX."""

from math import isnan

from evenhand.host import printable
from evenhand_flows.grid.tradeoff import Tradeoff

LATEX = {
    **{sign: rf"\{sign}" for sign in "&%$#_{}"},
    **{sign: f"{{{sign}}}" for sign in "[]*"},  # after a line's end, these would be its options
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "±": r"$\pm$",
}


def table_rows(tradeoff: Tradeoff) -> list[dict[str, str]]:
    """Each figure is the mean over seeds, ± their standard deviation if there are several."""

    def figure(mean: float, deviation: float) -> str:
        return f"{mean:.3f}" + f" ± {deviation:.3f}" * (not isnan(deviation))

    return [
        {
            **{key.removeprefix("decisions."): row[key] for key in ("subject", *tradeoff.settings)},
            **{m: figure(row[m], row[f"{m}_sd"]) for m in (tradeoff.y, tradeoff.x)},
            "group": row["group"],
            "selected": "" if isnan(row["selected"]) else f"{row['selected']:.3f}",
            "frontier": "yes" * row["frontier"],
        }
        for row in tradeoff.points.to_dict("records")
    ]


def as_latex(rows: list[dict[str, str]]) -> str:
    """It needs the package booktabs."""

    def line(cells: list[str]) -> str:
        flat = (" ".join(printable(cell).split()) for cell in cells)
        return " & ".join(cell.translate(str.maketrans(LATEX)) for cell in flat) + r" \\"

    head = [
        rf"\begin{{tabular}}{{{'l' * len(rows[0])}}}",
        r"\toprule",
        line(list(rows[0])),
        r"\midrule",
    ]
    body = [line(list(row.values())) for row in rows]
    return "\n".join([*head, *body, r"\bottomrule", r"\end{tabular}", ""])
