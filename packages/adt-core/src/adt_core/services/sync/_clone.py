"""Copying a package's objects under new names, with their references to each other."""

import json
import re
from collections.abc import Collection, Mapping, Sequence
from functools import partial

from attrs import evolve, field, frozen

from adt_core._context.base import ServiceContext
from adt_core._repository import packages, sources
from adt_core._repository.activation_order import in_activation_order
from adt_core._util.tasks import gather
from adt_core._write import create
from adt_core._write.activation import check_batch_size
from adt_core._write.activation.scope import survey
from adt_core._write.batch import BatchResult, activate_together, run_steps
from adt_core._write.checks import program_type
from adt_core._write.create import Creation
from adt_core._write.model import WriteOptions
from adt_core._write.new_object import NewObject
from adt_core._write.review import review
from adt_core.abap.extensions import bases_of
from adt_core.abap.rename import rename_abap, rename_cds
from adt_core.abap.text import is_template
from adt_core.errors import AdtError, InvalidInput, LogonFailed, NetworkError, NotFound, Unsupported
from adt_core.objects import types
from adt_core.objects.file_names import pool_name
from adt_core.objects.refs import ObjectRef, object_name
from adt_core.objects.types import MAIN, Content, Verb
from adt_core.ops import documents, language_versions
from adt_core.ops.content import fields_part, read_content, read_text_pool
from adt_core.ops.search import quick_search
from adt_core.services.sync import _create, _layout
from adt_core.services.sync._model import key_of

_SQL_VIEW = re.compile(r"sql(?:View|ViewAppend)Name\s*:\s*'([\w/]+)'", re.IGNORECASE)
_MAX_SQL_VIEW = 16
_TYPES = [row for row in types.TYPES if row.is_dictionary and row.content is Content.DOCUMENT]
_PROSE_FIELD = re.compile(r"description|label|text|fixedValues|messages", re.IGNORECASE)


@frozen(kw_only=True)
class CloneReport:
    """The plan of a copy, and its result."""

    names: tuple[tuple[ObjectRef, str], ...]
    """Each object with its new name, in the order of creation."""
    problems: tuple[str, ...] = ()
    """Why nothing was created, such as names that are taken or too long."""
    skipped: Mapping[str, str] = field(factory=dict)
    """What cannot be copied, each with the reason."""
    batch: BatchResult | None = None
    """The writes. None in a dry run, and with `problems`."""

    @property
    def ok(self) -> bool:
        return not self.problems and (self.batch is None or self.batch.ok)


async def clone(
    ctx: ServiceContext,
    source: str,
    target: str,
    affixes: tuple[str, str],
    *,
    only: Collection[str],
    options: WriteOptions,
) -> CloneReport:
    if not re.fullmatch(r"\w+", "".join(affixes), re.ASCII):
        raise InvalidInput("Give a suffix or a prefix, of letters, digits and _.")
    await packages.walk(ctx, target, recursive=False)
    refs, skipped = await _listed(ctx, source, only)
    texts = _without_foreign_extensions(await _read(ctx, refs), skipped)
    refs = in_activation_order({ref: list(own.values()) for ref, own in texts.items()})
    names, problems = _new_names(texts, affixes)
    problems += await _name_clashes(ctx, names)
    problems += [
        f"{each.ref.label(each.part)} has a draft by {each.others}, which the copy would take over."
        for each in (await survey(ctx, refs, members=False)).pending
        if each.others
    ]
    report = CloneReport(names=tuple((ref, names[ref.name]) for ref in refs), skipped=skipped)
    plans: list[Creation] = []
    if not problems:
        plans, problems = await _prepare(ctx, {r: texts[r] for r in refs}, names, target, options)
    if problems or options.get("dry_run"):
        return evolve(report, problems=tuple(problems))
    verdict = await review(ctx, [plan.preview for plan in plans], options)
    steps = [
        (plan.header.ref, partial(_create.create_with, ctx, plan, plan.preview.parts, options))
        for plan, accepted in zip(plans, verdict.texts, strict=True)
        if accepted is not None
    ]
    batch = await run_steps(ctx, steps, verdict.notes)
    if len(steps) < len(plans) and not batch.problem:
        declined = f"{len(plans) - len(steps)} objects were declined, and the copies may use them."
        batch = evolve(batch, problem=declined)
    if options.get("activate") and batch.ok:
        batch = await activate_together(ctx, batch, options)
    return evolve(report, batch=batch)


