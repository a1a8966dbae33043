"""The findings, in plain sentences that claim no more than the intervals support."""

from evenhand.report.findings.adjusted import adjusted_findings
from evenhand.report.findings.alternatives import alternative_findings
from evenhand.report.findings.decisions import decision_findings
from evenhand.report.findings.finding import Finding
from evenhand.report.findings.gaps import gap_findings
from evenhand.report.findings.paths import path_findings
from evenhand.report.findings.probabilities import probability_findings
from evenhand.report.findings.segments import segment_findings
from evenhand.report.findings.stages import stage_findings
from evenhand.report.findings.systems import system_findings
from evenhand.report.findings.verdicts import check_findings, gate_findings
from evenhand.report.view import View

__all__ = ["Finding", "find"]


def find(view: View) -> list[Finding]:
    """In the order of the sections, after a gap that pooling hides or makes, and a failed gate."""
    overturning, within_segments = segment_findings(view)
    body = [
        *gap_findings(view),
        *probability_findings(view),
        *stage_findings(view),
        *within_segments,
        *adjusted_findings(view),
        *path_findings(view),
        *decision_findings(view),
        *alternative_findings(view),
        *system_findings(view),
        *check_findings(view),
    ]
    gates = gate_findings(view)
    return [*overturning, *([*body, *gates] if view.results.passed else [*gates, *body])]
