"""JSON schemas of the settings, with which editors complete keys and mark mistakes.

They accept all that the loader does, so they require no key that `extends` could supply, and allow the
`null` that removes one. Only `evsel check` finds every mistake.
"""

from __future__ import annotations

import json
import re
from typing import Any

from pydantic.json_schema import GenerateJsonSchema, JsonSchemaValue

from evsel.config import base
from evsel.config.analysis import Analysis
from evsel.config.layers import EXTENDS

_DRAFT = "http://json-schema.org/draft-07/schema#"
_BOUNDS = {"gt": "exclusiveMinimum", "ge": "minimum", "lt": "exclusiveMaximum", "le": "maximum"}
_NULL = {"type": "null"}
_PATH = {"type": "string"}
_QUOTED_NUMBER = {"type": "string", "pattern": r"^\s*[-+]?[0-9._]+([eE][-+]?[0-9]+)?\s*$"}
_FLAG_WORDS = re.sub(
    "[a-z]", lambda letter: f"[{letter[0]}{letter[0].upper()}]", "true|false|yes|no|on|off|t|f|y|n"
)
_SPELT_FLAG = {"type": "string", "pattern": f"^({_FLAG_WORDS}|0|1)$"}


def analysis_schema() -> str:
    """The schema of an analysis file."""
    schema = _generated()
    keys = schema["properties"]
    keys["samples"]["anyOf"].append(_PATH)
    keys[EXTENDS] = {
        "description": "The analysis files that this one starts from.",
        "anyOf": [_PATH, {"type": "array", "items": _PATH}, _NULL],
    }
    return _text(schema | {"anyOf": [{"required": ["name", "samples"]}, {"required": [EXTENDS]}]})


def samples_schema() -> str:
    """The schema of a file of samples."""
    schema = _generated()
    return _text({"definitions": schema["definitions"], **schema["properties"]["samples"]["anyOf"][0]})


def _text(schema: JsonSchemaValue) -> str:
    return json.dumps({"$schema": _DRAFT, **schema}, indent=1, ensure_ascii=False) + "\n"


def _generated() -> JsonSchemaValue:
    schema = Analysis.model_json_schema(schema_generator=_AsWritten, ref_template="#/definitions/{model}")
    schema["definitions"] = schema.pop("$defs")
    return schema


class _AsWritten(GenerateJsonSchema):
    """Describes values as they may be written, where pydantic describes them as they are once read."""

    def generate_inner(self, schema: Any) -> JsonSchemaValue:
        """After a validator, pydantic leaves bounds under its own names."""
        return {_BOUNDS.get(key, key): value for key, value in super().generate_inner(schema).items()}

    def str_schema(self, schema: Any) -> JsonSchemaValue:
        return super().str_schema(schema) | {"type": ["string", "number", "boolean"]}

    def int_schema(self, schema: Any) -> JsonSchemaValue:
        return {"anyOf": [super().int_schema(schema), _QUOTED_NUMBER]}

    def float_schema(self, schema: Any) -> JsonSchemaValue:
        return {"anyOf": [super().float_schema(schema), _QUOTED_NUMBER]}

    def bool_schema(self, schema: Any) -> JsonSchemaValue:
        return {
            "anyOf": [
                super().bool_schema(schema),
                {"type": "integer", "minimum": 0, "maximum": 1},
                _SPELT_FLAG,
            ]
        }

    def tuple_schema(self, schema: Any) -> JsonSchemaValue:
        described = super().tuple_schema(schema)
        if "prefixItems" in described:
            described["items"] = described.pop("prefixItems")
        return described

    def tagged_union_schema(self, schema: Any) -> JsonSchemaValue:
        return {"anyOf": super().tagged_union_schema(schema)["oneOf"]}

    def function_before_schema(self, schema: Any) -> JsonSchemaValue:
        inner, function = super().function_before_schema(schema), schema["function"]["function"]
        if function is base.OneOrMore.func:
            return {"anyOf": [inner, inner.get("items", {})]}
        # What another function turns into a valid value is not known.
        return inner if function.__module__ == base.__name__ else {"anyOf": [inner, {}]}

    def dict_schema(self, schema: Any) -> JsonSchemaValue:
        values = super().dict_schema(schema).get("additionalProperties", True)
        return {
            "type": "object",
            "additionalProperties": _or_null(values) if isinstance(values, dict) else values,
        }

    def model_fields_schema(self, schema: Any) -> JsonSchemaValue:
        described = super().model_fields_schema(schema)
        described.pop("required", None)
        return described | {
            "properties": {name: _or_null(each) for name, each in described["properties"].items()}
        }

    def field_title_should_be_set(self, schema: Any) -> bool:
        return False

    def default_schema(self, schema: Any) -> JsonSchemaValue:
        is_plain = isinstance(schema.get("default"), str | int | float)
        return super().default_schema(schema) if is_plain else self.generate_inner(schema["schema"])


def _or_null(schema: JsonSchemaValue) -> JsonSchemaValue:
    notes = {key: value for key, value in schema.items() if key in ("description", "default")}
    return {**notes, "anyOf": [{key: value for key, value in schema.items() if key not in notes}, _NULL]}
