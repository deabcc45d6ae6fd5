"""Grading objects: an ATC run with a Clean Core variant, and the release states of their uses."""

import re
from collections.abc import Sequence

from attrs import evolve

from adt_core._context.base import ServiceContext
from adt_core._repository.scope import objects_in
from adt_core.errors import AdtError, InvalidInput, NotFound
from adt_core.objects import types
from adt_core.objects.refs import ObjectRef
from adt_core.ops.atc import AtcFinding, Key
from adt_core.ops.metadata import ObjectInfo, read_info
from adt_core.services.atc import _runs, _variants
from adt_core.services.atc._clean_core.model import (
    CleanCoreReport,
    Grade,
    LeftOutObject,
    without_duplicates,
)
from adt_core.services.atc._clean_core.uses import ApiUsage, find_api_uses, own_prefixes
from adt_core.services.atc._report import AtcReport
from adt_core.services.system import System

_S4 = {"S4CORE", "S4FND", "SAP_CLOUD"}
_VARIANTS = ("CLEAN_?CORE_DEVELOPMENT", "CLEAN_?CORE", "CLOUD_READINESS")
_CODE_FIRST = ("ENHO", "PROG", "FUGR", "CLAS", "INCL", "DDLS", "BDEF", "INTF")
# Message ids with which a check says that it could not do its work.
_BREAKDOWN = re.compile(r"_.*|RFC_ERROR|PRVIDR_ERR|SPRVIDR_ER")
_NO_VARIANT = (
    "ATC did not run: the system lists no Clean Core variant, and the priorities of other checks"
    " are no levels. If one of its variants has SAP's Clean Core checks, name it as `variant`."
)
_UNCONFIRMED = (
    "ATC did not run: SAP lists no variants, so {} cannot be confirmed. For an unknown name it"
    " would run DEFAULT, whose priorities are no levels."
)
_UNLISTED = "ATC's result does not list it."
_DRAFT = "It has a draft, and only active versions are checked."


async def grade(
    ctx: ServiceContext,
    objects: Sequence[ObjectRef],
    *,
    package: str | None,
    transport: str | None,
    variant: str | None,
    max_objects: int,
    allow_skipped: bool,
    background: bool,
) -> CleanCoreReport:
    if max_objects < 1:
        raise InvalidInput(f"At least 1 object must be graded, not {max_objects}.")
    scope = await objects_in(ctx, objects=objects, package=package, transport=transport)
    notes = await _applicability(ctx)
    choice = await _variant(ctx, variant)
    every = sorted(dict.fromkeys(ref.container or ref for ref in scope.refs), key=_rank)
    refs, beyond = every[:max_objects], every[max_objects:]
    infos = await ctx.executor.run_each({ref: read_info(ref) for ref in refs})
    if len(objects) == len(refs) == 1 and isinstance(missing := infos[refs[0]], NotFound):
        raise missing
    atc = AtcReport(scope=scope.label, variant="", is_system_variant=False, fail_on=1)
    if choice and not choice.problem:
        atc = evolve(atc, variant=choice.name, is_system_variant=choice.is_system_variant)
        # An exemption accepts a use, and does not make it cleaner.
        atc = await _runs.run(ctx, atc, refs, background=background, exempted=True)
        notes += _about_variant(choice.name)
    else:
        atc = evolve(atc, problems=(_UNCONFIRMED.format(choice.name) if choice else _NO_VARIANT,))
    notes += [f"{x} is graded with all of {x.container}." for x in scope.refs if x.container]
    usages, findings = await find_api_uses(ctx, refs, own_prefixes(every)), _by_object(atc.findings)
    # ATC lists no domain or data element under any variant, so their own uses grade them.
    unreported = (
        ref
        for ref in atc.unreported
        if not (ref.type.shapes_tables and ref.type.content is types.Content.DOCUMENT)
    )
    unlisted = {*atc.unchecked, *unreported}
    grades = [
        _grade(
            ref,
            infos[ref],
            scope.packages.get(ref, ""),
            usages[ref],
            findings.get(_runs.key_of(ref), []),
            gaps=[*atc.problems, *([_UNLISTED] if ref in unlisted else [])],
        )
        for ref in refs
    ]
    limit = f"it is beyond the limit of {max_objects} objects"
    left_out = [LeftOutObject(str(ref), scope.packages.get(ref, ""), limit) for ref in beyond]
    left_out += [LeftOutObject(x.name, scope.packages.get(x, ""), x.reason) for x in scope.skipped]
    return CleanCoreReport(
        scope=scope.label,
        variant=atc.variant or None,
        grades=tuple(sorted(grades, key=_worst_first)),
        left_out=tuple(left_out),
        allow_skipped=allow_skipped,
        problems=atc.problems,
        notes=(*notes, *atc.notes),
    )


