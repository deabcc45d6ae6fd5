"""The XML that describes objects and refers to them."""

import re
from collections.abc import Iterable
from datetime import datetime

from adt_testkit.simulator import object_types as types
from adt_testkit.simulator.object_types import ObjectType
from adt_testkit.simulator.state.repository import MAIN, RepositoryObject, Version, source_path
from adt_testkit.simulator.state.system import System
from adt_testkit.simulator.wire.http import ADT, TEXT
from adt_testkit.simulator.wire.xml import Attributes, Markup, core, element, prefixed, xmlns

RELATIONS = "http://www.sap.com/adt/relations/"
LANGUAGE_VERSIONS = {
    "standard": ("X", "Standard ABAP"),
    "keyUser": ("2", "ABAP for Key Users"),
    "cloudDevelopment": ("5", "ABAP for Cloud Development"),
}
_CLASS_HEAD = re.compile(r"(?im)^\s*CLASS\s+\S+\s+DEFINITION\b([^.]*)")


def timestamp(time: datetime) -> str:
    """Write a time as ADT does."""
    return f"{time:%Y-%m-%dT%H:%M:%SZ}"


def reference(found: RepositoryObject) -> Attributes:
    """Give the attributes that identify an object."""
    return core(uri=found.uri, type=found.type.code, name=found.name)


def references(rows: list[Attributes]) -> Markup:
    """Write `adtcore:objectReferences`."""
    children = (element("adtcore:objectReference", row) for row in rows)
    return element("adtcore:objectReferences", xmlns("adtcore"), *children)


def named_items(items: Iterable[tuple[str, str]], total: int) -> Markup:
    """Write a value help, from names and descriptions. `total` counts those left out too."""
    rows = (
        element(
            "nameditem:namedItem",
            element("nameditem:name", name),
            element("nameditem:description", description),
            element("nameditem:data"),
        )
        for name, description in items
    )
    namespace = {"xmlns:nameditem": "http://www.sap.com/adt/nameditem"}
    count = element("nameditem:totalItemCount", str(total))
    return element("nameditem:namedItemList", namespace, count, *rows)


def link(href: str, relation: str, **more: str | None) -> Markup:
    """Write an `atom:link` with one of ADT's relations."""
    return element("atom:link", {"href": href, "rel": RELATIONS + relation}, more, xmlns("atom"))


def describe(
    system: System, found: RepositoryObject, row: ObjectType, version: str, language: str
) -> Markup:
    """Write the metadata of a source object, as the collection of `row` serves it in a language."""
    shown = {name: part.shown(version) for name, part in found.parts.items()}
    latest = max(shown.values(), key=lambda each: each.serial)
    dialect = "cloudDevelopment" if system.release.cloud else found.language_version
    abap = row.language == "abap"
    feed = "versions" if row in {types.VIEW, types.ACCESS_CONTROL} else "source/main/versions"
    history = _history(found, latest, active=all(each.active for each in shown.values()))
    if row is types.GROUP and not system.release.modern:
        history = {**history, **core(createdAt=None)}
    source_type = "S" if found.extends is None else "X"
    header = found.header(version)
    description = found.translations.get(language, {}).get("description", header.description)
    module = {"releaseState": "notReleased", "processingType": "normal", **header.attributes}
    return element(
        row.root,
        _class_traits(shown[MAIN].text) if row is types.CLASS else None,
        {"abapoo:modeled": False, **xmlns("abapoo")} if row.pool == "CLAS" else None,
        {"group:lockedByEditor": False} if row is types.GROUP else None,
        {"program:programType": found.program_type} if row is types.PROGRAM else None,
        {"srvd:srvdSourceType": source_type} if row is types.SERVICE else None,
        prefixed("fmodule", **module) if row is types.FUNCTION else None,
        prefixed("trans", **{"transformationType": "XSLTProgram", **header.attributes})
        if row is types.TRANSFORMATION
        else None,
        {"abapsource:sourceUri": None if row is types.CLASS else "source/main"},
        prefixed("abapsource", fixPointArithmetic=abap and header.fixed_point),
        prefixed("abapsource", activeUnicodeCheck=abap),
        core(responsible=found.author, masterLanguage=None if found.group else found.language),
        core(masterSystem=system.sid),
        core(abapLanguageVersion=dialect if system.release.modern else None),
        core(name=found.name, type=row.code),
        history,
        core(description=description, descriptionTextLimit=str(longest_description(row))),
        core(language=language),
        {f"xmlns:{row.root.partition(':')[0]}": row.namespace},
        xmlns("abapsource", "adtcore"),
        None if row is types.CLASS else _source_links(MAIN, shown[MAIN], feed),
        container(system, found),
        _context(system, found) if row is types.INCLUDE else None,
        _syntax_configuration(system, dialect) if abap and row.kind != "INCL" else None,
        *(_class_includes(found, shown) if row is types.CLASS else ()),
    )


