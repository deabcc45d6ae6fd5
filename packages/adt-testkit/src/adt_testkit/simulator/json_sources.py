"""The JSON source of server-driven objects: its schemas, and the form in which SAP keeps it.

The schemas are reduced. Only those of number range and log objects describe the type's own keys.
"""

import json
from typing import Any

from adt_testkit.simulator.object_types import ObjectType
from adt_testkit.simulator.state.repository import RepositoryObject
from adt_testkit.simulator.wire import errors

Schema = dict[str, Any]
JSON = "application/json"
_FLAG = {"type": "boolean"}


def _text(length: int) -> Schema:
    return {"type": "string", "maxLength": length}


def _object(required: str, **properties: Schema) -> Schema:
    shape = {"type": "object", "properties": properties, "required": required.split()}
    return shape | {"additionalProperties": False}


_HEAD = {
    "formatVersion": {"type": "string", "const": "1"},
    "header": _object(
        "description originalLanguage",
        description=_text(60),
        originalLanguage=_text(2),
        abapLanguageVersion={
            "enum": ["standard", "keyUser", "cloudDevelopment"],
            "default": "standard",
        },
    ),
}
_OWN = {
    "NROB": {
        "interval": _object(
            "numberLengthDomain percentWarning",
            numberLengthDomain=_text(30),
            percentWarning={"type": "number", "minimum": 0.1, "maximum": 99.9, "multipleOf": 0.1},
            subType=_text(30),
            untilYear=_FLAG,
            rolling=_FLAG,
            prefix=_FLAG,
        ),
        "configuration": _object(
            "buffering bufferedNumbers",
            buffering={"enum": ["mainBuffer", "parallel", "none"]},
            bufferedNumbers={"type": "integer", "minimum": 0},
        ),
    },
    "APLO": {
        "subobjects": {
            "type": "array",
            "items": _object("name description", name=_text(20), description=_text(60)),
        }
    },
}


def schema(row: ObjectType) -> Schema:
    """Give the schema of a type's source."""
    whole = _HEAD | _OWN.get(row.kind, {})
    dialect = {"$schema": "https://json-schema.org/draft/2020-12/schema"}
    is_open = row.kind not in _OWN
    return dialect | _object(" ".join(whole), **whole) | {"additionalProperties": is_open}


def first_source(new: RepositoryObject) -> str:
    """Give the source of an object that was just created."""
    header = {"description": new.description, "originalLanguage": new.language.lower()}
    return json.dumps({"formatVersion": "1", "header": header}, indent=2, ensure_ascii=False)


def accept(found: RepositoryObject, text: str) -> tuple[str, str]:
    """Give the text to store and its description: in the schema's order, without defaults."""
    try:
        values = _kept(schema(found.type), json.loads(text))
        description = values["header"]["description"]
    except (ValueError, LookupError, TypeError, AttributeError):
        raise errors.invalid_data("The JSON source could not be deserialized") from None
    values["header"]["originalLanguage"] = found.language.lower()
    return json.dumps(values, indent=2, ensure_ascii=False), description


def _kept(shape: Schema, value: Any) -> Any:
    if "items" in shape:
        return [_kept(shape["items"], each) for each in value]
    if "properties" not in shape:
        return value
    known = shape["properties"]
    if value.keys() - known.keys() and not shape["additionalProperties"]:
        raise KeyError
    return {
        key: _kept(known.get(key, {}), value[key])
        for key in {**known, **value}
        if key in value
        and (
            key in shape["required"] or value[key] not in ("", 0, known.get(key, {}).get("default"))
        )
    }
