"""The JSON Schemas of the policy and the report, derived from the code."""

import json
from collections.abc import Mapping
from dataclasses import MISSING, fields, is_dataclass
from enum import Enum
from types import NoneType, UnionType
from typing import Any, get_args, get_origin, get_type_hints

import click

from steadygate.core import report
from steadygate.core.options import OPTIONS, TASK_FOLDERS
from steadygate.core.predictions import ScoreKind
from steadygate.metrics import METRICS, Needs
from steadygate.policy import Evidence

DIALECT = "https://json-schema.org/draft/2020-12/schema"
TASKS = list(TASK_FOLDERS)


def closed(properties, **more):
    return {"type": "object", "additionalProperties": False, "properties": properties, **more}


def one_or_many(item):
    return {"if": {"type": "array"}, "then": {"items": item, "minItems": 1}, "else": item}


def describe_option(name, option):
    kind = option.type
    schema = {"type": "string"}
    if name == "metric":
        built_in = [metric.name for metric in METRICS.values() if metric.needs != Needs.FUNCTION]
        schema = {"if": {"type": "string", "pattern": "^python:"}, "else": {"enum": built_in}}
    elif kind == click.BOOL:
        schema = {"type": "boolean"}
    elif isinstance(kind, click.Choice) and not option.commas:
        schema = {"enum": list(kind.choices)}
    elif isinstance(kind, click.types.IntParamType | click.types.FloatParamType):
        schema = {"type": "integer" if isinstance(kind, click.types.IntParamType) else "number"}
        for end, word in (("min", "Minimum"), ("max", "Maximum")):
            if (bound := getattr(kind, end, None)) is not None:
                schema[f"exclusive{word}" if getattr(kind, f"{end}_open") else word.lower()] = bound
    return {"description": option.help, **(one_or_many(schema) if option.many else schema)}


def describe_rule():
    def by_task(kind):
        each = {task: {"type": [kind, "null"]} for task in (*TASKS, "other")}
        return closed(each) | {"type": [kind, "object", "null"]}

    def fact(item):
        return {"if": {"type": "null"}, "else": one_or_many(item)}

    flag = {"type": ["boolean", "null"]}
    one_evidence = {"enum": [*(kind.value for kind in Evidence), None]}
    each_evidence = closed(dict.fromkeys((*TASKS, "other"), one_evidence))
    evidence = {"if": {"type": "object"}, "then": each_evidence, "else": one_evidence}
    alpha = {"type": ["number", "null"], "exclusiveMinimum": 0, "maximum": 0.5}
    names = {"items": {"type": "string"}, "minItems": 1}
    parts = {"if": {"type": "array"}, "then": names, "else": {"enum": ["each", None]}}
    facts = {
        "task": fact({"enum": TASKS}),
        "metric": fact({"enum": list(METRICS)}),
        "scores": fact({"enum": [kind.value for kind in ScoreKind]}),
        **dict.fromkeys(("unit_metric", "baseline", "target", "train_data", "retrainable"), flag),
    }
    limits = (f"{tier}_{side}" for tier in ("warn", "block") for side in ("below", "above"))
    settings = {
        "measure": by_task("string"),
        **{limit: {"$ref": "#/$defs/limit"} for limit in limits},
        "evidence": evidence,
        "warn_evidence": evidence,
        "alpha": alpha,
        "warn_alpha": alpha,
        "block_needs": {
            "type": ["object", "null"],
            "additionalProperties": {"type": ["number", "null"]},
        },
        "slices": parts,
        "classes": parts,
        "segments": {"enum": ["each", None]},
        "when": closed(facts) | {"type": ["object", "null"]},
        "optional": flag,
    }
    return {"rule": closed(settings) | {"type": ["object", "null"]}, "limit": by_task("number")}


def describe_waiver():
    text = {"type": "string"}
    digest = "a SHA-256 hash, or its first 12 or more digits"
    properties = {
        "rule": text,
        "reason": text,
        "expires": text | {"format": "date"},
        "slice": text,
        "candidate": text | {"pattern": "^[0-9a-fA-F]{12,64}$", "description": digest},
    }
    return closed(properties, required=["rule", "reason", "expires"])


def policy_schema():
    properties = {
        "version": {"enum": [1]},
        "extends": {
            "description": "A preset, a file relative to this one, or none. Default: default.",
            "type": "string",
        },
        "rules": {"type": "object", "additionalProperties": {"$ref": "#/$defs/rule"}},
        "waivers": {"type": "array", "items": describe_waiver()},
        **{
            name: describe_option(name, option)
            for name, option in OPTIONS.items()
            if option.in_policy
        },
    }
    head = {"$schema": DIALECT, "title": "Steadygate policy"}
    schema = head | closed(properties, required=["version"]) | {"$defs": describe_rule()}
    return json.dumps(schema, indent=2) + "\n"


def describe_type(kind):
    """Return the schema of one of the report's types. Records may gain keys in later releases."""
    origin, arguments = get_origin(kind), get_args(kind)
    if origin is UnionType:
        # In JSON Schema, every integer is a number.
        kinds = [one for one in arguments if one is not int or float not in arguments]
        return {"anyOf": list(map(describe_type, kinds))}
    if origin is tuple:
        return {"type": "array", "items": describe_type(arguments[0])}
    if origin is Mapping:
        return {"type": "object", "additionalProperties": describe_type(arguments[1])}
    if is_dataclass(kind):
        return {"$ref": f"#/$defs/{kind.__name__}"}
    if issubclass(kind, Enum):
        return {"enum": [member.value for member in kind]}
    names = {str: "string", int: "integer", float: "number", bool: "boolean", NoneType: "null"}
    return {"type": names[kind]}


def describe_record(record):
    always = (
        entry.name for entry in fields(record) if entry.default is entry.default_factory is MISSING
    )
    return {
        "description": record.__doc__.splitlines()[0],
        "type": "object",
        "properties": {
            name: describe_type(kind)
            for name, kind in get_type_hints(record).items()
            if kind is not Any
        },
        "required": list(always),
    }


def report_schema():
    records = {
        name: describe_record(kind)
        for name, kind in vars(report).items()
        if isinstance(kind, type) and is_dataclass(kind)
    }
    top = records.pop("Report")
    top["properties"] = {"schema_version": {"const": report.SCHEMA_VERSION}} | top["properties"]
    top["required"] = ["schema_version", "verdict", "task", "primary", "measures", "rules", "error"]
    schema = {"$schema": DIALECT, "title": "Steadygate report"} | top | {"$defs": records}
    return json.dumps(schema, indent=2) + "\n"
