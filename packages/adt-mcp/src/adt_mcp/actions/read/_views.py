"""Source and its structure as text for a model."""

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING

from adt_core.objects.types import MAIN, Content

if TYPE_CHECKING:
    from adt_core import Source
    from adt_core.abap.cds import CdsElement
    from adt_core.abap.outline import Block
    from adt_core.abap.signature import Signature
    from adt_core.services.objects import Download, Excerpt, IncludeSize, ObjectInfo, Outline

_PARAMETER_KINDS = ("importing", "exporting", "changing", "tables", "exceptions", "raising")
_INCLUDE = re.compile(r"^ *INCLUDE +([\w/]+)(?: +IF +FOUND)? *\.", re.IGNORECASE | re.MULTILINE)


def version_notes(found: "Sequence[Source]", asked: str) -> list[str]:
    """Notes on a source that is not in the version asked for, has a draft, or is empty."""
    notes = []
    if asked == "inactive" and found and not any(source.has_draft for source in found):
        notes.append("[No inactive draft exists for this object; this is the active version.]")
    for source in found:
        label = source.ref.label(source.part)
        if asked == "active" and source.version == "inactive":
            notes.append(f"[{label} has no active version yet; this is its draft.]")
        elif asked == "active" and source.has_draft:
            notes.append(f"[An inactive draft exists of {label}: read it with version=inactive.]")
        if not source.text and len(found) == 1:
            notes.append(f"[{label} exists, but its source is empty.]")
    return list(dict.fromkeys(notes))


def include_note(sizes: "Sequence[IncludeSize]") -> str:
    named = ", ".join(
        f"{each.part} (NOT READ: {each.error})"
        if each.error
        else f"{each.part} ({each.lines} lines, {each.characters} characters)"
        for each in sizes
    )
    return named and f"[More code is in these includes; read one with include=NAME: {named}.]"


def included(found: "Sequence[Source]") -> str:
    """A note on the includes of a program, which are objects of their own and were not read."""
    if len(found) != 1 or found[0].ref.type.content is not Content.ABAP:
        return ""
    names = ", ".join(dict.fromkeys(name.upper() for name in _INCLUDE.findall(found[0].text)))
    return names and f"Not covered are the includes {names}. Read each with type=INCL."


def place(source: "Source") -> str:
    return source.ref.name if source.ref.group else source.part


def excerpt(found: "Excerpt") -> str:
    """The lines under an ABAP comment that says where they are."""
    where = f"{place(found.source)}:{found.start_line}-{found.end_line}"
    head = (
        f"{found.owner}=>{found.name} {where}"
        if found.name
        else f"{where} of {found.source.line_count}"
    )
    return f"* {head}\n{found.text}"


def concatenated(found: "Sequence[Source]") -> str:
    return "\n\n".join(f"* === {s.ref.label(s.part)} ===\n{s.text}" for s in found)


def outlines(found: "Sequence[Outline]") -> str:
    return "\n".join(
        line
        for part in found
        for line in (
            f"{place(part.source)} ({part.source.line_count} lines)",
            *_blocks(part.blocks, 1),
        )
    )


def _blocks(blocks: "Sequence[Block]", depth: int) -> Iterator[str]:
    from adt_core.abap.outline import Kind

    for block in blocks:
        kind = "" if block.kind in {Kind.METHOD, Kind.EVENT} else f" {block.kind.upper()}"
        yield f"{'  ' * depth}{block.name}{kind} {block.start_line}-{block.end_line}"
        yield from _blocks(block.children, depth + 1)


def method_list(found: "Sequence[Outline]", owner: str | None) -> str:
    lines, heading = [], ""
    for part in found:
        for method in part.methods:
            if owner and owner.lower() != method.owner.lower():
                continue
            if heading != (heading := f"{method.owner.lower()} ({place(part.source)})"):
                lines.append(heading)
            lines.append(
                "  " + " ".join(filter(None, [method.lines, method.visibility, method.signature]))
            )
    if lines or not found:
        return "\n".join(lines) or "No methods."
    whose = f" of a class {owner.lower()}" if owner else ""
    places = ", ".join(place(part.source) for part in found)
    return f"{found[0].source.ref} has no methods{whose} in: {places}."


def info(found: "ObjectInfo", hashes: Mapping[str, str]) -> str:
    lines = [
        f"{found.ref} {found.description}",
        f"package: {found.package}",
        f"status: {'active' if found.is_active else 'inactive (a draft waits for activation)'}",
        f"changed: {found.changed_at} by {found.changed_by}",
        f"created: {found.created_at} by {found.created_by}",
    ]
    if found.processing_type:
        lines.append(f"processingType: {found.processing_type} {found.update_task_kind}".rstrip())
    if found.ref.type.is_classic_program:
        lines.append(f"fixPointArithmetic: {str(found.fixed_point_arithmetic).lower()}")
    for part in found.parts:
        flags = ("" if part.is_active else " INACTIVE") + (
            f" hash={hashes[part.name]}" if part.name in hashes else ""
        )
        lines.append(f"{part.name}: {part.changed_at} by {part.changed_by}{flags}")
    return "\n".join(lines + ([f"hash: {hashes[MAIN]}"] if hashes and not found.parts else []))


def structured(found: "ObjectInfo", parts: "Sequence[Source]") -> dict[str, object]:
    texts = {source.part: source.text for source in parts if source.has_code}
    metadata = {
        "name": found.ref.name,
        "description": found.description,
        "language": found.language,
        "category": found.category,
        "package": found.package,
        "fixPointArithmetic": found.fixed_point_arithmetic,
        "abapLanguageVersion": found.language_version,
        "partsWithDraft": [source.part for source in parts if source.has_draft],
    }
    return {"metadata": metadata} | {part: texts.get(part) for part in found.ref.type.parts}


def download(saved: "Download") -> str:
    from adt_core.services.objects import Outline

    lines = [f"Saved {path}" for path in saved.files]
    abap = [Outline(s) for s in saved.files.values() if s.ref.type.content is Content.ABAP]
    return "\n".join(filter(None, [*lines, *saved.notes, outlines(abap)]))


def elements(found: "Sequence[CdsElement]") -> str:
    def line(element: "CdsElement") -> str:
        origin = f" = {element.expression}" if element.expression not in {"", element.name} else ""
        kind = "" if element.kind == "field" else f" [{element.kind}]"
        return f"{'key ' if element.is_key else ''}{element.name}{origin}{kind}"

    return "\n".join(map(line, found)) or "The source lists no elements."


def signature(found: "Signature") -> dict[str, list[dict[str, object]]]:
    by_kind: dict[str, list[dict[str, object]]] = {kind: [] for kind in _PARAMETER_KINDS}
    for p in found.parameters:
        fields: dict[str, object] = {"kind": p.kind, "name": p.name.upper(), "type": p.type}
        fields |= {"byValue": p.by_value, "default": p.default, "optional": p.optional}
        by_kind[p.kind].append({key: value for key, value in fields.items() if value})
    return by_kind
