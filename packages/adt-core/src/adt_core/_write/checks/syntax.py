"""SAP's syntax check of a change. Only the errors that the change introduces block it."""

from collections import Counter
from collections.abc import Callable, Collection, Iterable, Mapping
from typing import TypeVar

from adt_core._context.base import ServiceContext
from adt_core._repository import checking
from adt_core._repository.resolve import main_program
from adt_core._util.spelling import spelled
from adt_core._write.model import WriteOptions
from adt_core.errors import AdtError, CheckFailed, LogonFailed
from adt_core.objects.refs import ObjectRef
from adt_core.ops import checks
from adt_core.ops.checks import CheckReport, Message
from adt_core.ops.content import is_source

T = TypeVar("T")


def wants_check(
    ctx: ServiceContext, ref: ObjectRef, parts: Collection[str], options: WriteOptions
) -> bool:
    """Whether SAP's syntax check is to run. Only source has one."""
    wanted = options.get("check")
    has_source = any(is_source(ref, part) for part in parts)
    return has_source and (ctx.config.check_before_write if wanted is None else wanted)


def blocks(ctx: ServiceContext, options: WriteOptions) -> bool:
    """Whether errors stop a change. In a change set, its other changes may resolve them."""
    is_in_set = ctx.is_joint or (ctx.change_set and not options.get("activate"))
    return bool(options.get("check") or not is_in_set)


def as_report(outcome: CheckReport | AdtError) -> CheckReport:
    """The report of a check. One that could not run is marked so, and does not block."""
    if isinstance(outcome, LogonFailed):
        raise outcome
    return CheckReport(not_checked=outcome.message) if isinstance(outcome, AdtError) else outcome


async def run_check(
    ctx: ServiceContext, ref: ObjectRef, unsaved: Mapping[str, str] | None, options: WriteOptions
) -> CheckReport:
    """Check `unsaved` texts of an existing object or, without any, what SAP has stored."""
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
    """Raise the errors that the stored text lacks. Others pass, so that a draft can be mended."""
    if not (report.errors and blocks(ctx, options)):
        return
    stored = await run_check(ctx, ref, None, options)
    if new := introduced(stored.errors, report.errors, lambda m: (m.text, m.location.part)):
        raise check_failed(ref, new)


def introduced(old: Iterable[T], new: Iterable[T], kind: Callable[[T], object]) -> list[T]:
    """The findings in `new` that outnumber those of their kind in `old`."""
    allowed, found = Counter(map(kind, old)), []
    for each in new:
        allowed[kind(each)] -= 1
        if allowed[kind(each)] < 0:
            found.append(each)
    return found


def check_failed(ref: ObjectRef, errors: list[Message]) -> CheckFailed:
    listed = "\n".join(map(str, errors))
    return CheckFailed(
        f"The change to {ref} was not written, as it fails SAP's syntax check:\n{listed}",
        hint="Correct it. To save a draft with errors, set"
        f" {spelled('objects.update.check', value=False)}.",
    )
