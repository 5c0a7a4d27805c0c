"""Finds a policy, follows what it extends, and merges the layers."""

import contextlib
import hashlib
import json
import os
import re
from collections.abc import Callable, Iterator, Mapping
from datetime import date
from pathlib import Path
from typing import Any

from steadygate.core.options import NONE, OPTIONS
from steadygate.core.report import PRESETS, Origin
from steadygate.policy.document import MOST_BYTES, Document, parse_document
from steadygate.policy.rules import Policy, Waiver
from steadygate.system.downloads import hide_signature
from steadygate.system.errors import GateError, PolicyMistake, count, suggest
from steadygate.system.files import require_file, to_utf8
from steadygate.system.revisions import beside

GATES = Path(__file__).parents[1] / "gates"
LOCAL_POLICIES = ("steadygate.yml", "steadygate.yaml")
MOST_LAYERS = 10
MOST_MISTAKES_SHOWN = 50
# Settings whose own keys are merged; any other setting is replaced whole.
_MERGED = ("when", "block_needs")

PolicySource = str | os.PathLike[str] | Mapping[str, Any] | None
Parser = Callable[[str, bytes], Document]


def load_policy(source: PolicySource) -> Policy:
    """Load a file, a preset or a dict. By default: ./steadygate.yml if present, else `default`."""
    layers = list(_follow_extends(source))[::-1]
    if not all(layer.preset for layer in layers):
        # The presets are checked by the tests, which spares most runs these imports.
        from steadygate.policy.validate import check_form, check_meaning, check_waivers

        sound = [check_form(layer, GATES) for layer in layers]
        for end, layer in enumerate(layers):
            merged = _merge_rules(sound[: end + 1])
            check_meaning(layer, sound[end], _merge_rules(sound[:end]), merged)
            check_waivers(layer, merged)
        _raise_mistakes(layers)
    contents = [_require_own_rules(layer.content) for layer in layers]
    options = _merge_options(contents)
    rules = _merge_rules(contents)
    if not rules:
        raise GateError(
            f"{layers[-1].name} has no rules, so it would check nothing. Remove `extends: none`."
        )
    places = {
        name: (layer.name, layer.line_of(("rules", name)))
        for layer in layers
        if not layer.preset
        for name in layer.content.get("rules", {})
    }
    entries = [entry for content in contents for entry in content.get("waivers", ())]
    waivers = tuple(
        Waiver(**entry | {"expires": date.fromisoformat(entry["expires"])}) for entry in entries
    )
    digest = hashlib.sha256(json.dumps([rules, entries], sort_keys=True).encode()).hexdigest()
    return Policy(Origin(str(layers[-1].name), digest), options, rules, places, waivers)


def peek_options(source: str | None) -> dict[str, Any]:
    """Return a possibly invalid policy's options, so that a failed run knows where to report."""
    contents = []
    with contextlib.suppress(GateError):
        for layer in _follow_extends(source, _parse_sound_lines):
            contents += [layer.content] if isinstance(layer.content, dict) else []
    return _merge_options(contents[::-1])


def _parse_sound_lines(name: str, text: bytes) -> Document:
    """Parse a policy. If the YAML is invalid, keep the top-level lines that parse alone."""
    with contextlib.suppress(GateError):
        return parse_document(name, text)
    content: dict[str, Any] = {}
    for line in re.findall(rb"(?m)^\w+:.*", text):
        with contextlib.suppress(GateError):
            entry = parse_document(name, line).content
            content |= entry if isinstance(entry, dict) else {}
    return Document(name, content)


def _require_own_rules(content: dict[str, Any]) -> dict[str, Any]:
    """Without `extends`, a rule is not made optional by a default rule of the same name."""
    if "extends" in content:
        return content
    rules = content.get("rules", {}).items()
    return content | {"rules": {name: one and {"optional": False} | one for name, one in rules}}


def _merge_options(contents: list[dict[str, Any]]) -> dict[str, Any]:
    settable = {name for name, option in OPTIONS.items() if option.in_policy}
    return {key: value for content in contents for key, value in content.items() if key in settable}


def _follow_extends(source: PolicySource, parse: Parser = parse_document) -> Iterator[Document]:
    """Yield the policy's documents, from the one named to the one that extends nothing."""
    if source is None:
        source = next((name for name in LOCAL_POLICIES if Path(name).exists()), "default")
    if isinstance(source, Mapping):
        content = {"version": 1, **source}
        if "waivers" in content:  # Dates become text, as in a file.
            content["waivers"] = json.loads(json.dumps(content["waivers"], default=str))
        layer = Document("the policy dict", content)
    else:
        layer = _read_document(hide_signature(os.fspath(source)), "--policy", parse)
    for _ in range(MOST_LAYERS):
        yield layer
        parent = (
            layer.content.get("extends", "default") if isinstance(layer.content, dict) else None
        )
        if not isinstance(parent, str) or parent == NONE:
            return
        name = (
            parent if parent in PRESETS or not Path(parent).suffix else beside(layer.name, parent)
        )
        child, layer = layer, _read_document(name, f"{layer.name}, extends", parse)
    raise GateError(
        f"{child.name}: policies extend each other in a circle, or over {MOST_LAYERS} deep."
    )


def _read_document(name: str, purpose: str, parse: Parser) -> Document:
    if name in PRESETS:
        document = parse_document(name, (GATES / f"{name}.yml").read_bytes())
        document.preset = True
        return document
    path = Path(name).expanduser()
    if not name.strip() or path.is_dir() or not (path.suffix or path.exists() or ":" in name):
        raise GateError(
            f"{purpose}: {name!r} is neither a file nor a preset.{suggest(name, PRESETS)} The "
            f"presets are {', '.join(PRESETS)}."
        )
    path = require_file(name, purpose)
    if path.stat().st_size > MOST_BYTES:
        raise GateError(f"{purpose}: {name} is over {MOST_BYTES:,} bytes, the limit for a policy.")
    return parse(name, to_utf8(name, path.read_bytes()))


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
    spots = [
        PolicyMistake(layer.name, line, text)
        for layer in layers
        for line, text in sorted(layer.mistakes, key=lambda mistake: mistake[0])
    ]
    if spots:
        shown = tuple(spots[:MOST_MISTAKES_SHOWN])
        lines = [
            f"  {spot.file}{f', line {spot.line}' * bool(spot.line)}: {spot.text}" for spot in shown
        ]
        raise GateError(
            "\n".join([f"The policy has {count(len(spots), 'mistake')}:", *lines]), spots=shown
        )
