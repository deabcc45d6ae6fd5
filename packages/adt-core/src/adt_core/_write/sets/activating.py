"""Activating the drafts of a change set or of a transport request."""

from collections.abc import Sequence

from attrs import evolve

from adt_core._context.base import ServiceContext
from adt_core._write.activation import activate
from adt_core._write.activation.scope import survey
from adt_core._write.model import ActivationReport
from adt_core._write.review import review_activation
from adt_core.errors import NotFound
from adt_core.objects.refs import ObjectRef
from adt_core.objects.types import Verb
from adt_core.ops.metadata import read_info
from adt_core.wire.operation import Effect


async def activate_drafts(
    ctx: ServiceContext, refs: Sequence[ObjectRef], *, preaudit: bool, program: str | None
) -> ActivationReport:
    """Activate together those of the objects that exist and have a draft."""
    ctx = ctx.workflow()
    ctx.executor.require(Effect.WRITE, about=refs)
    lookups = {ref: read_info(ref) for ref in refs if Verb.ACTIVATE in ref.type.verbs}
    results = await ctx.executor.batch(lookups.values())
    gone = [ref for ref, op in lookups.items() if isinstance(results.get(op), NotFound)]
    scope = await survey(ctx, [ref for ref in lookups if ref not in gone])
    drafted = {draft.ref for draft in scope.pending}
    due = [
        ref for ref, more in scope.along.items() if scope.has_draft(ref) or drafted & {ref, *more}
    ]
    notes = [f"{ref} does not exist." for ref in gone]
    if rest := len(refs) - len(gone) - len(due):
        notes.append(f"{rest} of its {len(refs)} objects had no draft.")
    if not due:
        return ActivationReport((), notes=(*notes, *scope.notes))
    report = await activate(ctx, due, preaudit=preaudit, program=program, ask=review_activation)
    return evolve(report, notes=tuple(dict.fromkeys((*report.notes, *notes, *scope.notes))))