def longest_description(row: ObjectType) -> int:
    """Give the length of a type's description field."""
    return {"PROG": 70, "FUNC": 74, "FUGR": 40}.get(row.pool, 60)


def _history(found: RepositoryObject, version: Version, *, active: bool) -> Attributes:
    return core(
        changedAt=timestamp(version.time),
        version="active" if active else "inactive",
        createdAt=timestamp(found.created),
        changedBy=version.author,
        createdBy=found.author,
    )


def _source_links(part: str, version: Version, feed: str) -> Markup:
    source = link(source_path(part), "source", type=TEXT, etag=version.etag)
    return Markup(link(feed, "versions") + source)


def container(system: System, found: RepositoryObject) -> Markup:
    """Write the reference to its package or function group."""
    if found.group:
        package = core(packageName=found.package)
        return element("adtcore:containerRef", reference(found.group), package)
    uri = system.repository.packages[found.package].uri
    if not system.release.serves("packages"):
        uri = f"{ADT}vit/wb/object_type/devck/object_name/{uri.rpartition('/')[2].upper()}"
    return element("adtcore:packageRef", core(uri=uri, type="DEVC/K", name=found.package))


def _context(system: System, include: RepositoryObject) -> Markup | None:
    programs = system.repository.main_programs(include)
    return element("include:contextRef", reference(programs[0])) if programs else None


def _syntax_configuration(system: System, dialect: str) -> Markup:
    release, (version, title) = system.release, LANGUAGE_VERSIONS[dialect]
    grammar, basis = f"{ADT}abapsource/parsers/rnd/grammar", release.components["SAP_BASIS"]
    label = title if release.modern else None
    language = element(
        "abapsource:language",
        element("abapsource:version", version),
        element("abapsource:description", label) if label else None,
        link(grammar, "abapsource/parser", type=TEXT, title=label, etag=basis),
    )
    return element("abapsource:syntaxConfiguration", language)


def _class_traits(source: str) -> Attributes:
    head = _CLASS_HEAD.search(source)
    words = " ".join(head[1].upper().split()) if head else ""
    creation = re.search(r"\bCREATE (\w+)", words)
    return prefixed(
        "class",
        final="FINAL" in words.split(),
        abstract="ABSTRACT" in words.split(),
        visibility=creation[1].lower() if creation else "public",
        category="behaviorPool" if "FOR BEHAVIOR OF" in words else "generalObjectType",
        sharedMemoryEnabled="SHARED MEMORY ENABLED" in words,
    )


def _class_includes(found: RepositoryObject, shown: dict[str, Version]) -> list[Markup]:
    return [
        element(
            "class:include",
            {"class:includeType": part, "abapsource:sourceUri": source_path(part)},
            core(name="", type="CLAS/I"),
            _history(found, shown[part], active=shown[part].active),
            _source_links(part, shown[part], f"includes/{part}/versions"),
        )
        for part in (*types.CLASS_INCLUDES, MAIN)
        if part in shown
    ]
