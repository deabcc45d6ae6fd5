"""Creating an object and giving it its first content."""

import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from itertools import pairwise

from attrs import evolve, field, frozen

from adt_core._context.base import ServiceContext
from adt_core._context.baseline_store import SeenText
from adt_core._gate.journal import JournalEntry
from adt_core._repository import checking, resolve
from adt_core._repository.system import is_cloud
from adt_core._util import progress
from adt_core._write import parts
from adt_core._write.activation import authors
from adt_core._write.checks import prechecks, transport_choice
from adt_core._write.empty_object import create_shell, delete_shell, require_locks
from adt_core._write.journal import reconcile
from adt_core._write.journal.entries import journal_entry, journalled
from adt_core._write.locking.scope import LockScope, locked
from adt_core._write.model import ChangeResult, PartChange, WriteOptions, document_fields, storable
from adt_core._write.review import review
from adt_core._write.update import activate_if_asked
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
from adt_core.ops.lifecycle import CreationHeader
from adt_core.ops.metadata import ObjectInfo, read_info
from adt_core.ops.source import StoredText
from adt_core.ops.transport_check import transport_check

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
        if ref.type in types.TABLE_OR_STRUCTURE and self.source.strip():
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
        if ref.type.has_signature and (source.strip() or self.parameters):
            source = compose(ref.name, storable(ref.type, source), self.parameters)
        raw = {MAIN: source} | {ref.type.part(part): text for part, text in self.includes.items()}
        return {
            part: text for part in ref.type.parts if (text := storable(ref.type, raw.get(part, "")))
        }


def comment_block_note(ref: ObjectRef, source: str) -> str:
    has_block = ref.type.has_signature and any(line.startswith('*"') for line in source.split("\n"))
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

    header: CreationHeader
    preview: ChangeResult


async def create(ctx: ServiceContext, new: NewObject, options: WriteOptions) -> ChangeResult:
    ctx = prechecks.begin(ctx, options, new.name.upper())
    plan = await prepare(ctx, new, options)
    if options.get("dry_run"):
        return evolve(plan.preview, dry_run=True)
    verdict = await review(ctx, [plan.preview], options)
    result = (await commit(ctx, plan, options)).noted(*verdict.notes)
    return await activate_if_asked(ctx, result, options)


async def prepare(
    ctx: ServiceContext, new: NewObject, options: WriteOptions, group_package: str | None = None
) -> Creation:
    """`group_package` is that of a function group which is yet to be created."""
    ref, texts = new.ref, new.texts
    options = options | WriteOptions(transport=new.transport or options.get("transport"))
    header = await _header(ctx, new, group_package)
    gate_op = lifecycle.create(header, None)
    if group_package:
        gate_op = evolve(gate_op, targets=(), package=group_package)
    await ctx.executor.admit(gate_op)
    await resolve.require_collection(ctx, ref)
    changes = tuple(PartChange(part, "", text) for part, text in texts.items())
    notes = await prechecks.run_local_checks(ctx, ref, changes, options)

    info_op, transport_op = read_info(ref), transport_check(ref, header.package)
    wanted = prechecks.wants_check(ctx, ref, texts, options)
    is_checkable = not (ref.type.is_classic_program or header.extension)
    check_ops = [checks.check(ref, "inactive", texts)] if wanted and is_checkable else []
    results = await ctx.executor.batch([info_op, transport_op, *check_ops])
    _require_free(ref, results.get(info_op))
    transport = await transport_choice.choose(
        ctx, ref, results.get(transport_op), options.get("transport"), new_in=header.package
    )
    await ctx.executor.admit(evolve(gate_op, transport=transport))
    if texts:
        await require_locks(ctx)
    report = checking.NOT_YET if wanted else None
    report = prechecks.as_report(results.get(check_ops[0])) if check_ops else report
    if report and report.errors and not report.not_checked:
        raise prechecks.check_failed(ref, list(report.errors))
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


