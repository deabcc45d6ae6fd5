"""Reading the files and SAP's texts of many objects, in few round trips."""

import json
from collections.abc import Mapping, Sequence
from pathlib import PurePosixPath

from attrs import evolve

from adt_core._context.base import ServiceContext
from adt_core._repository import sources
from adt_core._util import progress
from adt_core._write.model import is_alike
from adt_core.abap.skeleton import is_skeleton
from adt_core.abap.text import normalize, source_hash
from adt_core.errors import AdtError, InvalidInput, LogonFailed, NoSourceYet, NotFound, Unsupported
from adt_core.objects import types
from adt_core.objects.types import MAIN, Content
from adt_core.ops import documents
from adt_core.ops.content import PROPERTIES, all_parts, fields_part, is_source
from adt_core.ops.documents.properties import OPTION
from adt_core.ops.documents.text_elements import CATEGORIES, read_pool_state
from adt_core.ops.metadata import ObjectInfo, PartInfo, read_info
from adt_core.ops.source import StoredText, Version
from adt_core.ops.transport_check import transport_check
from adt_core.services.sync import _abapgit, _attributes
from adt_core.services.sync._abapgit import DEFINITION, attributes, plug_ins
from adt_core.services.sync._comparison import FileComparison, SyncRun, key_in_xml
from adt_core.services.sync._model import (
    FolderObject,
)
from adt_core.wire.http import Response
from adt_core.wire.operation import Operation


def read_xml(run: SyncRun, item: FolderObject) -> tuple[list[str | None], dict[str, str]]:
    """The item's XML files as they are now, and the text of each part in them."""
    files = [run.folder.read_exactly(name) for name in item.xml]
    try:
        texts = _abapgit.read(item.ref, files) if files else {}
    except InvalidInput as error:
        raise InvalidInput(f"{' or '.join(item.xml)}: {error.message}", hint=error.hint) from None
    keys = {part: key_in_xml(item.ref, part) for part in item.in_xml}
    return files, {part: texts[key] for part, key in keys.items() if key in texts}


async def compare(run: SyncRun, items: Sequence[FolderObject]) -> list[FileComparison]:
    """Read the files and SAP. What cannot be read, on either side, is the `error` of its object."""
    iso = run.ctx.config.language.upper()
    comparisons = [FileComparison(i, run.state.record(i.key), iso_language=iso) for i in items]
    for comparison in comparisons:
        is_abap = comparison.item.ref.type.content is Content.ABAP
        try:
            _obey_denials(run.ctx, comparison)
            for part, name in comparison.item.sources.items():
                if (text := run.folder.read(name)) is not None:
                    comparison.local[part] = normalize(text, keep_blanks=not is_abap)
            files, texts = read_xml(run, comparison.item)
            comparison.local |= texts
            comparison.local_attributes = _abapgit.attributes_of(comparison.item.ref, files)
        except AdtError as error:
            comparison.error = str(error)
        if MAIN in comparison.item.in_xml and DEFINITION in comparison.record.parts:
            # The table's source file was removed, so its XML takes over.
            comparison.record.parts[MAIN] = comparison.record.parts.pop(DEFINITION)
    progress.report(f"Comparing {len(comparisons)} objects with SAP")
    await _look_up(run.ctx, comparisons)
    # A file does not say whether SAP has its TABL as a table or as a structure.
    tables = [p for p in comparisons if p.item.ref.type is types.TABLE and not (p.info or p.error)]
    for comparison in tables:
        comparison.item = evolve(
            comparison.item, ref=evolve(comparison.item.ref, type=types.STRUCTURE)
        )
    await _look_up(run.ctx, tables)
    present = [comparison for comparison in comparisons if comparison.info and not comparison.error]
    for comparison, texts in zip(present, await _stored(run.ctx, present, "inactive"), strict=True):
        _name_plug_in(comparison)
        _take_all(comparison, texts)
    for comparison in comparisons:
        _drop_unused_pools(comparison)
        if comparison.info and not comparison.error:
            _recover_interrupted_run(run, comparison, await run.ctx.user())
    await _drop_unserved_pools(run.ctx, comparisons)
    await _note_text_drafts(run.ctx, present)
    await _attributes.complete(run.ctx, present)
    return comparisons


