"""Publishing a service binding, with the binding's own state as the only proof."""

from attrs import evolve, frozen

from adt_core import progress
from adt_core.errors import AdtError, InvalidInput, OutcomeUnknown
from adt_core.objects.refs import ObjectRef
from adt_core.ops.bindings import Binding, publication, read_binding
from adt_core.services.base import Link
from adt_core.services.writing.review import confirm
from adt_core.wire.operation import Effect

__all__ = ["Publication", "is_published", "set_published"]


@frozen(kw_only=True)
class Publication:
    """The state of a binding's service, as it was read back."""

    ref: ObjectRef
    published: bool
    changed: bool
    """False if it was in this state already."""
    protocol: str
    notes: tuple[str, ...] = ()


async def is_published(link: Link, ref: ObjectRef) -> bool:
    return (await link.executor.run(read_binding(ref))).published


async def set_published(
    link: Link,
    ref: ObjectRef,
    published: bool,  # noqa: FBT001
    *,
    ask: bool = False,
) -> Publication:
    """Publish or withdraw the service. Unless the binding confirms it, this raises.

    `ask` is for a change of its own, as against a step of one that has had its review.
    """
    link.executor.require(Effect.WRITE)
    link = link.workflow()
    async with link.memory.turn(ref):
        binding = await link.executor.run(read_binding(ref))
        result = Publication(ref=ref, published=published, changed=False, protocol=binding.protocol)
        if binding.published == published:
            return result
        if published and not binding.is_active:
            raise InvalidInput(f"{ref} is inactive.", hint="Activate it, then publish it.")
        if ask:
            await link.executor.admit(publication(binding, published=published))
            verb, state = ("publish", "can") if published else ("unpublish", "can no longer")
            details = f"Its service ({binding.protocol}) {state} be called."
            await confirm(link, verb, str(ref), details, destructive=False)
        notes = await _send(link, binding, published=published)
    return evolve(result, changed=True, notes=notes)


async def _send(link: Link, binding: Binding, *, published: bool) -> tuple[str, ...]:
    ref, verb = binding.ref, "publish" if published else "unpublish"
    op = publication(binding, published=published)
    progress.report(f"Asking SAP to {verb} {ref}, which can take minutes")
    try:
        reply = await link.executor.run(op)
    except AdtError as error:
        if not error.leaves_doubt:
            raise
        landed = await _state(link, ref, error.message) == published
        link.executor.record_read_back(op, landed=landed)
        if not landed:
            raise OutcomeUnknown(
                f"{error.message} So far {ref} is not {verb}ed, but SAP may still be working.",
                hint="The request was not sent again. Read the binding in a few minutes.",
            ) from error
        return (f"{error.message} Reading back shows that it is {verb}ed.",)
    if refusal := reply.failure():
        raise AdtError(f"SAP refused to {verb} {ref}: {refusal.message}")
    if await _state(link, ref, f"SAP accepted the request to {verb} {ref}.") != published:
        link.executor.record_read_back(op, landed=False)
        raise AdtError(
            f"SAP reported no error, but {ref} is not {verb}ed. {reply.text}".strip(),
            hint="See transactions /IWFND/V4_ADMIN (OData V4) or /IWFND/MAINT_SERVICE (V2).",
        )
    return (reply.text,) if reply.text and reply.severity.upper() != "OK" else ()


async def _state(link: Link, ref: ObjectRef, so_far: str) -> bool:
    try:
        return await is_published(link, ref)
    except AdtError as error:
        raise OutcomeUnknown(
            f"{so_far} The outcome is unknown, as reading it back failed: {error.message}"
        ) from error