async def commit(ctx: ServiceContext, plan: Creation, options: WriteOptions) -> ChangeResult:
    result, ref = plan.preview, plan.header.ref
    progress.report(f"Creating {ref}")
    entry = journal_entry(ctx, result, plan.header.description)
    if Verb.ACTIVATE in ref.type.verbs:
        for part in ref.type.parts:
            await authors.note_write(ctx, ref, part, None)
    async with ctx.memory.turn(ref), journalled(ctx, entry):
        notes = await create_shell(ctx, plan.header, result.transport)
    ctx.baselines.start_anew(ref)
    ctx.memory.resolved.pop((ref.type.name, ref.name), None)
    result = evolve(result, written=True, journal_id=entry.id).noted(*notes)
    entry = await reconcile.journal_generated(ctx, entry)
    # The skeleton counts as the caller's text. Not so a group's, which SAP goes on changing.
    is_bare = not ref.type.has_members and all(c.part != MAIN for c in result.parts)
    if is_bare and (own := entry.after.get(MAIN)):
        ctx.baselines.set(ref, MAIN, SeenText(own), own)
    return await _fill(ctx, result, entry, options) if result.parts else result


async def _header(ctx: ServiceContext, new: NewObject, group_package: str | None) -> CreationHeader:
    ref, package = new.ref, group_package or object_name(new.package or "$TMP")
    if ref.container and not group_package:
        package = (await ctx.executor.run(read_info(ref.container))).package
    user, cloud = await ctx.user(), await is_cloud(ctx)
    return CreationHeader(
        ref=ref,
        package=package,
        description=new.description or ref.name,
        language=ctx.config.language,
        responsible=user if _ABAP_USER.fullmatch(user) and not cloud else None,
        language_version="cloudDevelopment" if cloud else None,
        document=new.texts[MAIN] if ref.type.content is Content.DOCUMENT else None,
        extension=extension_of(new.texts.get(MAIN, "")) if ref.type.as_extension else None,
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
    ctx: ServiceContext, result: ChangeResult, entry: JournalEntry, options: WriteOptions
) -> ChangeResult:
    ref, is_deleted = result.ref, False
    try:
        async with locked(ctx, ref) as scope:
            transport = prechecks.transport_under(scope.lock, result.transport)
            try:
                await _write(ctx, scope, result.parts[0], transport)
            except AdtError as refusal:
                is_deleted = await delete_shell(ctx, scope, refusal, transport)
                raise
            for change in result.parts[1:]:
                await _write(ctx, scope, change, transport)
            known = {change.part: SeenText(change.after) for change in result.parts}
            result = await parts.read_back(
                ctx, scope, evolve(result, transport=transport), known, entry
            )
    except AdtError as error:
        if is_deleted:
            with suppress(OSError):
                ctx.journal.discard(entry)
            error.add_note(f"The empty {ref} was deleted again: correct the call and repeat it.")
            raise
        await reconcile.journal_failed_fill(ctx, entry, error)
        lacks = "perhaps without" if error.leaves_doubt else "without"
        error.add_note(
            f"{ref} now exists, inactive and {lacks} all this content: update or delete it."
        )
        raise
    return await _checked_late(ctx, result.noted(*scope.notes), options)


async def _write(
    ctx: ServiceContext, scope: LockScope, change: PartChange, transport: str | None
) -> None:
    stored = None if change.part == "testclasses" else StoredText("")
    if scope.lock.ref.type.content is Content.DOCUMENT:  # The create keeps some fields, not all.
        stored = await parts.read(ctx, scope, MAIN)
    if not stored or stored.text != change.after:
        await parts.write(ctx, scope, change, stored, transport)


async def _checked_late(
    ctx: ServiceContext, result: ChangeResult, options: WriteOptions
) -> ChangeResult:
    """SAP checks most types only once they exist."""
    if not (result.check and result.check.not_checked):
        return result
    report = await prechecks.run_check(ctx, result.ref, None, options)
    problem = f"{result.ref} exists as a draft, but has syntax errors." if report.errors else None
    return evolve(result, check=report, problem=result.problem or problem)
