"""Creating an object and giving it its first content."""

import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from itertools import pairwise

from attrs import evolve, field, frozen

from adt_core import progress
from adt_core.abap import cds
from adt_core.abap.extensions import extension_of
from adt_core.abap.function_source import compose
from adt_core.abap.signature import FunctionParameter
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
from adt_core.objects.types import MAIN, Content, ObjectType, Verb
from adt_core.ops import checks, documents, lifecycle
from adt_core.ops.lifecycle import Header
from adt_core.ops.metadata import ObjectInfo, read_info
from adt_core.ops.source import StoredText
from adt_core.ops.transport_check import transport_check
from adt_core.runtime.journal import JournalEntry
from adt_core.services import authors, checking, recording, resolve
from adt_core.services.base import Link
from adt_core.services.baseline_store import Sighting
from adt_core.services.system import is_cloud
from adt_core.services.writing import guards, parts, settling
from adt_core.services.writing.model import (
    ChangeResult,
    PartChange,
    WriteOptions,
    document_fields,
    storable,
)
from adt_core.services.writing.review import review
from adt_core.services.writing.shell import create_shell, delete_shell, require_locks
from adt_core.services.writing.update import activate_if_asked
from adt_core.services.writing.window import Window, journal_entry, journalled, locked

_EXTENSIBLE = {types.BEHAVIOR_DEFINITION, types.SERVICE_DEFINITION, types.STRUCTURE}
_ABAP_USER = re.compile(r"[^@\s]{1,12}")


@frozen(kw_only=True)
class NewObject:
    """An object to be created. The members of a function group take its package."""

    type: str | ObjectType
    name: str
    source: str = ""
    includes: Mapping[str, str] = field(factory=dict)
    """The texts of a class's includes."""
    fields: Mapping[str, object] = field(factory=dict)
    """The content of a type that has no source, such as a domain."""
    parameters: Sequence[FunctionParameter] | None = None
    """The signature of a function module."""
    description: str | None = None
    package: str | None = None
    """By default `$TMP`."""
    group: str | None = None
    transport: str | None = None
    document: str | None = None
    """All fields as the journal holds them, in place of `fields`."""
    fixed_point_arithmetic: bool = True
    """Of a program or function group. Without it, ABAP SQL takes no host variables with `@`."""

    @property
    def ref(self) -> ObjectRef:
        """A `TABL` is what its source says it is."""
        if self.name not in {self.name.upper(), self.name.lower()}:
            raise InvalidInput(
                f"Object names are upper case: use {self.name.upper()}, not {self.name}.",
                hint="Inside the source, the name can keep its mixed case.",
            )
        ref = resolve.as_named(self.type, self.name, self.group)
        if ref.type in {types.TABLE, types.STRUCTURE} and self.source.strip():
            is_table = _defines_table(storable(ref.type, self.source))
            ref = ObjectRef(types.TABLE if is_table else types.STRUCTURE, ref.name)
        ref.type.require(Verb.CREATE)
        for what, text, limit in [
            ("name", ref.name, ref.type.max_name),
            ("description", self.description or "", ref.type.max_description),
        ]:
            if len(text) > limit:
                raise InvalidInput(f"The {what} of {ref} may have at most {limit} characters.")
        return ref

    @property
    def texts(self) -> dict[str, str]:
        """The content by part, main first."""
        ref, source = self.ref, self.source
        given = document_fields(ref, self.fields, source)
        if ref.type.content is Content.DOCUMENT:
            named = {"description": self.description or ref.name}
            return {MAIN: self.document or documents.change(ref, "", named | given)}
        if ref.type is types.FUNCTION and (source.strip() or self.parameters):
            source = compose(ref.name, storable(ref.type, source), self.parameters)
        raw = {MAIN: source} | {ref.type.part(part): text for part, text in self.includes.items()}
        return {
            part: text for part in ref.type.parts if (text := storable(ref.type, raw.get(part, "")))
        }


def comment_block_note(ref: ObjectRef, source: str) -> str:
    has_block = ref.type is types.FUNCTION and any(
        line.startswith('*"') for line in source.split("\n")
    )
    return (
        'The block of *" lines was left out: ADT has the signature in the FUNCTION statement.'
        if has_block
        else ""
    )


def _defines_table(source: str) -> bool:
    words = [token.text.lower() for token in cds.tokenize(source)]
    pairs = set(pairwise(words))
    return not pairs & {("define", "structure"), ("define", "type"), ("extend", "type")}


@frozen
class Creation:
    """A creation that has passed every check."""

    header: Header
    preview: ChangeResult


async def create(link: Link, new: NewObject, options: WriteOptions) -> ChangeResult:
    link = guards.begin(link, options, new.name.upper())
    plan = await prepare(link, new, options)
    if options.get("dry_run"):
        return evolve(plan.preview, dry_run=True)
    verdict = await review(link, [plan.preview], options)
    result = (await commit(link, plan, options)).noted(*verdict.notes)
    return await activate_if_asked(link, result, options)


