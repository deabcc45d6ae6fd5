"""Publishing a service binding, with the service's own state as the only proof."""

from attrs import evolve, frozen

from adt_core._context.base import ServiceContext
from adt_core._repository.service_addresses import ServiceAddress, addresses, service_state
from adt_core._util import progress
from adt_core._write import outcome
from adt_core._write.review import confirm
from adt_core.errors import AdtError, InvalidInput, OutcomeUnknown
from adt_core.objects.refs import ObjectRef
from adt_core.ops.bindings import Binding, ServiceState, publication, read_binding
from adt_core.wire.operation import Effect


@frozen(kw_only=True)
class Publication:
    """The state of a binding's service, as it was read back."""

    ref: ObjectRef
    published: bool
    changed: bool
    """False if it was in this state already."""
    protocol: str
    notes: tuple[str, ...] = ()
    addresses: tuple[ServiceAddress, ...] = ()
    """The URL and the preview link of each service that is published."""


async def is_published(ctx: ServiceContext, ref: ObjectRef) -> bool:
    """Whether all of its services and versions are."""
    return all(each.published for each in (await service_states(ctx, ref)).values())


async def service_states(ctx: ServiceContext, ref: ObjectRef) -> dict[Binding, ServiceState]:
    binding = await ctx.executor.run(read_binding(ref))
    return {each: await service_state(ctx, each) for each in (binding, *binding.further)}


async def set_published(
    ctx: ServiceContext,
    ref: ObjectRef,
    published: bool,  # noqa: FBT001
    *,
    ask: bool = False,
    version: str | None = None,
    protocol: str | None = None,
) -> Publication:
    """Publish or withdraw the service. Unless reading back confirms it, this raises.

    With `ask` it is reviewed. A step of a larger change has had its review already.
    """
    ctx.executor.require(Effect.WRITE, about=[ref])
    ctx = ctx.workflow()
    async with ctx.memory.turn(ref):
        binding = await ctx.executor.run(read_binding(ref))
        result = Publication(ref=ref, published=published, changed=False, protocol=binding.protocol)
        services = _chosen(binding, version, protocol)
        states = {each: await service_state(ctx, each) for each in services}
        due = [each for each in services if states[each].published != published]
        if not due:
            return evolve(result, addresses=addresses(ctx, states))
        if published and not binding.is_active:
            raise InvalidInput(f"{ref} is inactive.", hint="Activate it, then publish it.")
        if ask:
            await ctx.executor.admit(publication(binding, published=published))
            verb, state = ("publish", "can") if published else ("unpublish", "can no longer")
            details = f"Its service ({binding.protocol}) {state} be called."
            await confirm(ctx, verb, str(ref), details, destructive=False)
        states[due[0]], notes = await _send(ctx, due[0], published=published)
        for each in due[1:]:
            states[each] = await service_state(ctx, each)
            if states[each].published != published:  # V4 takes its services together.
                try:
                    states[each], more = await _send(ctx, each, published=published)
                    notes += more
                except AdtError as error:
                    which = f"{each.service} {each.service_version}"
                    error.add_note(f"That is about service {which}. Those before it are done.")
                    raise
    return evolve(result, changed=True, notes=notes, addresses=addresses(ctx, states))


def _chosen(binding: Binding, version: str | None, protocol: str | None) -> list[Binding]:
    """The services of that version, if the binding is of that protocol."""
    if protocol and "".join(protocol.upper().split()) != binding.protocol.replace(" ", ""):
        raise InvalidInput(f"{binding.ref} is a binding for {binding.protocol}, not {protocol}.")
    services = [binding, *binding.further]
    wanted = version and version.strip().zfill(4)
    chosen = [each for each in services if not wanted or each.service_version == wanted]
    versions = ", ".join(dict.fromkeys(each.service_version for each in services))
    if not chosen:
        raise InvalidInput(f"{binding.ref} has no version {version}. It has: {versions}.")
    if len(chosen) < len(services) and binding.protocol == "ODATA V4":
        raise InvalidInput(
            f"OData V4 takes all versions of {binding.ref} together: {versions}.",
            hint="Leave the version out.",
        )
    return chosen


async def _send(
    ctx: ServiceContext, binding: Binding, *, published: bool
) -> tuple[ServiceState, tuple[str, ...]]:
    ref, verb = binding.ref, "publish" if published else "unpublish"
    op = publication(binding, published=published)
    progress.report(f"Asking SAP to {verb} {ref}, which can take minutes")

    async def state_now(_answer: object) -> ServiceState:
        now = await ctx.executor.run(read_binding(ref))
        return await service_state(ctx, evolve(binding, published=now.published))

    def not_made(text: str) -> AdtError:
        hint = "See transactions /IWFND/V4_ADMIN (OData V4) or /IWFND/MAINT_SERVICE (V2)."
        return AdtError(f"{ref} is not {verb}ed. {text}", hint=hint)

    sent = await outcome.attempt(
        ctx.executor,
        op,
        state_now,
        f"the {'publication' if published else 'withdrawal'} of {ref}",
        shows=lambda state: state.published == published,
        not_made=not_made,
    )
    reply = sent.reply
    if isinstance(sent.error, OutcomeUnknown):
        sent.error.hint = "The request was not sent again. Read the binding in a few minutes."
    elif sent.error and reply and reply.failure():
        early = "Straight after a publication SAP can refuse this: try again in some minutes."
        refusal = f"SAP refused to {verb} {ref}: {sent.error.message}"
        raise AdtError(refusal, hint="" if published else early)
    if sent.error:
        raise sent.error
    has_news = reply and reply.text and reply.severity.upper() != "OK"
    return sent.state, sent.notes or ((reply.text,) if reply and has_news else ())
