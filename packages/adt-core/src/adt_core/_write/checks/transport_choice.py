"""Which request a change is recorded in. Every `transport` argument of a change comes here."""

from adt_core._context.base import ServiceContext
from adt_core.errors import AdtError, NotAuthorized, NotFound, TransportError, Unsupported
from adt_core.objects.refs import ObjectRef
from adt_core.ops.packages import read_package
from adt_core.ops.transport_check import TransportCheck, transport_number
from adt_core.ops.transports import read_request

NAME_ONE = "Name an open request as `transport`."


async def request_for(
    ctx: ServiceContext, named: str | None, *, must_be_open: bool = True
) -> str | None:
    """The request with this number, or that of this task. SAP takes no task as `corrNr`."""
    number = transport_number(named)
    if number is None:
        return None
    try:
        request = await ctx.executor.run(read_request(number))
    except NotFound as error:
        raise TransportError(f"{error.text} Nothing was changed.", hint=NAME_ONE) from None
    except (NotAuthorized, Unsupported):  # One can record in a request without reading it.
        return _admitted(ctx, number)
    own = request.task(number) or request
    if must_be_open and not (own.is_modifiable and request.is_modifiable):
        raise TransportError(
            f"{number} is {'released' if own.is_released else 'being released'}, and takes no"
            " more changes. Nothing was changed.",
            hint=f"Name its request {request.number}." if request.is_modifiable else NAME_ONE,
        )
    return _admitted(ctx, request.number)


def _admitted(ctx: ServiceContext, request: str) -> str:
    with ctx.executor.auditing_refusals():
        ctx.executor.policy.check_transport(request)
    return request


async def choose(
    ctx: ServiceContext,
    ref: ObjectRef,
    answer: TransportCheck | AdtError,
    named: str | None,
    *,
    new_in: str | None = None,
) -> str | None:
    """The request for a change of an object, or for its creation in the package `new_in`.

    `answer` is that of the transport check. If the check failed, the lock and the write of an
    existing object still have their say.
    """
    number = transport_number(named)
    if isinstance(answer, AdtError):
        if new_in is None:
            return await request_for(ctx, number)
        answer = await _judge_by_package(ctx, new_in, answer, is_named=bool(number))
    if number and not (answer.is_local or answer.refusals or answer.request_of(number)):
        number = await request_for(ctx, number)
    return answer.choose(ref, number)


async def _judge_by_package(
    ctx: ServiceContext, package: str, failure: AdtError, *, is_named: bool
) -> TransportCheck:
    """Stand in for a failed transport check, from the package's attributes.

    SAP does not refuse a create that lacks its request, but generates one. So doubt is an error.
    """
    try:
        recorded = (
            not package.startswith("$")
            and (await ctx.executor.run(read_package(package))).records_changes
        )
    except AdtError:
        if not is_named:
            failure.add_note(
                f"Whether package {package} needs a transport request is unknown, so nothing was"
                f" created. {NAME_ONE}"
            )
            raise failure from None
        recorded = True
    if recorded and not is_named:
        raise TransportError(f"Package {package} needs a transport request.", hint=NAME_ONE)
    return TransportCheck(package=package, is_local=not recorded)