async def prepare(
    link: Link, new: NewObject, options: WriteOptions, group_package: str | None = None
) -> Creation:
    """`group_package` is that of a function group which is yet to be created."""
    ref, texts = new.ref, new.texts
    options = options | WriteOptions(transport=new.transport or options.get("transport"))
    header = await _header(link, new, group_package)
    gate_op = lifecycle.create(header, None)
    if group_package:
        gate_op = evolve(gate_op, targets=(), package=group_package)
    await link.executor.admit(gate_op)
    await resolve.require_collection(link, ref)
    changes = tuple(PartChange(part, "", text) for part, text in texts.items())
    notes = await guards.run_local_checks(link, ref, changes, options)

    info_op, transport_op = read_info(ref), transport_check(ref, header.package)
    wanted = guards.wants_check(link, ref, texts, options)
    is_checkable = not (ref.type in checking.PROGRAMS or header.extension)
    check_ops = [checks.check(ref, "inactive", texts)] if wanted and is_checkable else []
    results = await link.executor.batch([info_op, transport_op, *check_ops])
    _require_free(ref, results.get(info_op))
    transport = await recording.choose(
        link, ref, results.get(transport_op), options.get("transport"), new_in=header.package
    )
    await link.executor.admit(evolve(gate_op, transport=transport))
    if texts:
        await require_locks(link)
    report = checking.NOT_YET if wanted else None
    report = guards.as_report(results.get(check_ops[0])) if check_ops else report
    if report and report.errors and not report.not_checked:
        raise guards.check_failed(ref, list(report.errors))
    preview = ChangeResult(
        kind="create",
        ref=ref,
        package=header.package,
        written=False,
        is_active=False,
        parts=changes,
        transport=transport,
        description=header.description,
        check=report,
    )
    return Creation(header, preview.noted(*notes, comment_block_note(ref, new.source)))


async def commit(link: Link, plan: Creation, options: WriteOptions) -> ChangeResult:
    result, ref = plan.preview, plan.header.ref
    progress.report(f"Creating {ref}")
    entry = journal_entry(link, result, plan.header.description)
    if Verb.ACTIVATE in ref.type.verbs:
        for part in ref.type.parts:
            await authors.note_write(link, ref, part, None)
    async with link.memory.turn(ref), journalled(link, entry):
        notes = await create_shell(link, plan.header, result.transport)
    link.baselines.start_anew(ref)
    link.memory.resolved.pop((ref.type.name, ref.name), None)
    result = evolve(result, written=True, journal_id=entry.id).noted(*notes)
    entry = await settling.journal_generated(link, entry)
    # The skeleton counts as the caller's text. Not so a group's, which SAP goes on changing.
    is_bare = ref.type is not types.FUNCTION_GROUP and all(c.part != MAIN for c in result.parts)
    if is_bare and (own := entry.after.get(MAIN)):
        link.baselines.set(ref, MAIN, Sighting(own), own)
    return await _fill(link, result, entry, options) if result.parts else result


async def _header(link: Link, new: NewObject, group_package: str | None) -> Header:
    ref, package = new.ref, group_package or object_name(new.package or "$TMP")
    if ref.container and not group_package:
        package = (await link.executor.run(read_info(ref.container))).package
    user, cloud = await link.user(), await is_cloud(link)
    return Header(
        ref=ref,
        package=package,
        description=new.description or ref.name,
        language=link.config.language,
        responsible=user if _ABAP_USER.fullmatch(user) and not cloud else None,
        language_version="cloudDevelopment" if cloud else None,
        document=new.texts[MAIN] if ref.type.content is Content.DOCUMENT else None,
        extension=extension_of(new.texts.get(MAIN, "")) if ref.type in _EXTENSIBLE else None,
        fixed_point_arithmetic=new.fixed_point_arithmetic,
    )


def _require_free(ref: ObjectRef, info: ObjectInfo | AdtError) -> None:
    if isinstance(info, ObjectInfo | NoSourceYet):
        raise AlreadyExists(f"{ref} exists already.")
    if isinstance(info, Unsupported):
        raise Unsupported(f"This system has no objects of type {ref.type.name} in ADT: {info.text}")
    if not isinstance(info, NotFound):
        raise info


async def _fill(
    link: Link, result: ChangeResult, entry: JournalEntry, options: WriteOptions
) -> ChangeResult:
    ref, is_deleted = result.ref, False
    try:
        async with locked(link, ref) as window:
            transport = guards.transport_under(window.lock, result.transport)
            try:
                await _write(link, window, result.parts[0], transport)
            except AdtError as refusal:
                is_deleted = await delete_shell(link, window, refusal, transport)
                raise
            for change in result.parts[1:]:
                await _write(link, window, change, transport)
            known = {change.part: Sighting(change.after) for change in result.parts}
            result = await parts.read_back(
                link, window, evolve(result, transport=transport), known, entry
            )
    except AdtError as error:
        if is_deleted:
            with suppress(OSError):
                link.journal.discard(entry)
            error.add_note(f"The empty {ref} was deleted again: correct the call and repeat it.")
            raise
        await settling.journal_failed_fill(link, entry, error)
        lacks = "perhaps without" if error.leaves_doubt else "without"
        error.add_note(
            f"{ref} now exists, inactive and {lacks} all this content: update or delete it."
        )
        raise
    return await _checked_late(link, result.noted(*window.notes), options)


async def _write(link: Link, window: Window, change: PartChange, transport: str | None) -> None:
    stored = None if change.part == "testclasses" else StoredText("")
    if window.lock.ref.type.content is Content.DOCUMENT:  # The create keeps some fields, not all.
        stored = await parts.read(link, window, MAIN)
    if not stored or stored.text != change.after:
        await parts.write(link, window, change, stored, transport)


async def _checked_late(link: Link, result: ChangeResult, options: WriteOptions) -> ChangeResult:
    """SAP checks most types only once they exist."""
    if not (result.check and result.check.not_checked):
        return result
    report = await guards.run_check(link, result.ref, None, options)
    problem = f"{result.ref} exists as a draft, but has syntax errors." if report.errors else None
    return evolve(result, check=report, problem=result.problem or problem)
