"""Keeping the values of documents, and writing them as XML."""

import base64
import json
from collections.abc import Mapping

from adt_testkit.simulator import metadata
from adt_testkit.simulator import object_types as types
from adt_testkit.simulator.documents.layouts import LAYOUTS, MESSAGE
from adt_testkit.simulator.documents.schema import Shape, Values
from adt_testkit.simulator.state.repository import MAIN, RepositoryObject, Version
from adt_testkit.simulator.state.system import System
from adt_testkit.simulator.wire.xml import Markup, core, element, prefixed, xmlns

_VERSIONED = (
    types.DOMAIN,
    types.DATA_ELEMENT,
    types.TABLE_TYPE,
    types.LOCK_OBJECT,
    types.DOCUMENTATION,
)


def blank(row: types.ObjectType) -> Values:
    """Give the values of an empty document."""
    if row not in LAYOUTS:
        raise ValueError(f"A {row.kind} is source text, not a document.")
    layout = LAYOUTS[row]
    return {"description": ""} | layout.shape.blank() | dict.fromkeys(layout.hidden, "")


def load(version: Version) -> Values:
    """Read a stored version."""
    return dict(json.loads(version.text))


def newest(found: RepositoryObject) -> Values:
    """Read the draft if there is one."""
    return load(found.parts[MAIN].newest)


def changed(row: types.ObjectType, values: Values, given: Mapping[str, object]) -> Values:
    """Set the fields that a test names, and refuse those that the type lacks."""
    _check_keys(row, values, given)
    values = values | dict(given)
    for key, shape in LAYOUTS[row].shape.lists().items():
        values[key] = [_entry(row, shape, entry) for entry in values[key]]
    return values


def _entry(row: types.ObjectType, shape: Shape, given: Values) -> Values:
    known = shape.blank() | ({"long_text": ""} if shape is MESSAGE else {})
    _check_keys(row, known, given)
    return known | given


def _check_keys(row: types.ObjectType, known: Values, given: Mapping[str, object]) -> None:
    if unknown := sorted(given.keys() - known.keys()):
        raise ValueError(f"A {row.kind} has no field {unknown[0]!r}, only {', '.join(known)}.")


def save(
    system: System, found: RepositoryObject, values: Values, user: str, *, active: bool = False
) -> None:
    """Store a version, with what SAP derives. A message class is always active."""
    row = found.type
    if row is types.DOMAIN:
        values["fixed_values"] = [
            entry | {"position": number} for number, entry in enumerate(values["fixed_values"], 1)
        ]
    elif row is types.DATA_ELEMENT and values["type_kind"] == "domain":
        domain = system.repository.objects.get((types.DOMAIN.pool, values["type_name"]))
        source = newest(domain) if domain else blank(types.DOMAIN)
        values |= {key: source[key] for key in ("data_type", "length", "decimals")}
    elif row is types.MESSAGE_CLASS:
        active = True
        values["messages"] = [
            entry | {"documented": bool(entry.get("long_text"))}
            for entry in sorted(values["messages"], key=lambda entry: str(entry["number"]))
        ]
    elif row is types.LOCK_OBJECT and active:
        values["modules"] = [{"name": f"{verb}QUEUE_{found.name}"} for verb in ("EN", "DE")]
    elif row is types.BINDING:
        values["implementation"] = found.name
        values["service_name"] = values["service_name"] or found.name
    elif row is types.DOCUMENTATION:
        values["ref_name"] = found.name
        if all(node["id"] != found.name for node in values["nodes"]):
            values["nodes"] = [{"id": found.name, "text": "", "short_text": ""}, *values["nodes"]]
    found.description = values["description"]
    found.save(MAIN, json.dumps(values, indent=2, ensure_ascii=False), user, active=active)


def describe(system: System, found: RepositoryObject, version: Version, language: str) -> Markup:
    """Write one version of the document. What is not translated comes in the original."""
    row, layout, values = found.type, LAYOUTS[found.type], load(version)
    values |= found.translations.get(language, {})
    if row is types.DOCUMENTATION:
        for node in values["nodes"]:
            node["text"] = base64.encodebytes(node["text"].encode()).decode().rstrip()
            node["short_text"] = base64.b64encode(node["short_text"].encode()).decode()
    content = layout.shape.inside(layout.prefix, values)
    if row is types.MESSAGE_CLASS:
        content = [_message(found, entry) for entry in values["messages"]]
    classic = row.root.startswith("adtcore:")
    dialect = "cloudDevelopment" if system.release.cloud else found.language_version
    return element(
        row.root,
        prefixed(
            "srvb", published=found.claims_published, bindingCreated=bool(found.parts[MAIN].active)
        )
        if row is types.BINDING
        else None,
        core(responsible=found.author, masterLanguage=found.language, masterSystem=system.sid),
        core(abapLanguageVersion=dialect if system.release.modern and not classic else None),
        core(name=found.name, type=row.code, changedAt=metadata.timestamp(version.time)),
        None
        if row is types.AUTHORIZATION_FIELD
        else core(version="active" if version.active else "inactive"),
        core(changedBy=version.author, createdBy=None if classic else found.author),
        core(description=values["description"], language=language),
        None if classic else {f"xmlns:{row.root.partition(':')[0]}": row.namespace},
        xmlns("adtcore"),
        metadata.link("versions", "versions") if row in _VERSIONED else None,
        metadata.container(system, found),
        *content,
    )


def _message(found: RepositoryObject, entry: Values) -> Markup:
    uri, relation = f"{found.uri}/messages/{entry['number']}", "messageclasses/messages"
    long_text = metadata.link(f"{uri}/longtext?language=E", f"{relation}/longtext")
    links = [long_text] if entry["documented"] else []
    return MESSAGE.write("mc", entry, *links, metadata.link(uri, relation))
