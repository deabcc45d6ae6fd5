"""Advice that goes with a result or an error. Getting it never makes a change fail."""

import re

from adt_core._context.base import ServiceContext
from adt_core._repository.activation_order import type_rank
from adt_core._repository.where_used import references
from adt_core.abap.preflight import stray_comment_lines
from adt_core.errors import AdtError, SapError
from adt_core.objects import types
from adt_core.objects.refs import ObjectRef
from adt_core.objects.types import MAIN, Content
from adt_core.ops import checks

_LISTED = 20
_IN_USE = "039"
_STRAY_COMMENT = "OO_SOURCE_BASED/012"


async def explain_refused_save(
    ctx: ServiceContext, ref: ObjectRef, text: str, error: SapError
) -> None:
    """Add the cause and the line to SAP's refusal of a source, which gives neither."""
    if str(error.key) == _STRAY_COMMENT and (lines := stray_comment_lines(text)):
        listed = ", ".join(map(str, lines[:_LISTED]))
        error.add_note(
            f"Comments stand outside the methods: line {listed}. Move them into a method or into"
            " the definition."
        )
    if type(error) is not SapError or ref.type.content is not Content.DDL:
        return
    details = [*(error.key.variables if error.key else ())]
    details += [
        f"{key.lower()} {error.properties[key]}"
        for key in ("LINE", "COLUMN")
        if key in error.properties
    ]
    if details:
        error.add_note(f"Details: {', '.join(details)}.")
    try:
        report = await ctx.executor.run(checks.check(ref, "inactive", {MAIN: text}))
    except AdtError:
        return
    for found in report.errors:
        error.add_note(str(found))


def on_description(ref: ObjectRef, description: str | None, source: str) -> str:
    """A note if a table or structure is given a description that its source does not have."""
    if ref.type not in types.TABLE_OR_STRUCTURE or not description:
        return ""
    label = "'{}'".format(description.replace("'", "''"))
    if re.search(rf"(?i:@EndUserText\.label)\s*:\s*{re.escape(label)}", source):
        return ""
    return (
        f"The description of {ref} follows the label in its source."
        f" To keep this one, write @EndUserText.label : {label} there."
    )


async def after_update(ctx: ServiceContext, ref: ObjectRef) -> tuple[str, ...]:
    return await _advice(ctx, ref, "What uses {ref}, in the order to activate it with: {users}.")


async def after_failed_activation(ctx: ServiceContext, ref: ObjectRef) -> tuple[str, ...]:
    return await _advice(ctx, ref, "Try activating {ref} together with what uses it: {users}.")


async def before_delete(ctx: ServiceContext, ref: ObjectRef) -> tuple[str, ...]:
    text = (
        "{ref} is still used, so SAP may refuse to delete it. Delete first, in this order: {users}."
        " If views refer to each other, take out the composition, activate, then delete."
    )
    return await _advice(ctx, ref, text, reverse=True)


async def after_refused_delete(
    ctx: ServiceContext, ref: ObjectRef, error: SapError
) -> tuple[str, ...]:
    """Advice on what still uses the object.

    SAP's record of dependencies can lag behind a deletion, and counts only active sources.
    """
    advice = await before_delete(ctx, ref)
    if ref.type is not types.DATA_DEFINITION or not (error.key and error.key.number == _IN_USE):
        return advice
    lagging = (
        "If its users were deleted just now, wait a little and try again. If they were changed to"
        " do without it, activate them first."
    )
    return (*(advice or [f"The where-used list names no user of {ref}."]), lagging)


async def _advice(
    ctx: ServiceContext, ref: ObjectRef, text: str, *, reverse: bool = False
) -> tuple[str, ...]:
    """`text` with the users of a CDS view, in the order of activation. Nothing if it has none."""
    if ref.type is not types.DATA_DEFINITION:
        return ()
    try:
        found = await references(ctx, ref.uri, fresh=True)
    except AdtError as error:
        return (f"What uses {ref} could not be found out: {error.message}",)
    users = {(usage.type.partition("/")[0], usage.name) for usage in found.usages}
    users -= {(ref.type.name, ref.name), ("STOB", ref.name)}
    ordered = sorted(users, key=lambda user: (type_rank(user[0]), user), reverse=reverse)
    listed = ", ".join(" ".join(user) for user in ordered[:_LISTED])
    more = " and more" if found.truncated or len(ordered) > _LISTED else ""
    return (text.format(ref=ref, users=listed + more),) if ordered else ()
