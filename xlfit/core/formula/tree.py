"""The syntax tree of a formula."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import TypeAlias


@dataclass(frozen=True, slots=True)
class Number:
    value: float


@dataclass(frozen=True, slots=True)
class Name:
    name: str


@dataclass(frozen=True, slots=True)
class Negate:
    operand: "Node"


@dataclass(frozen=True, slots=True)
class Binary:
    """`operator` is one of + - * / ^."""

    operator: str
    left: "Node"
    right: "Node"


@dataclass(frozen=True, slots=True)
class Call:
    """`function` is a worksheet function's name in capitals, and takes its arguments as in a cell. π is PI()."""

    function: str
    arguments: tuple["Node", ...]


Node: TypeAlias = Number | Name | Negate | Binary | Call


def children(node: Node) -> tuple[Node, ...]:
    match node:
        case Negate(operand):
            return (operand,)
        case Binary(_, left, right):
            return (left, right)
        case Call(_, arguments):
            return arguments
    return ()


def walk(node: Node) -> Iterator[Node]:
    """Every node, in the order of the text."""
    pending = [node]
    while pending:
        yield (node := pending.pop())
        pending += reversed(children(node))


def names_in(node: Node) -> list[str]:
    """Each name once, in the order of the text."""
    return list(dict.fromkeys(part.name for part in walk(node) if isinstance(part, Name)))
