"""Whether a change is permitted at all, and in which transport request."""

from attrs import evolve

from adt_core._context.base import ServiceContext
from adt_core._write.checks import transport_choice
from adt_core._write.model import WriteOptions, check_options
from adt_core.errors import AdtError, NoSourceYet, TransportError
from adt_core.objects.refs import ObjectRef
from adt_core.ops.locks import Lock, lock
from adt_core.ops.metadata import ObjectInfo
from adt_core.ops.transport_check import TransportCheck, transport_number
from adt_core.wire.operation import Effect


def begin(ctx: ServiceContext, options: WriteOptions, *about: object) -> ServiceContext:
    """Refuse what can be refused without asking SAP, and return the context for one change."""
    check_options(options)
    ctx.executor.require(Effect.WRITE, about=about)
    transport_number(options.get("transport"))
    return ctx.workflow()


def info_from(
    ref: ObjectRef, info: ObjectInfo | AdtError, answer: TransportCheck | AdtError
) -> ObjectInfo:
    """The object's metadata. An error in its place is raised.

    SAP serves none for a class that never had source, so the transport check gives its package.
    """
    if isinstance(info, NoSourceYet) and isinstance(answer, TransportCheck):
        return ObjectInfo(ref=ref, package=answer.package, is_active=False)
    if isinstance(info, AdtError):
        raise info
    return info


async def admit_change(
    ctx: ServiceContext, ref: ObjectRef, answer: TransportCheck | AdtError, options: WriteOptions
) -> str | None:
    """Have the policy admit the change before anything is locked. Returns its transport."""
    await ctx.executor.admit(lock(ref))
    transport = await transport_choice.choose(ctx, ref, answer, options.get("transport"))
    if transport:
        await ctx.executor.admit(evolve(lock(ref), transport=transport))
    return transport


def transport_under(held: Lock, planned: str | None) -> str | None:
    """The transport to write with, now that the lock says which one holds the object."""
    if planned and held.transport and planned != held.transport:
        raise TransportError(
            f"{held.ref} is held by transport {held.transport}, not by {planned}.",
            hint=f"Name {held.transport}, or move the object in SE09 first.",
        )
    return planned or held.transport
