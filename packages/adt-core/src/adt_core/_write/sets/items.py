"""What a change set consists of, and collecting it from the calls for single changes."""

from collections.abc import Awaitable, Callable, Mapping, Sequence
from functools import lru_cache

from attrs import evolve, field, frozen

from adt_core._context.base import ServiceContext
from adt_core._write.model import (
    ChangeResult,
    Edit,
    WriteOptions,
    check_options,
    document_fields,
    field_edit,
)
from adt_core._write.new_object import NewObject
from adt_core._write.unused import refuse_options
from adt_core.errors import InvalidInput
from adt_core.objects.refs import ObjectRef
from adt_core.ops.content import all_parts


@frozen
class ObjectEdit:
    """Edits of one object, which are made in order. A part can have several."""

    ref: ObjectRef
    edits: Sequence[Edit] = ()
    fields: Mapping[str, object] = field(factory=dict, kw_only=True)
    """New values for fields of a domain, or for properties such as `description`."""
    transport: str | None = field(default=None, kw_only=True)
    """By default, that of the set."""
    then: Callable[[ChangeResult], Awaitable[None]] | None = field(default=None, kw_only=True)
    """Is given the object's result, once the whole set is written."""

    @property
    def all_edits(self) -> list[Edit]:
        """The edits, and last the one that sets the fields."""
        ref, edits = self.ref, list(self.edits)
        if given := document_fields(ref, self.fields, ""):
            edits.append(field_edit(ref, given))
        for edit in (each for each in edits if each.part not in all_parts(ref)):
            raise InvalidInput(
                f"{ref} has no part {edit.part!r}. It has: {', '.join(all_parts(ref))}."
            )
        if not edits:
            raise InvalidInput(f"No edit or field of {ref} is given.")
        return edits


@frozen
class ObjectRemoval:
    """The deletion of an object."""

    ref: ObjectRef
    expected_hash: str | None = field(default=None, kw_only=True)
    """Delete it only while its main source has this hash."""
    transport: str | None = field(default=None, kw_only=True)
    """By default, that of the set."""


SetItem = ObjectEdit | NewObject | ObjectRemoval


def collect(ctx: ServiceContext, item: SetItem, options: WriteOptions) -> ChangeResult:
    """Add a change to the context's items in place of making it. The result says only that."""
    check_options(options)
    stated = {**options, "preflight": options.get("preflight") is False}
    stated |= {name: options.get(name) is not None for name in ("check", "lint")}
    refuse_options(stated, "one item of a change set", *sorted(stated.keys() - {"transport"}))
    ref = item.ref
    if isinstance(item, ObjectEdit):  # Each later item makes these again, to find its own place.
        item = evolve(item, edits=[evolve(e, apply=lru_cache(1)(e.apply)) for e in item.edits])
    if ctx.collected is not None:
        ctx.collected.append(evolve(item, transport=options.get("transport")))
    return ChangeResult(
        kind="create"
        if isinstance(item, NewObject)
        else ("update" if isinstance(item, ObjectEdit) else "delete"),
        ref=ref,
        package="",
        written=False,
        is_active=False,
        dry_run=True,
    )
