"""Finds every mistake in a policy: in its form by the JSON Schema, and then in its meaning."""

import json
import math
import re
from collections.abc import Iterator, Mapping
from datetime import date
from functools import cache
from pathlib import Path
from typing import Any

from jsonschema import Draft202012Validator, ValidationError

from steadygate.core.options import OPTIONS, TASK_FOLDERS
from steadygate.core.report import Outcome
from steadygate.measures.catalog import CATALOG, explain_out_of_range
from steadygate.policy.document import Document, KeyPath
from steadygate.policy.rules import Evidence, Rule, build_rule
from steadygate.system.errors import shorten, suggest

Rules = Mapping[str, Mapping[str, Any]]
# Past this many mistakes the file is not a policy, and finding near names would only waste time.
MOST_SUGGESTIONS = 50
_NO_REASON = re.compile(r"\W*(no reason( given)?|none|n/?a|todo|tbd)?\W*", re.IGNORECASE)
_TYPE_WORDS = {
    "number": "a number",
    "integer": "a whole number",
    "string": "text",
    "boolean": "true or false",
    "object": "a mapping of keys to values",
    "array": "a list",
    "null": "null",
}
_BOUND_WORDS = {
    "minimum": "at least",
    "maximum": "at most",
    "exclusiveMinimum": "above",
    "exclusiveMaximum": "below",
}


def check_form(document: Document, gates: Path) -> dict[str, Any]:
    """Record each breach of the schema, and return the rules' settings that have none."""
    content = document.content
    if document.preset:
        return dict(content)
    if not document.lines and isinstance(content, dict):
        # A dict may hold models and tables, so its options are checked as keywords are.
        content = {
            key: value
            for key, value in content.items()
            if not (key in OPTIONS and OPTIONS[key].in_policy)
        }
    faulty: set[KeyPath] = set()
    for error in _validator(gates).iter_errors(content):
        for path, text in _explain(error, document):
            document.reject(path, text)
            faulty.add(path[:3])
    rules = content.get("rules") if isinstance(content, dict) else None
    if not isinstance(rules, dict):
        return {}
    sound = {
        name: settings
        and {key: value for key, value in settings.items() if ("rules", name, key) not in faulty}
        for name, settings in rules.items()
        if ("rules", name) not in faulty
    }
    return {"rules": sound}


def check_meaning(
    document: Document, content: Mapping[str, Any], inherited: Rules, merged: Rules
) -> None:
    """Record what is wrong with this document's rules, once merged with those that it extends."""
    for name, own in content.get("rules", {}).items() if not document.preset else ():
        if own is None:
            if name not in inherited:
                document.reject(
                    ("rules", name),
                    f"there is no rule {name!r} to drop.{_near(name, inherited, document)}",
                )
            continue
        variants = [build_rule(name, merged[name], task) for task in TASK_FOLDERS]
        if own == document.content["rules"][name] and not any(rule.limits for rule in variants):
            document.reject(
                ("rules", name),
                f"{name!r} has no limit. Give it one, or set the whole rule to null.",
            )
        for rule in variants:
            for key, text in _find_faults(rule, own, document, inherited):
                document.reject(("rules", name, key), text)


def check_waivers(document: Document, rules: Rules) -> None:
    """Record each waiver that names no rule, no real day or no reason."""
    waivers = document.content.get("waivers") if isinstance(document.content, dict) else None
    for place, waiver in enumerate(waivers if isinstance(waivers, list) else ()):
        rule, expires = (
            map(waiver.get, ("rule", "expires")) if isinstance(waiver, dict) else (None, None)
        )
        if isinstance(rule, str) and rule not in rules:
            text = f"there is no rule {rule!r} to waive.{_near(rule, rules, document)}"
            document.reject(("waivers", place, "rule"), text)
        reason = waiver.get("reason") if isinstance(waiver, dict) else None
        if isinstance(reason, str) and _NO_REASON.fullmatch(reason):
            text = "a waiver needs a reason. Write why this release is acceptable."
            document.reject(("waivers", place, "reason"), text)
        try:
            if isinstance(expires, str):
                date.fromisoformat(expires)
        except ValueError:
            document.reject(
                ("waivers", place, "expires"),
                f"write expires as a day, YYYY-MM-DD, not {shorten(str(expires), 40)!r}.",
            )


