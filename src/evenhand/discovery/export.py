"""Write graphs in the forms that other tools open."""

import json
import re
from collections.abc import Sequence
from typing import Any

from evenhand.discovery.compare import disagreements
from evenhand.model.graph import DiscoveredGraph, Edge, Graph


def graph_files(found: Sequence[DiscoveredGraph]) -> dict[str, str]:
    """The files of `results/graphs`, by name. There is always at least one."""
    files = {"graphs.json": _json([_record(one) for one in found])}
    if len(found) > 1:
        files["disagreements.json"] = _json([row._asdict() for row in disagreements(found)])
    for one in found:
        stem = re.sub(r"[^\w-]", "_", one.method)
        files |= {
            f"{stem}.dot": _dot(one),
            f"{stem}.gml": _gml(one),
            f"{stem}.dagitty": _dagitty(one),
        }
    return files


def _json(value: object) -> str:
    return json.dumps(value, indent=2, ensure_ascii=False) + "\n"


def _record(found: DiscoveredGraph) -> dict[str, Any]:
    return {
        "method": found.method,
        "ancestral": found.graph.ancestral,
        "nodes": found.graph.nodes,
        "tiers": found.knowledge.tiers,
        "edges": [edge._asdict() | _figures(found, edge) for edge in found.graph.edges],
        "notes": found.notes,
    }


def _figures(found: DiscoveredGraph, edge: Edge) -> dict[str, float | None]:
    figures = {"strength": found.strength, "stability": found.stability}
    return {name: round(of[edge], 5) if edge in of else None for name, of in figures.items()}


def _is_open(found: DiscoveredGraph, edge: Edge) -> bool:
    """Whether the graph leaves it open that a hidden common cause makes this edge."""
    known = edge.kind == "bidirected" or edge[:2] in found.knowledge.required
    return found.graph.ancestral and not known


def _quoted(name: str) -> str:
    return '"' + re.sub(r'(["\\])', r"\\\1", re.sub(r"[\x00-\x1f]", " ", name)) + '"'


def _dot(found: DiscoveredGraph) -> str:
    """For Graphviz."""
    styles = {
        "directed": [],
        "undirected": ["dir=none"],
        "bidirected": ["dir=both", "style=dashed"],
    }
    circles = {
        "directed": ["dir=both", "arrowtail=odot"],
        "undirected": ["dir=both", "arrowtail=odot", "arrowhead=odot"],
    }
    lines = ["rankdir=LR"]
    lines += [f"{{rank=same {' '.join(map(_quoted, tier))}}}" for tier in found.knowledge.tiers]
    for edge in found.graph.edges:
        figures = [f'{name}="{v}"' for name, v in _figures(found, edge).items() if v is not None]
        attributes = ", ".join((circles if _is_open(found, edge) else styles)[edge.kind] + figures)
        lines.append(f"{_quoted(edge.source)} -> {_quoted(edge.target)} [{attributes}]")
    return _block("digraph {", lines, "}")


def _dagitty(found: DiscoveredGraph) -> str:
    marks = {"directed": "->", "undirected": "--", "bidirected": "<->"}
    circles = {"directed": "@->", "undirected": "@-@"}
    graph, outcome = found.graph, found.knowledge.outcome
    lines = [_quoted(node) + " [outcome]" * (node == outcome) for node in graph.nodes]
    for edge in graph.edges:
        mark = (circles if _is_open(found, edge) else marks)[edge.kind]
        lines.append(f"{_quoted(edge.source)} {mark} {_quoted(edge.target)}")
    partial = any(edge.kind == "undirected" for edge in graph.edges)
    return _block("pag {" if graph.ancestral else "pdag {" if partial else "dag {", lines, "}")


def _gml(found: DiscoveredGraph) -> str:
    """For DoWhy, which takes only directed edges: a hidden cause becomes an unobserved node.

    So does one that the graph leaves open, so that DoWhy assumes no more than was found.
    """
    graph = found.graph
    ids = {node: index for index, node in enumerate(graph.nodes)}
    lines = ["directed 1", *(f'node [ id {ids[n]} label "{_entities(n)}" ]' for n in graph.nodes)]
    order = _extending_order(graph)
    for index, edge in enumerate(graph.edges, len(ids)):
        (source, target, kind), is_open = edge, _is_open(found, edge)
        if kind == "bidirected" or is_open:
            label = _entities(f"{'possible ' * is_open}hidden cause of {source} and {target}")
            lines.append(f'node [ id {index} label "{label}" observed "no" ]')
            lines += [f"edge [ source {index} target {ids[end]} ]" for end in (source, target)]
        if kind != "bidirected":
            cause, effect = sorted((source, target), key=order.index)
            lines.append(f'edge [ source {ids[cause]} target {ids[effect]} kind "{kind}" ]')
    return _block("graph [", lines, "]")


def _extending_order(graph: Graph) -> list[str]:
    """An order that follows the directed edges and, where it can, adds no collider."""
    skeleton, left = graph.skeleton, list(graph.nodes)
    order: list[str] = []

    def new_colliders(node: str) -> int:
        open_ends = {
            end for e in edges if e.kind == "undirected" and node in e[:2] for end in e[:2]
        }
        open_ends -= {node}
        others = open_ends | graph.parents(node)
        return sum(frozenset((x, y)) not in skeleton for x in open_ends for y in others - {x})

    while left:
        edges = [edge for edge in graph.edges if edge.source in left and edge.target in left]
        causes = {edge.source for edge in edges if edge.kind == "directed"}
        last = min((node for node in reversed(left) if node not in causes), key=new_colliders)
        left.remove(last)
        order.insert(0, last)
    return order


def _entities(text: str) -> str:
    return re.sub(r'[^ -~]|["&]', lambda match: f"&#{ord(match[0])};", text)


def _block(opening: str, lines: Sequence[str], closing: str) -> str:
    return "\n".join([opening, *(f"  {line}" for line in lines), closing]) + "\n"
