"""The checks of a change that run on this machine: our rules, JSON schemas and abaplint."""

from collections.abc import Sequence
from functools import partial

from adt_core._context.base import ServiceContext
from adt_core._repository.system import release
from adt_core._util.spelling import spelled
from adt_core._write.checks import schema
from adt_core._write.checks.lint import lint_change
from adt_core._write.checks.syntax import wants_check
from adt_core._write.model import PartChange, WriteOptions
from adt_core.abap.preflight import review_source
from adt_core.errors import CheckFailed
from adt_core.objects.refs import ObjectRef
from adt_core.objects.types import MAIN, Content
from adt_core.ops.system import Release


async def check(
    ctx: ServiceContext, ref: ObjectRef, changes: Sequence[PartChange], options: WriteOptions
) -> list[str]:
    """Raise the errors that a change introduces, and return its warnings."""
    notes = await _preflight(ctx, ref, changes, options)
    lint = options.get("lint")
    by_default = ctx.config.lint_before_write and options.get("check") is not False
    if by_default if lint is None else lint:
        # abaplint lags behind ABAP, so its parser errors block only in place of SAP's check.
        is_alone = bool(lint) and not wants_check(ctx, ref, [c.part for c in changes], options)
        notes += await lint_change(ctx, ref, changes, asked=bool(lint), parser_decides=is_alone)
    return notes


async def _preflight(
    ctx: ServiceContext, ref: ObjectRef, changes: Sequence[PartChange], options: WriteOptions
) -> list[str]:
    main = next((c for c in changes if c.part == MAIN and c.is_changed), None)
    if main and ref.type.content is Content.JSON:
        return await schema.check(ctx, ref, main, options)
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