async def _text_elements(
    ctx: ServiceContext, refs: Sequence[ObjectRef]
) -> dict[ObjectRef, dict[str, str]]:
    ops = {ref: read_text_pool(ref) for ref in refs}
    results = await ctx.executor.batch(op for own in ops.values() for op in own.values())
    return {
        ref: {
            category: results[op].text
            for category, op in own.items()
            if not isinstance(results.get(op), NotFound | Unsupported)
        }
        for ref, own in ops.items()
    }


async def _listed(
    ctx: ServiceContext, name: str, only: Collection[str]
) -> tuple[list[ObjectRef], dict[str, str]]:
    [package] = (await packages.walk(ctx, name, recursive=False)).packages
    refs, skipped = [], {f"DEVC {below}": "a subpackage" for below in package.subpackages}
    for hit in package.objects:
        ref = packages.reference(hit)
        if not ref or Verb.CREATE not in ref.type.verbs or not ref.type.can_be_cloned:
            skipped[f"{hit.type} {hit.name}"] = "of a type that cannot be copied"
        elif not only or key_of(ref) in only:
            refs.append(ref)
    if unknown := sorted(set(only) - set(map(key_of, refs))):
        raise InvalidInput(f"{package.name} has nothing to copy by the name {', '.join(unknown)}.")
    if not refs:
        raise InvalidInput(f"{package.name} has no objects that can be copied.")
    for owner in tuple(refs):
        members = await packages.group_members(ctx, owner)
        refs += [ref for ref in members if ref.group and not _layout.is_generated(ref)]
    check_batch_size(len(refs))
    return refs, skipped


async def _read(ctx: ServiceContext, refs: Sequence[ObjectRef]) -> dict[ObjectRef, dict[str, str]]:
    texts: dict[ObjectRef, dict[str, str]] = {ref: {} for ref in refs}
    keys: list[sources.Key] = [(ref, part, "inactive") for ref in refs for part in ref.type.parts]
    for (ref, part, _), got in (await sources.fetch(ctx, keys)).items():
        if isinstance(got, AdtError):
            if not packages.is_absent(part, got):
                got.add_note(f"This happened while reading {ref.label(part)}.")
                raise got
        elif part == MAIN or not is_template(got.text):
            texts[ref][part] = got.text
    return texts


def _without_foreign_extensions(
    texts: dict[ObjectRef, dict[str, str]], skipped: dict[str, str]
) -> dict[ObjectRef, dict[str, str]]:
    """Skip what extends an object that is not copied: the copy would extend it a second time."""
    ddl = {ref: own.get(MAIN, "") for ref, own in texts.items() if ref.type.content is Content.DDL}
    bases = {ref: bases_of(text) for ref, text in ddl.items()}
    while True:
        copied = {ref.name for ref in texts}
        foreign = {r: min(left) for r in texts if (left := bases.get(r, set()) - copied)}
        if not foreign:
            break
        for ref, base in foreign.items():
            skipped[str(ref)] = f"an extension of {base}, which is not copied"
            del texts[ref]
    if not texts:
        reasons = "; ".join(f"{name} is {why}" for name, why in skipped.items())
        raise InvalidInput(f"Nothing can be copied: {reasons}.")
    return texts


