"""One YAML file as plain data, with the line of every key and a bound on its size."""

import math
import re
from dataclasses import dataclass, field
from typing import Any

import click
import yaml

from steadygate.core.options import OPTIONS
from steadygate.system.errors import GateError

MOST_BYTES = 1_000_000
MOST_DEPTH = 20
MOST_VALUES = 100_000
_LOADER = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
# YAML 1.1 reads 1e-3 and -.5 as text.
_NUMBER = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?")

KeyPath = tuple[str | int, ...]


@dataclass
class Document:
    """A policy's content, and the `mistakes` found in it so far, each with its line."""

    name: str
    content: Any = None
    lines: dict[KeyPath, int] = field(default_factory=dict)
    mistakes: list[tuple[int, str]] = field(default_factory=list)
    preset: bool = False

    def line_of(self, path: KeyPath) -> int | None:
        return next(
            (self.lines[path[:end]] for end in range(len(path), 0, -1) if path[:end] in self.lines),
            None,
        )

    def reject(self, path: KeyPath, text: str) -> None:
        """Record a mistake at a key."""
        mistake = (self.line_of(path) or 0, text)
        if mistake not in self.mistakes:
            self.mistakes.append(mistake)


def parse_document(name: str, text: bytes) -> Document:
    document = Document(name)
    try:
        _refuse_oversize(name, text)
        root = yaml.compose(text, _LOADER)
        document.content = None if root is None else _convert(root, (), document)
    except yaml.YAMLError as error:
        mark = getattr(error, "problem_mark", None)
        where = f"{name}, line {mark.line + 1}" if mark else name
        problem = getattr(error, "problem", None) or getattr(error, "reason", "")
        raise GateError(
            f"{where}: this is not valid YAML ({problem}). Indent with spaces, and quote text that "
            "holds a colon or starts with a symbol."
        ) from error
    return document


def _refuse_oversize(name: str, text: bytes) -> None:
    """Count values and depth as aliases would expand them, without expanding them."""
    values = 0.0
    open_nodes: list[tuple[str | None, float]] = []
    sizes: dict[str | None, float] = {}
    for event in yaml.parse(text, _LOADER):
        if isinstance(event, yaml.AliasEvent):
            values += sizes.get(event.anchor, 1)
        elif isinstance(event, yaml.CollectionStartEvent):
            open_nodes.append((event.anchor, values))
            sizes[event.anchor] = math.inf  # An alias inside its own anchor never ends.
            values += 1
        elif isinstance(event, yaml.CollectionEndEvent):
            anchor, before = open_nodes.pop()
            sizes[anchor] = values - before
        else:
            values += 1
        if values > MOST_VALUES or len(open_nodes) > MOST_DEPTH:
            raise _too_large(name)


def _too_large(name: str) -> GateError:
    return GateError(
        f"{name} is too large: a policy may hold {MOST_VALUES:,} values, aliases included, nested "
        f"{MOST_DEPTH} deep. Check that it is the right file."
    )


def _convert(node: yaml.Node, path: KeyPath, document: Document) -> Any:
    if len(path) > MOST_DEPTH:
        raise _too_large(document.name)
    if isinstance(node, yaml.SequenceNode):
        for place, item in enumerate(node.value):
            document.lines[*path, place] = item.start_mark.line + 1
        return [_convert(item, (*path, place), document) for place, item in enumerate(node.value)]
    if isinstance(node, yaml.ScalarNode):
        return _convert_scalar(node, path, document)
    merged: dict[str, Any] = {}
    own: dict[str, Any] = {}
    for key, value in node.value:
        name = key.value if isinstance(key.value, str) else "(a list or mapping)"
        if key.tag.endswith(":merge") and not isinstance(value, yaml.ScalarNode):
            for part in value.value if isinstance(value, yaml.SequenceNode) else [value]:
                shared = _convert(part, path, document)
                merged = (shared if isinstance(shared, dict) else {name: shared}) | merged
            continue
        first, document.lines[*path, name] = (
            document.lines.get((*path, name)),
            key.start_mark.line + 1,
        )
        if name in own:
            document.reject((*path, name), f"{name!r} is repeated from line {first}. Keep one.")
        own[name] = _convert(value, (*path, name), document)
    return merged | own


def _convert_scalar(node: yaml.ScalarNode, path: KeyPath, document: Document) -> Any:
    kind = node.tag.rpartition(":")[2]
    if kind == "null":
        if not node.value:
            # Bad indentation leaves a key empty, which must not quietly drop a rule.
            document.reject(
                path,
                f"{path[-1] if path else 'The policy'!r} has no value. Give it one, or write null.",
            )
        return None
    option = OPTIONS.get(str(path[0])) if path else None
    names_class = path[:1] == ("rules",) and path[2:3] == ("classes",)
    if names_class or path[:1] == ("waivers",) or (option and option.type == click.STRING):
        return node.value  # `positive: no` names a class, and `target: 007` a column.
    if not node.style and _NUMBER.fullmatch(node.value):
        return int(node.value) if node.value.lstrip("+-").isdigit() else float(node.value)
    if kind == "bool":
        return node.value.lower() in {"true", "yes", "on"}
    return node.value