def _obey_denials(ctx: ServiceContext, comparison: FileComparison) -> None:
    """A folder is no way to what a denied action would read."""
    item, denied = comparison.item, ctx.executor.policy.denied_calls("documents")
    if "text_elements" in denied:
        comparison.item = item.without(*CATEGORIES)
    if item.ref.type.is_server_driven and "server_driven" in denied:
        raise denied["server_driven"]
    names = {types.DOCUMENTATION: "knowledge_document", types.ENHANCEMENT: "enhancement"}
    call = names.get(item.ref.type) or item.ref.type.label.replace(" ", "_")
    if MAIN in item.in_xml and call in denied:
        raise denied[call]


def _name_plug_in(comparison: FileComparison) -> None:
    """Name the file of a plug-in that the folder lacks, now that its place is known."""
    item = comparison.item
    if not (item.ref.type.is_hooked and item.xml) or PROPERTIES in comparison.local:
        return
    option = json.loads(comparison.stored[PROPERTIES])[OPTION]
    if MAIN in comparison.local or not plug_ins.program_of(option):
        comparison.item, comparison.stored = item.without(PROPERTIES), {}
    else:
        name = PurePosixPath(item.xml[0]).with_name(plug_ins.file_name(item.ref, option))
        comparison.item = evolve(item, files={**item.files, MAIN: str(name)})


def _take_all(comparison: FileComparison, texts: Mapping[str, str]) -> None:
    if unserved := [p for p in comparison.item.in_xml if p in CATEGORIES and p not in texts]:
        if any(map(comparison.local.get, unserved)):
            comparison.left_out.append("This system does not serve its text elements.")
        comparison.item = comparison.item.without(*unserved)
    try:
        for part, text in {**comparison.stored, **texts}.items():
            comparison.take(part, text)
    except InvalidInput as error:
        comparison.error = f"SAP's text cannot be compared with the XML. {error.message}"


def _drop_unused_pools(comparison: FileComparison) -> None:
    """Most objects have no text elements, and then no report or baseline names them."""
    unused = [
        part
        for part in comparison.item.in_xml
        if part in CATEGORIES
        and not (comparison.local.get(part) or comparison.sap.get(part))
        and part not in comparison.record.parts
    ]
    comparison.item = comparison.item.without(*unused)
    for texts in (comparison.local, comparison.sap):
        for part in texts.keys() & {*CATEGORIES, DEFINITION} - comparison.item.files.keys():
            del texts[part]


async def _drop_unserved_pools(ctx: ServiceContext, comparisons: Sequence[FileComparison]) -> None:
    """Ask once whether SAP has text elements, if objects that it lacks have some."""
    new = [c for c in comparisons if not c.info and not c.local.keys().isdisjoint(CATEGORIES)]
    ops = [read_pool_state(comparison.item.ref) for comparison in new[:1]]
    results = await ctx.executor.batch(ops)
    if any(isinstance(results.get(op), Unsupported) for op in ops):
        for comparison in new:
            _take_all(comparison, {})
            _drop_unused_pools(comparison)


async def _note_text_drafts(ctx: ServiceContext, comparisons: Sequence[FileComparison]) -> None:
    """An object's metadata does not tell whether its text elements are a draft."""
    asked = [each for each in comparisons if not each.item.files.keys().isdisjoint(CATEGORIES)]
    ops = [read_pool_state(comparison.item.ref) for comparison in asked]
    results = await ctx.executor.batch(ops)
    for comparison, op in zip(asked, ops, strict=True):
        if isinstance(pool := results.get(op), PartInfo) and comparison.info and not pool.is_active:
            comparison.info = evolve(comparison.info, is_active=False)


_Header = tuple[ObjectInfo, dict[str, str], dict[str, str]]


def _read_header(item: FolderObject) -> Operation[_Header]:
    """Read the metadata, which also has the description, the fields and the attributes."""
    info, part = read_info(item.ref), fields_part(item.ref)

    def decode(response: Response) -> _Header:
        found, wanted = info.decode(response), [part] if part in item.in_xml else []
        texts = {p: documents.editable_text(item.ref, response.body) for p in wanted}
        return found, texts, attributes.served(item.ref, response.body) if item.xml else {}

    return Operation(info.request, decode, info.effect)


async def read_headers(ctx: ServiceContext, comparisons: Sequence[FileComparison]) -> None:
    """Read them again after a write, since SAP takes some descriptions from the source."""
    asked = [each for each in comparisons if each.item.xml]
    ops = [_read_header(comparison.item) for comparison in asked]
    results = await ctx.executor.batch(ops)
    for comparison, op in zip(asked, ops, strict=True):
        if not isinstance(found := results.get(op), AdtError):
            _, texts, comparison.sap_attributes = found
            if PROPERTIES in texts:
                comparison.take(PROPERTIES, texts[PROPERTIES])
    await _attributes.complete(ctx, asked)


