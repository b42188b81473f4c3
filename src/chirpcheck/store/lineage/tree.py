"""A lineage, as a tree of lines."""

from dataclasses import dataclass, field


@dataclass(frozen=True)
class Node:
    label: str
    children: list["Node"] = field(default_factory=list)