def _new_names(
    texts: Mapping[ObjectRef, Mapping[str, str]], affixes: tuple[str, str]
) -> tuple[dict[str, str], list[str]]:
    prefix, suffix = (affix.upper() for affix in affixes)

    def renamed(name: str) -> str:
        return pool_name(name, prefix) + suffix

    names: dict[str, str] = {}
    limits: dict[str, int] = {}
    for ref, own in texts.items():
        names[ref.name] = renamed(ref.name)
        limits[ref.name] = min(ref.type.max_name, limits.get(ref.name, ref.type.max_name))
        group = ref.group or (ref.name if ref.type.has_members else "")
        if group:  # The names of its includes follow from the group's.
            old, new = pool_name(group, "L"), pool_name(renamed(group), "L")
            names |= {old + end: new + end for end in ("TOP", "UXX")}
            if ref.type is types.GROUP_INCLUDE and ref.name.startswith(old):
                names[ref.name] = new + ref.name.removeprefix(old)
        if ref.type is types.DATA_DEFINITION and (view := _SQL_VIEW.search(own.get(MAIN, ""))):
            names[view[1].upper()] = renamed(view[1].upper())
            limits[view[1].upper()] = _MAX_SQL_VIEW
    problems = [
        f"{names[old]} has {len(names[old])} characters, and may have {limit}."
        for old, limit in limits.items()
        if len(names[old]) > limit
    ]
    problems += [
        f"{new} does not start with Y or Z, as {old} does."
        for old, new in names.items()
        if old[0] in "YZ" and new[0] not in "YZ"
    ]
    return names, problems


async def _name_clashes(ctx: ServiceContext, names: Mapping[str, str]) -> list[str]:
    """The new names that exist already. Any type counts, since several share their names."""
    ops = {new: quick_search(new, 100, None) for new in names.values()}
    results = await ctx.executor.batch(ops.values())
    return [
        f"{new} exists already, as {hit.type}."
        for new, op in ops.items()
        for hit in results[op]
        if hit.name == new and hit.type != types.PACKAGE.code
    ]


async def _prepare(
    ctx: ServiceContext,
    texts: Mapping[ObjectRef, Mapping[str, str]],
    names: Mapping[str, str],
    target: str,
    options: WriteOptions,
) -> tuple[list[Creation], list[str]]:
    lookups = {ref: read_content(ref, fields_part(ref), "inactive") for ref in texts}
    infos = await ctx.executor.batch(lookups.values())
    elements = await _text_elements(ctx, list(texts))
    type_names = {ref.name for ref in texts} - {ref.name for ref in texts if ref.type not in _TYPES}

    async def prepare(ref: ObjectRef) -> Creation | str:
        try:
            own = {
                part: _renamed(ref, text, names, type_names) for part, text in texts[ref].items()
            }
            main, is_document = own.pop(MAIN, ""), ref.type.content is Content.DOCUMENT
            fields, metadata = infos[lookups[ref]].text, infos[lookups[ref]].body
            new = NewObject(
                type=ref.type,
                name=names[ref.name],
                group=names[ref.group] if ref.group else None,
                source="" if is_document else main,
                document=main if is_document else fields,
                includes=own,
                description=documents.values_of(ref, fields)["description"][
                    : ref.type.max_description
                ],
                package=target,
                text_elements=elements[ref],
                language_version=language_versions.for_copy(metadata),
            )
            program_type.require_executable(new.ref, program_type.in_metadata(metadata))
            return await create.prepare(
                ctx, new, options, object_name(target) if ref.group else None
            )
        except (LogonFailed, NetworkError):
            raise
        except AdtError as error:
            return f"{ref}: {error}"

    found = await gather(map(prepare, texts))
    return [x for x in found if isinstance(x, Creation)], [x for x in found if isinstance(x, str)]


def _renamed(
    ref: ObjectRef, text: str, names: Mapping[str, str], type_names: Collection[str]
) -> str:
    if ref.type.content is not Content.DOCUMENT:
        rename = rename_abap if ref.type.content is Content.ABAP else rename_cds
        return rename(text, names, type_names)
    for key, value in json.loads(text).items():
        if isinstance(value, str) and value in names and not _PROSE_FIELD.search(key):
            text = text.replace(f'"{key}": "{value}"', f'"{key}": "{names[value]}"')
    return text