async def _look_up(ctx: ServiceContext, comparisons: Sequence[FileComparison]) -> None:
    ops = [_read_header(comparison.item) for comparison in comparisons]
    results = await ctx.executor.batch(ops)
    for comparison, op in zip(comparisons, ops, strict=True):
        ref, info = comparison.item.ref, results.get(op)
        if isinstance(info, NoSourceYet):
            package = (await ctx.executor.run(transport_check(ref))).package
            comparison.info = ObjectInfo(ref=ref, package=package, is_active=False)
            comparison.item = comparison.item.without(*comparison.item.in_xml)
        elif not isinstance(info, AdtError):
            comparison.info, comparison.stored, comparison.sap_attributes = info
        elif isinstance(info, LogonFailed):
            raise info
        elif isinstance(info, Unsupported) and comparison.record.type != ref.type.code:
            continue  # It is absent, unless it was pulled from here: then it is an error.
        elif not isinstance(info, NotFound):
            comparison.error = str(info)


async def read_texts(
    ctx: ServiceContext, comparisons: Sequence[FileComparison], version: Version
) -> list[dict[str, str]]:
    """For each pair the texts by part, as `sap` has them. A failed read becomes its error."""
    found = []
    stored = await _stored(ctx, comparisons, version, with_fields=True)
    for comparison, texts in zip(comparisons, stored, strict=True):
        other = FileComparison(comparison.item, comparison.record)
        _take_all(other, texts)
        found.append({p: text for p, text in other.sap.items() if text or p not in CATEGORIES})
    return found


async def _stored(
    ctx: ServiceContext,
    comparisons: Sequence[FileComparison],
    version: Version,
    *,
    with_fields: bool = False,
) -> list[dict[str, str]]:
    keys = [
        [
            (item.ref, part, version)
            for part in all_parts(item.ref)
            if is_source(item.ref, part)
            or (part in item.in_xml and (with_fields or part != fields_part(item.ref)))
        ]
        for item in (comparison.item for comparison in comparisons)
    ]
    found = await sources.fetch(ctx, (key for own in keys for key in own))
    texts: list[dict[str, str]] = []
    for comparison, own in zip(comparisons, keys, strict=True):
        texts.append({})
        for key in own:
            absent = (NotFound, Unsupported) if key[1] in CATEGORIES else NotFound
            if isinstance(got := found[key], StoredText):
                texts[-1][key[1]] = got.text
            elif not isinstance(got, absent) or key[1:] == (MAIN, "inactive"):
                comparison.error = str(got)
    return texts


async def active_texts(
    ctx: ServiceContext, comparisons: Sequence[FileComparison]
) -> dict[str, dict[str, str]]:
    """By key, the active version of each object that has a draft."""
    drafts = [
        comparison
        for comparison in comparisons
        if comparison.info and not (comparison.info.is_active or comparison.error)
    ]
    texts = await read_texts(ctx, drafts, "active")
    return {comparison.item.key: own for comparison, own in zip(drafts, texts, strict=True)}


def _recover_interrupted_run(run: SyncRun, comparison: FileComparison, user: str) -> None:
    """Record the writes of an earlier run that landed after its last save of the state."""
    record, info, key = comparison.record, comparison.info, comparison.item.key
    us = {"", user}
    if record.creating and info:
        if info.created_by.upper() in us and run.covers(info.package):
            record.created_by_this_manifest = record.creating
        else:
            record.parts.clear()
        record.creating = None
    for part, base in record.parts.items():
        now = comparison.sap.get(part, "")
        if base.sending is None or source_hash(now) == base.sap:
            continue
        sent = run.state.text(base.sending)
        if source_hash(now) == base.sending or (sent is not None and is_alike(sent, now)):
            run.state.set_baseline(key, part, now, base.sending_from)
        elif (
            base.sap is None
            and info
            and info.changed_by.upper() in us
            and _is_as_created(info, now)
        ):
            run.state.set_baseline(key, part, now, None)


def _is_as_created(info: ObjectInfo, text: str) -> bool:
    """Whether the text is what SAP gives a new object. A new table has one field."""
    if info.ref.type.content is Content.ABAP:
        return is_skeleton(text)
    if info.ref.type.content is Content.DOCUMENT:  # Its lists are written after the create.
        return not any(isinstance(value, list) and value for value in json.loads(text).values())
    is_table = info.ref.type in types.TABLE_OR_STRUCTURE
    return not text or (is_table and not info.is_active and text.count(";") < 2)
