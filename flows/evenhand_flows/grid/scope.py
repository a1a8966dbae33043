"""Which subjects a setting applies to, so that no decision is fitted again for another's sake."""

from collections.abc import Iterable
from typing import Any

import networkx as nx

from evenhand.host import Study


def decision_of(key: str) -> str:
    """The decision that a dotted key belongs to; empty for any other key."""
    section, _, rest = key.partition(".")
    return rest.partition(".")[0] if section == "decisions" else ""


class Scopes:
    """A study's decisions and systems, with an edge from each part to its system."""

    def __init__(self, study: Study, keys: Iterable[str]) -> None:
        self.study, keys = study, list(keys)
        self.graph = nx.DiGraph()
        self.graph.add_nodes_from([*study.decisions, *filter(None, map(decision_of, keys))])
        self.graph.add_edges_from((p, name) for name, s in study.systems.items() for p in s.parts)
        # A grid that changes what is made of what leaves nothing known to be apart.
        rebuilt = any(key == "decisions" or key.partition(".")[0] == "systems" for key in keys)
        self.owners = {key: name for key in keys if (name := decision_of(key)) and not rebuilt}

    def families(self) -> list[set[str]]:
        """The sets of decisions and systems that must be in one cell, in the study's order."""
        return list(nx.weakly_connected_components(self.graph))

    def subjects(self, key: str) -> list[str]:
        """The subjects that a decision's key changes: itself, and the systems made from it."""
        return self._subjects([self.owners[key], *nx.descendants(self.graph, self.owners[key])])

    def is_learned(self, family: set[str]) -> bool:
        return any(d.is_learned for name, d in self.study.decisions.items() if name in family)

    def without(self, params: dict[str, Any], names: set[str]) -> dict[str, Any]:
        """The parameters without these decisions and systems, and the gates on them."""
        subjects, kept = self._subjects(names), dict(params)
        for section in ("decisions", "systems"):
            if names and params.get(section):
                kept[section] = {n: own for n, own in params[section].items() if n not in names}
        if names and isinstance(gates := params.get("gates"), dict):
            on_them = [
                n for n, g in gates.items() if isinstance(g, dict) and g.get("subject") in subjects
            ]
            kept["gates"] = {name: gate for name, gate in gates.items() if name not in on_them}
        return kept

    def _subjects(self, names: Iterable[str]) -> list[str]:
        systems = self.study.systems
        return sorted(s for n in names for s in (systems[n].subjects(n) if n in systems else [n]))
