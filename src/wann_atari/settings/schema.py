"""A JSON schema of the settings, with which editors complete keys and mark mistakes.

It accepts what the loader accepts: a file that holds only some keys, and values as people type
them. The loader stays the judge of all that depends on several settings.
"""

from collections.abc import Iterable
from typing import Any

from pydantic.json_schema import GenerateJsonSchema, JsonSchemaValue

from wann_atari.settings.descriptions import KeyPath, config_entries
from wann_atari.settings.games import all_games
from wann_atari.settings.load import RESOLVED_FORMAT, RESOLVED_KEY
from wann_atari.settings.model import THESIS_ORDER, GameSettings, StudySettings

_LIMITS = {"ge": "minimum", "le": "maximum", "gt": "exclusiveMinimum", "lt": "exclusiveMaximum"}
_DECIMAL = r"[-+]?(\d[\d_]*\.?[\d_]*|\.\d[\d_]*)([eE][-+]?\d+)?"
_COUNT = rf"{_DECIMAL} ?[kKmMbB]?|\d[\d_,\s]*|0[xXoObB][\da-fA-F_]+"
_TRUTH_WORDS = ("true", "false", "yes", "no", "on", "off", "t", "f", "y", "n", "0", "1")
_SCALAR = ["string", "number", "boolean"]  # as a name, 2024 and `true` are text


def settings_schema() -> dict[str, Any]:
    schema = StudySettings.model_json_schema(schema_generator=_AsTyped)
    blocks, properties = schema["$defs"], schema["properties"]
    _describe(schema, (), blocks)
    _suggest(properties["games"], all_games())
    _suggest(properties["agents"], THESIS_ORDER)
    properties[RESOLVED_KEY] = {
        "enum": [RESOLVED_FORMAT, str(RESOLVED_FORMAT)],
        "description": "marks a file that holds all of a study's settings",
    }
    of_a_game = {key: properties[key] for key in GameSettings.model_fields}
    blocks["GameSettings"] = _block(of_a_game)
    properties["overrides"]["additionalProperties"] = {"$ref": "#/$defs/GameSettings"}
    return {"$schema": _AsTyped.schema_dialect, "title": "wann-atari settings", **schema}


class _AsTyped(GenerateJsonSchema):
    """The loader reads every value as text. An editor has made numbers of some by then."""

    def int_schema(self, schema: Any) -> JsonSchemaValue:
        return super().int_schema(schema) | _or_text("integer", _COUNT, "500, 250k, 10M or 1e7")

    def float_schema(self, schema: Any) -> JsonSchemaValue:
        return super().float_schema(schema) | _or_text("number", _DECIMAL, "0.25 or 1e-4")

    def bool_schema(self, schema: Any) -> JsonSchemaValue:
        words = {"type": "string", "pattern": _any_case(_TRUTH_WORDS)}
        digits = {"type": "integer", "minimum": 0, "maximum": 1}
        return {"anyOf": [{"type": "boolean"}, words, digits]}

    def str_schema(self, schema: Any) -> JsonSchemaValue:
        return super().str_schema(schema) | {"type": _SCALAR}

    def nullable_schema(self, schema: Any) -> JsonSchemaValue:
        unset = {"type": ["null", "string"], "pattern": _any_case(["none", "null"])}
        return {"anyOf": [self.generate_inner(schema["schema"]), unset]}

    def dict_schema(self, schema: Any) -> JsonSchemaValue:
        return super().dict_schema(schema) | {"type": ["object", "null"]}

    def model_schema(self, schema: Any) -> JsonSchemaValue:
        """A heading with nothing under it changes nothing. Docstrings are for programmers."""
        block = super().model_schema(schema) | {"type": ["object", "null"]}
        return {key: block[key] for key in block if key not in ("title", "description")}

    def function_before_schema(self, schema: Any) -> JsonSchemaValue:
        """One item, or several with commas between them, may stand for a list."""
        inner = super().function_before_schema(schema)
        if inner.get("type") != "array":
            return inner
        may_be_empty = schema["function"]["function"](None) is not None
        others = [{"type": "string", "pattern": ","}, *[{"type": "null"}] * may_be_empty]
        return {"anyOf": [inner, inner["items"], *others]}

    def default_schema(self, schema: Any) -> JsonSchemaValue:
        """An editor would write a block's default out in full."""
        field = super().default_schema(schema)
        if isinstance(field.get("default"), dict):
            del field["default"]
        return field

    def generate_inner(self, schema: Any) -> JsonSchemaValue:
        """Limits that follow a validator come under pydantic's own names."""
        inner = super().generate_inner(schema)
        misplaced = ("minLength", "maxLength") if "anyOf" in inner else ()  # a list's, on its text
        return {_LIMITS.get(key, key): inner[key] for key in inner if key not in misplaced}

    def field_is_required(self, field: Any, total: bool) -> bool:
        return False

    def field_title_should_be_set(self, schema: Any) -> bool:
        return False

    def sort(self, value: JsonSchemaValue, parent_key: str | None = None) -> JsonSchemaValue:
        return value


def _or_text(kind: str, pattern: str, examples: str) -> JsonSchemaValue:
    return {
        "type": [kind, "string"],
        "pattern": rf"^\s*({pattern})\s*$",
        "patternErrorMessage": f"Expected a number such as {examples}.",  # YAML's language server
    }


def _any_case(words: Iterable[str]) -> str:
    """A schema's patterns take no flags."""
    spelt = ("".join(f"[{letter.upper()}{letter}]" for letter in word) for word in words)
    return f"^({'|'.join(spelt)})$"


def _block(properties: dict[str, Any]) -> JsonSchemaValue:
    return {"type": ["object", "null"], "properties": properties, "additionalProperties": False}


def _suggest(names: JsonSchemaValue, known: Iterable[str]) -> None:
    """Other names stay allowed: games have several spellings, and users add agents."""
    names["anyOf"][0]["items"] = {**names["anyOf"][0]["items"], "examples": list(known)}


def _describe(block: JsonSchemaValue, path: KeyPath, blocks: dict[str, Any]) -> None:
    """Give each key without a description of its own its comment in config.yaml."""
    for key, field in block.get("properties", {}).items():
        if entry := config_entries().get((*path, key)):
            if entry.comment:
                field.setdefault("description", entry.comment)
            if reference := field.get("anyOf", [field])[0].get("$ref"):
                _describe(blocks[reference.rpartition("/")[2]], (*path, key), blocks)