def _find_faults(
    rule: Rule, own: Mapping[str, Any], document: Document, inherited: Rules
) -> Iterator[tuple[str, str]]:
    for key, name in [
        ("measure", rule.measure),
        *(("block_needs", name) for name in rule.block_needs),
    ]:
        if name not in CATALOG:
            yield (
                key,
                f"there is no measure {name!r}.{_near(name, [*CATALOG, *inherited], document)}",
            )
    if rule.segments and (other := "slices" if rule.slices else "classes" if rule.classes else ""):
        yield "segments", f"a rule runs over {other} or over segments. Write two rules."
    entry = CATALOG.get(rule.measure)
    for limit in rule.limits:
        if not math.isfinite(limit.value):
            yield limit.key, f"{limit.key} must be a finite number."
        elif entry and (fault := explain_out_of_range(rule.measure, limit.value, entry.bounds)):
            yield limit.key, f"{limit.key}: {fault}"
        if entry and limit.evidence == Evidence.SIGNIFICANT and not entry.is_gain:
            key = "evidence" if limit.tier == Outcome.BLOCK else "warn_evidence"
            yield key, f"only a gain can be significant, and {rule.measure} is none. Use proven."
    for warn in (limit for limit in rule.limits if limit.tier == Outcome.WARN and limit.key in own):
        for block in (limit for limit in rule.limits if limit.tier == Outcome.BLOCK):
            if block.side == warn.side and (block.value - warn.value) * block.side < 0:
                yield (
                    block.key if block.key in own else warn.key,
                    (
                        f"{block.key} ({block.value:g}) is milder than {warn.key} "
                        f"({warn.value:g}), so the "
                        "rule would block before it warns. Swap or change them."
                    ),
                )


@cache
def _validator(gates: Path) -> Draft202012Validator:
    return Draft202012Validator(json.loads((gates / "policy.schema.json").read_bytes()))


def _explain(error: ValidationError, document: Document) -> Iterator[tuple[KeyPath, str]]:
    path: KeyPath = tuple(error.absolute_path)
    schema: Any = error.schema
    wanted: Any = error.validator_value
    found: Any = error.instance
    key = next((step for step in reversed(path) if isinstance(step, str)), "the policy")
    shown = shorten(repr(found), 40)
    if error.validator == "additionalProperties":
        for unknown in (name for name in found if name not in schema["properties"]):
            near = _near(str(unknown), schema["properties"], document)
            if not path and unknown in OPTIONS:
                near = " A pull request could edit the policy, so say it in the workflow."
            yield (*path, unknown), f"there is no key {unknown!r} here.{near}"
    elif error.validator == "required" and path:
        yield path, f"a waiver needs {' and '.join(name for name in wanted if name not in found)}."
    elif error.validator == "pattern":
        yield path, f"{key} must be {schema['description']}, not {shown}."
    elif error.validator == "required":
        yield path, "the policy must start with `version: 1`."
    elif error.validator == "enum":
        choices = [str(choice) for choice in wanted if choice is not None]
        yield (
            path,
            f"{key} cannot be {shown}.{_near(str(found), choices, document)} Use "
            f"{' or '.join(choices)}.",
        )
    elif error.validator == "type":
        kinds = [wanted] if isinstance(wanted, str) else [kind for kind in wanted if kind != "null"]
        yield (
            path,
            f"{key} must be {' or '.join(_TYPE_WORDS[kind] for kind in kinds)}, not {shown}.",
        )
    elif error.validator in _BOUND_WORDS:
        yield path, f"{key} must be {_BOUND_WORDS[str(error.validator)]} {wanted}, not {shown}."
    else:
        yield path, f"{key}: {shorten(error.message)}."


def _near(word: str, choices: Any, document: Document) -> str:
    return suggest(word, choices) if len(document.mistakes) < MOST_SUGGESTIONS else ""
