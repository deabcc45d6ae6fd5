"""The questions that come before any change: package, transport and syntax."""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from functools import partial

from attrs import evolve

from adt_core._context.base import ServiceContext
from adt_core._repository import checking
from adt_core._repository.resolve import main_program
from adt_core._repository.system import release
from adt_core._util.spelling import spelled
from adt_core._write.checks import transport_choice
from adt_core._write.checks.lint import lint_change
from adt_core._write.model import PartChange, WriteOptions, check_options
from adt_core.abap.preflight import review_source
from adt_core.errors import AdtError, CheckFailed, LogonFailed, NoSourceYet, TransportError
from adt_core.objects.refs import ObjectRef
from adt_core.objects.types import MAIN, Content
from adt_core.ops import checks
from adt_core.ops.checks import CheckReport, Message
from adt_core.ops.content import SYMBOLS
from adt_core.ops.locks import Lock, lock
from adt_core.ops.metadata import ObjectInfo
from adt_core.ops.system import Release
from adt_core.ops.transport_check import TransportCheck, transport_number
from adt_core.wire.operation import Effect


def begin(ctx: ServiceContext, options: WriteOptions, *about: object) -> ServiceContext:
    """The link for one change. What can be refused without SAP is refused here."""
    check_options(options)
    ctx.executor.require(Effect.WRITE, about=about)
    transport_number(options.get("transport"))
    return ctx.workflow()


def info_from(
    ref: ObjectRef, info: ObjectInfo | AdtError, answer: TransportCheck | AdtError
) -> ObjectInfo:
    """Of a class that never had source, only the transport check tells anything."""
    if isinstance(info, NoSourceYet) and isinstance(answer, TransportCheck):
        return ObjectInfo(ref=ref, package=answer.package, is_active=False)
    if isinstance(info, AdtError):
        raise info
    return info


async def admit_change(
    ctx: ServiceContext, ref: ObjectRef, answer: TransportCheck | AdtError, options: WriteOptions
) -> str | None:
    """Ask the gate before anything is locked. The result is the transport to use."""
    await ctx.executor.admit(lock(ref))
    transport = await transport_choice.choose(ctx, ref, answer, options.get("transport"))
    if transport:
        await ctx.executor.admit(evolve(lock(ref), transport=transport))
    return transport


def transport_under(held: Lock, planned: str | None) -> str | None:
    if planned and held.transport and planned != held.transport:
        raise TransportError(
            f"{held.ref} is held by transport {held.transport}, not by {planned}.",
            hint=f"Name {held.transport}, or move the object in SE09 first.",
        )
    return planned or held.transport


def wants_check(
    ctx: ServiceContext, ref: ObjectRef, parts: Collection[str], options: WriteOptions
) -> bool:
    """Whether SAP's syntax check is to run. Only source has one."""
    wanted = options.get("check")
    is_source = bool(parts) and SYMBOLS not in parts and ref.type.content is not Content.DOCUMENT
    return is_source and (ctx.config.check_before_write if wanted is None else wanted)


async def run_local_checks(
    ctx: ServiceContext, ref: ObjectRef, changes: Sequence[PartChange], options: WriteOptions
) -> list[str]:
    """Raise what a change makes certainly wrong. The result is what it makes doubtful."""
    notes = await _preflight(ctx, ref, changes, options)
    lint = options.get("lint")
    by_default = ctx.config.lint_before_write and options.get("check") is not False
    if by_default if lint is None else lint:
        # abaplint lags behind ABAP. Its parser has the last word only if it alone was asked for.
        is_alone = bool(lint) and not wants_check(ctx, ref, [c.part for c in changes], options)
        notes += await lint_change(ctx, ref, changes, asked=bool(lint), parser_decides=is_alone)
    return notes


async def _preflight(
    ctx: ServiceContext, ref: ObjectRef, changes: Sequence[PartChange], options: WriteOptions
) -> list[str]:
    main = next((c for c in changes if c.part == MAIN and c.after != c.before), None)
    if not (main and options.get("preflight", True)) or ref.type.content is Content.DOCUMENT:
        return []
    # No rule for ABAP depends on the release, so the edit loop is spared that request.
    system = await release(ctx) if ref.type.content is Content.DDL else Release()
    judge = partial(
        review_source, ref.type.name, ref.name, release=system.number, cloud=system.is_cloud
    )
    old = {(found.rule, found.message) for found in judge(main.before)} if main.before else set()
    new = [found for found in judge(main.after) if (found.rule, found.message) not in old]
    lines = [
        f"{'error' if f.blocks else 'warning'}: {f.message} [{f.rule}, line {f.line}]" for f in new
    ]
    if any(found.blocks for found in new):
        raise CheckFailed(
            "\n".join([f"The change to {ref} was not written:", *lines]),
            hint="Correct it. If this check is wrong, set"
            f" {spelled('objects.update.preflight', value=False)}.",
        )
    return lines


def as_report(outcome: CheckReport | AdtError) -> CheckReport:
    """A check that could not run is said to be so, and does not block."""
    if isinstance(outcome, LogonFailed):
        raise outcome
    return CheckReport(not_checked=outcome.message) if isinstance(outcome, AdtError) else outcome


async def run_check(
    ctx: ServiceContext, ref: ObjectRef, unsaved: Mapping[str, str] | None, options: WriteOptions
) -> CheckReport:
    """For an object that is known to exist."""
    try:
        if not unsaved:
            return await checking.check(ctx, ref, program=options.get("main_program"))
        program = await main_program(ctx, ref, options.get("main_program"))
        return await ctx.executor.run(checks.check(ref, "inactive", unsaved, program))
    except AdtError as error:
        return as_report(error)


async def block_new_errors(
    ctx: ServiceContext, ref: ObjectRef, report: CheckReport, options: WriteOptions
) -> None:
    """Errors that the stored text has too do not block, or a broken draft could not be mended."""
    if not report.errors:
        return
    stored = await run_check(ctx, ref, None, options)
    old = Counter((found.text, found.location.part) for found in stored.errors)
    introduced = []
    for found in report.errors:
        old[found.text, found.location.part] -= 1
        if old[found.text, found.location.part] < 0:
            introduced.append(found)
    if introduced:
        raise check_failed(ref, introduced)


def check_failed(ref: ObjectRef, errors: list[Message]) -> CheckFailed:
    listed = "\n".join(map(str, errors))
    return CheckFailed(
        f"The change to {ref} was not written, as it fails SAP's syntax check:\n{listed}",
        hint="Correct it. To save a draft with errors, set"
        f" {spelled('objects.update.check', value=False)}.",
    )
