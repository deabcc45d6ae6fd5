"""SAP's syntax check, asked in the way that makes its answer true."""

from collections.abc import Mapping

from adt_core._context.base import ServiceContext
from adt_core._repository import presence
from adt_core._repository.resolve import main_program
from adt_core.objects import types
from adt_core.objects.refs import ObjectRef
from adt_core.objects.types import MAIN
from adt_core.ops import checks
from adt_core.ops.checks import CheckReport
from adt_core.ops.source import Version, read_text

NOT_YET = CheckReport(not_checked="SAP can check it only once it exists.")


async def check(
    ctx: ServiceContext,
    ref: ObjectRef,
    unsaved: Mapping[str, str] | None = None,
    *,
    version: Version = "inactive",
    program: str | None = None,
) -> CheckReport:
    """Check the `unsaved` texts, or else the stored version. `inactive` is the newest."""
    context = await main_program(ctx, ref, program)
    # Until a program exists, SAP checks it without fixed-point arithmetic, and finds false errors.
    if ref.type.is_classic_program or (version == "inactive" and not unsaved):
        info = await presence.find(ctx, ref)
        if not info and unsaved and ref.type.is_classic_program:
            return NOT_YET
        if info and info.is_active:
            version = "active"  # Without a draft, SAP checks an empty text as the inactive one.
        elif info and ref.type is types.FUNCTION_GROUP and version == "inactive" and not unsaved:
            # SAP can also check an empty text for a group that was never activated.
            unsaved = {MAIN: (await ctx.executor.run(read_text(ref, MAIN, version))).text}
    return await ctx.executor.run(checks.check(ref, version, unsaved, context))
