"""Finds a policy, follows what it extends, and merges the layers."""

import hashlib
import json
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from steadygate.errors import GateError, count, suggest
from steadygate.files import require_file, to_utf8
from steadygate.options import OPTIONS
from steadygate.policy.document import MOST_BYTES, Document, parse_document
from steadygate.policy.rules import Policy
from steadygate.report import Origin

GATES = Path(__file__).parents[1] / "gates"
PRESETS = ("default", "strict", "lenient", "ranking")
LOCAL_POLICIES = ("steadygate.yml", "steadygate.yaml")
MOST_LAYERS = 10
MOST_MISTAKES_SHOWN = 50
# Settings whose own keys are merged; any other setting is replaced whole.
_MERGED = ("when", "block_needs")

Source = str | os.PathLike[str] | Mapping[str, Any] | None


def load_policy(source: Source) -> Policy:
    """Load a file, a preset or a dict. By default: ./steadygate.yml if present, else `default`."""
    layers = _read_layers(source)
    if not all(layer.preset for layer in layers):
        # The presets are checked by the tests, which spares most runs these imports.
        from steadygate.policy.validate import check_form, check_meaning

        sound = [check_form(layer, GATES) for layer in layers]
        for end, layer in enumerate(layers):
            check_meaning(
                layer, sound[end], _merge_rules(sound[:end]), _merge_rules(sound[: end + 1])
            )
        _raise_mistakes(layers)
    contents = [layer.content for layer in layers]
    options = {
        key: value for content in contents for key, value in content.items() if key in OPTIONS
    }
    rules = _merge_rules(contents)
    if not rules:
        raise GateError(
            f"{layers[-1].name} has no rules, so it would check nothing. Add `extends: default`."
        )
    places = {
        name: (layer.name, layer.line_of(("rules", name)))
        for layer in layers
        if not layer.preset
        for name in layer.content.get("rules", {})
    }
    digest = hashlib.sha256(json.dumps(rules, sort_keys=True).encode()).hexdigest()
    return Policy(Origin(layers[-1].name, digest), options, rules, places)


def peek_option(source: str | None, name: str) -> Any:
    """Return an option of a policy that may hold mistakes, or None."""
    try:
        contents = [
            layer.content for layer in _read_layers(source) if isinstance(layer.content, dict)
        ]
    except GateError:
        return None
    return next((content[name] for content in reversed(contents) if name in content), None)


def _read_layers(source: Source) -> list[Document]:
    """Return the policy's documents, from the one that extends nothing to the one named."""
    if source is None:
        source = next((name for name in LOCAL_POLICIES if Path(name).exists()), "default")
    if isinstance(source, Mapping):
        layers = [Document("the policy dict", {"version": 1, **source})]
    else:
        layers = [_read_document(os.fspath(source), Path(), "--policy")]
    while isinstance(layers[-1].content, dict) and isinstance(
        parent := layers[-1].content.get("extends"), str
    ):
        child = layers[-1]
        if len(layers) == MOST_LAYERS:
            raise GateError(
                f"{child.name}: policies extend each other in a circle, or over {MOST_LAYERS} deep."
            )
        layers.append(_read_document(parent, Path(child.name).parent, f"{child.name}, extends"))
    return layers[::-1]


def _read_document(name: str, folder: Path, purpose: str) -> Document:
    if name in PRESETS:
        document = parse_document(name, (GATES / f"{name}.yml").read_bytes())
        document.preset = True
        return document
    path = folder / Path(name).expanduser()
    if not name.strip() or path.is_dir() or not (path.suffix or path.exists()):
        raise GateError(
            f"{purpose}: {name!r} is neither a file nor a preset.{suggest(name, PRESETS)} The "
            "presets "
            f"are {', '.join(PRESETS)}."
        )
    if require_file(str(path), purpose).stat().st_size > MOST_BYTES:
        raise GateError(f"{purpose}: {path} is over {MOST_BYTES:,} bytes, the limit for a policy.")
    return parse_document(str(path), to_utf8(str(path), path.read_bytes()))


def _merge_rules(contents: list[dict[str, Any]]) -> dict[str, dict[str, Any]]:
    rules: dict[str, dict[str, Any]] = {}
    for content in contents:
        for name, settings in content.get("rules", {}).items():
            if settings is None:
                rules.pop(name, None)
            else:
                rules[name] = _merge(rules.get(name, {}), settings)
    return rules


def _merge(old: Mapping[str, Any], new: Mapping[str, Any]) -> dict[str, Any]:
    merged = dict(old)
    for key, value in new.items():
        merged[key] = (
            _merge(old.get(key, {}), value) if key in _MERGED and value is not None else value
        )
    return {key: value for key, value in merged.items() if value is not None}


def _raise_mistakes(layers: list[Document]) -> None:
    lines = [
        f"  {layer.name}{f', line {line}' if line else ''}: {text}"
        for layer in layers
        for line, text in sorted(layer.mistakes, key=lambda mistake: mistake[0])
    ]
    if lines:
        raise GateError(
            "\n".join(
                [f"The policy has {count(len(lines), 'mistake')}:", *lines[:MOST_MISTAKES_SHOWN]]
            )
        )
