"""Creating an object and giving it its first source."""

import re
from collections.abc import Mapping

from attrs import evolve

from adt_core import progress
from adt_core.errors import (
    AdtError,
    AlreadyExists,
    InvalidInput,
    NoSourceYet,
    NotFound,
    Unsupported,
)
from adt_core.objects import types
from adt_core.objects.refs import ObjectRef, object_name
from adt_core.objects.types import ObjectType, Verb
from adt_core.ops import checks, lifecycle
from adt_core.ops.lifecycle import Header
from adt_core.ops.metadata import ObjectInfo, read_info
from adt_core.ops.transport_check import transport_check
from adt_core.runtime.journal import JournalEntry
from adt_core.services import resolve
from adt_core.services.base import Link
from adt_core.services.baselines import Known
from adt_core.services.system import is_cloud
from adt_core.services.writing import guards
from adt_core.services.writing.model import ChangeResult, PartChange, WriteOptions, storable
from adt_core.services.writing.update import activate_if_asked, read_back, write_part
from adt_core.services.writing.window import journalled, locked, send_once

_STRUCTURE_SOURCE = re.compile(
    r"^\s*(define\s+(structure|type)|extend\s+type)\b", re.IGNORECASE | re.MULTILINE
)
_ABAP_USER = re.compile(r"[^@\s]{1,12}")


def new_ref(type: str | ObjectType, name: str, group: str | None, source: str) -> ObjectRef:
    """The reference of an object to be created. A `TABL` is what its source says it is."""
    if name not in {name.upper(), name.lower()}:
        raise InvalidInput(
            f"Object names are upper case: use {name.upper()}, not {name}.",
            hint="Inside the source, the name can keep its mixed case.",
        )
    ref = resolve.as_named(type, name, group)
    if ref.type is types.TABLE and _STRUCTURE_SOURCE.search(source):
        ref = ObjectRef(types.STRUCTURE, name)
    ref.type.require(Verb.CREATE)
    if len(ref.name) > ref.type.max_name:
        raise InvalidInput(
            f"The name of a {ref.type.label} has at most {ref.type.max_name} characters."
        )
    return ref


async def create(
    link: Link,
    ref: ObjectRef,
    texts: Mapping[str, str],
    *,
    package: str,
    description: str | None,
    options: WriteOptions,
) -> ChangeResult:
    """Create the object, and write `texts` to its parts."""
    link = guards.begin(link, options)
    texts = {part: text for part, raw in texts.items() if (text := storable(ref.type, raw))}
    header = await _header(link, ref, object_name(package), description or ref.name)
    result = await _prepare(link, header, texts, options)
    if options.get("dry_run"):
        return evolve(result, dry_run=True)

    progress.report(f"Creating {ref}")
    entry = JournalEntry(
        kind="create",
        type=ref.type.code,
        name=ref.name,
        group=ref.group,
        package=header.package,
        description=header.description,
        transport=result.transport,
        after=texts,
    )
    async with link.memory.turn(ref), journalled(link, entry):
        op = lifecycle.create(header, result.transport)
        notes = await send_once(link.executor, op, lambda: exists(link, ref))
    link.memory.baselines.forget(ref)
    link.memory.resolved.pop((ref.type.name, ref.name), None)
    result = evolve(result, written=True, journal_id=entry.id, notes=tuple(notes))
    if texts:
        try:
            result = await _fill(link, result, options)
        except AdtError as error:
            error.add_note(
                f"{ref} now exists, inactive and without this source: update or delete it."
            )
            raise
    return await activate_if_asked(link, result, options)


async def exists(link: Link, ref: ObjectRef) -> bool:
    try:
        await link.executor.run(read_info(ref))
    except (NoSourceYet, NotFound) as error:
        return isinstance(error, NoSourceYet)
    return True


async def _header(link: Link, ref: ObjectRef, package: str, description: str) -> Header:
    if len(description) > ref.type.max_description:
        raise InvalidInput(f"The description has at most {ref.type.max_description} characters.")
    if ref.container:
        package = (await link.executor.run(read_info(ref.container))).package
    header = Header(
        ref=ref, package=package, description=description, language=link.config.language
    )
    await link.executor.admit(lifecycle.create(header, None))
    await resolve.require_collection(link, ref)
    if await is_cloud(link):
        return evolve(header, language_version="cloudDevelopment")
    user = link.config.user.upper()
    return evolve(header, responsible=user if _ABAP_USER.fullmatch(user) else None)


async def _prepare(
    link: Link, header: Header, texts: Mapping[str, str], options: WriteOptions
) -> ChangeResult:
    ref = header.ref
    info_op, transport_op = read_info(ref), transport_check(ref, header.package)
    wanted = texts and guards.wants_check(link, options)
    check_ops = [checks.check(ref, "inactive", texts)] if wanted else []
    results = await link.executor.batch([info_op, transport_op, *check_ops])
    info = results.get(info_op)
    if isinstance(info, ObjectInfo | NoSourceYet):
        raise AlreadyExists(f"{ref} exists already.")
    if isinstance(info, Unsupported):
        raise Unsupported(f"This system has no objects of type {ref.type.name} in ADT: {info.text}")
    if not isinstance(info, NotFound):
        raise info
    transport = guards.choose_transport(ref, results.get(transport_op), options)
    await link.executor.admit(lifecycle.create(header, transport))
    report = guards.as_report(results.get(check_ops[0])) if check_ops else None
    if report and report.errors and not report.not_checked:
        raise guards.check_failed(ref, list(report.errors))
    return ChangeResult(
        kind="create",
        ref=ref,
        package=header.package,
        written=False,
        is_active=False,
        parts=tuple(PartChange(part, "", texts[part]) for part in ref.type.parts if part in texts),
        transport=transport,
        check=report,
    )


async def _fill(link: Link, result: ChangeResult, options: WriteOptions) -> ChangeResult:
    ref = result.ref
    async with locked(link, ref) as window:
        transport = guards.transport_under(window.lock, result.transport)
        for change in result.parts:
            await write_part(link, window, change, transport, is_new=change.part == "testclasses")
        known = {change.part: Known(change.after, is_whole=True) for change in result.parts}
        result = await read_back(link, window, evolve(result, transport=transport), known)
    result = evolve(result, notes=(*result.notes, *window.notes))
    if result.check and result.check.not_checked:  # SAP checks some types only once they exist.
        report = await guards.run_check(link, ref, None, options)
        problem = f"{ref} exists as a draft, but has syntax errors." if report.errors else None
        result = evolve(result, check=report, problem=result.problem or problem)
    return result
