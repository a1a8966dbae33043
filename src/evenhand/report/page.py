"""The report: one HTML file, which needs no script and asks for no other file."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from html import escape
from typing import NamedTuple
from zlib import crc32

from jinja2 import Environment, PackageLoader, StrictUndefined

from evenhand.report.answer import answer
from evenhand.report.blocks import Block, Part, Picture, Table, Topic
from evenhand.report.charts import svg
from evenhand.report.findings import find
from evenhand.report.findings.finding import TONE_WORDS, Finding
from evenhand.report.glossary import explanations
from evenhand.report.sections import record
from evenhand.report.sections.adjusted import adjusted
from evenhand.report.sections.alternatives import alternatives
from evenhand.report.sections.decisions import decisions
from evenhand.report.sections.groups import groups
from evenhand.report.sections.paths import paths
from evenhand.report.sections.scores import scores
from evenhand.report.sections.segments import segments
from evenhand.report.sections.stages import stages
from evenhand.report.sections.summary import summary
from evenhand.report.sections.systems import systems
from evenhand.report.units import series
from evenhand.report.view import View
from evenhand.report.workbook import workbook
from evenhand.results.record import StudyRecord

SECTIONS = {
    "summary": ("Summary", summary),
    "gates": ("Gates", record.gates),
    "gap": ("Groups", groups),
    "scores": ("Scores", scores),
    "stages": ("Stages", stages),
    "segments": ("Segments", segments),
    "adjusted": ("Like people", adjusted),
    "paths": ("Paths", paths),
    "decisions": ("Decisions", decisions),
    "alternatives": ("Alternatives", alternatives),
    "systems": ("Individuals", systems),
    "checks": ("Checks", record.checks),
    "provenance": ("How it was made", record.provenance),
}
"""By anchor, which is also the topic of the findings that they support."""
TEMPLATES = Environment(
    loader=PackageLoader("evenhand.report"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    finalize=lambda value: svg.safe(value) if isinstance(value, str) else value,
)
TEMPLATES.globals.update(dark_colours=svg.DARK, ink=svg.INK, paper=svg.PAPER, grid=svg.GRID)
TEMPLATES.filters["anchor"] = lambda about: f"evidence-{crc32(repr(about).encode()):x}"


class Contents(NamedTuple):
    """What the page and the workbook both set."""

    view: View
    sections: list[tuple[str, str, Part]]
    findings: Sequence[Finding]

    @classmethod
    def of(cls, results: StudyRecord) -> "Contents":
        view = View(results)
        return cls(view, _sections(view), find(view))


def render(contents: Contents, framed: bool = False) -> str:
    view, sections, findings = contents
    answers = answer(view, findings)
    passages = [" ".join(answers.values()), *map(_passage, findings)]
    answer_terms, *terms = explanations(passages)
    titles = dict(_titles([section for _, _, section in sections]))
    return TEMPLATES.get_template("page.html").render(
        framed=framed,
        purpose=view.study.about and view.study.about.purpose,
        subject=view.introduce(view.lead),
        attributes=series(view.protected),
        people=record.measured_on(view),
        tones=TONE_WORDS,
        answers=answers,
        answer_terms=answer_terms,
        subjects=record.subjects(view),
        findings=zip(findings, terms, (_evidence(f, titles) for f in findings), strict=True),
        sections=sections,
        section_titles={anchor: section.title for anchor, _, section in sections},
        evidence_titles=titles,
    )


def summary_page(contents: Contents) -> str:
    """The summary alone, to publish."""
    return TEMPLATES.get_template("summary.html").render(summary=summary(contents.view))


def tables(contents: Contents) -> bytes:
    """The report's tables and the measures, as an Excel workbook."""
    sections = [(label, section) for _, label, section in contents.sections]
    return workbook(contents.findings, sections, contents.view.results.measures)


def _passage(finding: Finding) -> str:
    """Its words, with those of the figures beside it."""
    table = finding.evidence
    labels = (table.title, *(row[0].text for row in table.rows)) if table else ()
    return " ".join((str(finding), *labels))


def _evidence(finding: Finding, titles: Mapping[Topic, str]) -> Topic:
    """Only the lead's gap is drawn as a waterfall. The others' paths are set side by side."""
    if finding.is_about("paths") and finding.about not in titles:
        return "effects", *finding.about[2:]
    return finding.about


def _sections(view: View) -> list[tuple[str, str, Part]]:
    built = ((anchor, label, build(view)) for anchor, (label, build) in SECTIONS.items())
    return [section for section in built if section[2]]


def _titles(blocks: Iterable[Block]) -> Iterator[tuple[Topic, str]]:
    """The title of each block on the page that a finding can link to."""
    for block in filter(None, blocks):
        if isinstance(block, Table | Picture | Part) and block.about:
            yield block.about, block.title
        if isinstance(block, Part):
            yield from _titles(block.blocks)


def embed(results: StudyRecord) -> str:
    """The report inside a notebook's page, in a frame that keeps their styles apart."""
    page = render(Contents.of(results), framed=True)
    return (
        f'<iframe srcdoc="{escape(page)}" title="Evenhand report" sandbox '
        'style="width:100%;height:720px;border:1px solid #e3e7eb"></iframe>'
    )
