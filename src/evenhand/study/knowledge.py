"""What a study knows of its causal graph before looking at the data."""

from evenhand.model.errors import StudyError
from evenhand.model.graph import Knowledge
from evenhand.plugins.graphs import checked_graph
from evenhand.study.study import Study


def knowledge_of(study: Study) -> Knowledge | None:
    """What the study knows of its graph, if it has one. Contradictions are refused."""
    if not (causal := study.causal):
        return None
    outcome = study.data.outcome.column if study.data.outcome else None
    tiers = (*causal.tiers, (outcome,)) if outcome else causal.tiers
    knowledge = Knowledge(tiers, causal.required, causal.forbidden, outcome)
    if fault := knowledge.contradiction():
        raise StudyError(fault)
    for method in causal.discovery:
        if written := getattr(method, "written", None):
            checked_graph(method, written(knowledge), knowledge)
    return knowledge