async def _applicability(ctx: ServiceContext) -> list[str]:
    """Refuse an ECC system, and give a note for another one that is not S/4HANA or ABAP Cloud."""
    names = {component.name for component in await System(ctx).components()}
    if names & _S4:
        return []
    if "SAP_APPL" in names:
        raise InvalidInput(
            "This is an ECC system (it has SAP_APPL and no S4CORE), where Clean Core levels do not"
            " apply.",
            hint="An ordinary ATC run still finds what is wrong with the code.",
        )
    return ["The components do not show S/4HANA or ABAP Cloud, for which these levels are meant."]


async def _variant(ctx: ServiceContext, asked: str | None) -> _variants.VariantChoice | None:
    """The variant asked for, or else a Clean Core variant from the system's own list."""
    if asked and asked.strip():
        return await _variants.choose(ctx, asked)
    known = await _variants.read(ctx)
    names = [*filter(None, [known.system_variant]), *(each.name for each in known.variants)]
    fitting = (name for mark in _VARIANTS for name in names if re.search(mark, name.upper()))
    name = next(fitting, None)
    return _variants.VariantChoice(name, name == known.system_variant) if name else None


def _about_variant(name: str) -> list[str]:
    if re.search(_VARIANTS[1], name.upper()):
        return []
    if _VARIANTS[2] in name.upper():
        return [f"{name} checks for ABAP Cloud, so it may rate a classic API worse than level B."]
    return [f"The levels hold only if {name} consists of SAP's Clean Core checks."]


def _rank(ref: ObjectRef) -> int:
    """Under a limit, the types that hold code go first."""
    return _CODE_FIRST.index(ref.type.name) if ref.type.name in _CODE_FIRST else len(_CODE_FIRST)


def _worst_first(grade: Grade) -> tuple[int, int, str]:
    return "DCB-A".index(grade.level or "-"), -grade.debt, grade.ref.name


def _by_object(findings: Sequence[AtcFinding]) -> dict[Key, list[AtcFinding]]:
    """A finding counts for the object that SAP checked, and for the include that holds it."""
    found: dict[Key, list[AtcFinding]] = {}
    for each in findings:
        holder = [_runs.key_of(each.ref)] if each.ref else []
        for key in {(each.object_type, each.object_name), *holder}:
            found.setdefault(key, []).append(each)
    return found


def _grade(
    ref: ObjectRef,
    info: ObjectInfo | AdtError,
    package: str,
    found: ApiUsage,
    findings: Sequence[AtcFinding],
    *,
    gaps: Sequence[str],
) -> Grade:
    if isinstance(info, AdtError):
        state = [f"It is unknown whether it is active: {info.message}"]
    else:
        package = info.package or package
        state = [] if info.is_active and all(x.is_active for x in info.parts) else [_DRAFT]
    broken = [x for x in findings if _BREAKDOWN.fullmatch(x.message_id)]
    return Grade(
        ref=ref,
        package=package,
        findings=without_duplicates(x for x in findings if not _BREAKDOWN.fullmatch(x.message_id)),
        uses=tuple(found.uses),
        atc_gaps=(*gaps, *dict.fromkeys(f"{x.check} broke down: {x.message}" for x in broken)),
        source_gaps=(*state, *found.gaps),
    )
