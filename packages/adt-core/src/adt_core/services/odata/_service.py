"""The service `client.odata`."""

import time
from datetime import UTC, datetime, timedelta
from typing import Any, NoReturn, TypeVar

from attrs import evolve, frozen

from adt_core._context.base import Service, ServiceContext
from adt_core._repository.service_addresses import service_state
from adt_core._repository.system import own_identity
from adt_core._util.progress import report
from adt_core._util.spelling import spelled
from adt_core.errors import AdtError, InvalidInput, LogonFailed, SapError, ShortDump, Unsupported
from adt_core.objects import types
from adt_core.objects.naming import ref_of
from adt_core.objects.refs import ObjectRef
from adt_core.ops import gateway_log
from adt_core.ops.bindings import Binding, read_binding
from adt_core.ops.data import check_max_rows
from adt_core.ops.odata import calls, urls
from adt_core.ops.odata.metadata import ServiceModel
from adt_core.ops.odata.reach import Reach, reach
from adt_core.ops.odata.urls import ODataUrl
from adt_core.policy import refusal, setting
from adt_core.services.odata._sources import Origin, binding_of, origin
from adt_core.services.odata._timing import ServiceTiming
from adt_core.wire.operation import Effect, Operation

T = TypeVar("T")

_RECENT_ERRORS = 10
_CLOCKS_DIFFER = timedelta(hours=1)
_PUBLISH = "Publish its binding, or register it in /IWFND/MAINT_SERVICE."


@frozen(kw_only=True)
class EntityRows:
    """What a request has read. Decimals are text, and times are in ISO 8601."""

    url: str
    rows: tuple[dict[str, Any], ...]
    total: int | None
    """How many match, if the request asked for that count."""
    truncated: bool
    """More match than the limit, or than the service gives at once."""


class OData(Service):
    """The OData services of the system, V2 and V4: `client.odata`.

    Only GET is sent, and no function or action is run. A `service` is the name of a service
    binding, or a path or URL on this system. Where a service fails, the error's `properties`
    have its entry in the gateway's log as `logEntry`, if that was found.
    """

    async def describe(
        self, service: str | ObjectRef, *, version: str | None = None
    ) -> ServiceModel:
        """Read the metadata of a service.

        Args:
            service: A binding, or the URL of the service or of any request to it.
            version: Which of a binding's services is meant: its version, its name, or both with a
                blank between them. It is needed if there are several.

        Returns:
            Its entity sets with their keys, properties and navigations, and its operations.

        Raises:
            InvalidInput: The binding is not published, or the URL is no OData path of this system.
            SapError: The service fails, or refuses the user.

        """
        url, _ = await self._locate(service, "", version)
        return await _call(self._ctx, calls.metadata(url))

    def asks_for_entities(self, service: str, request: str = "") -> bool:
        """Tell whether more is named than a service or its metadata. Nothing is sent.

        Args:
            service: As in `read`.
            request: As in `read`.

        Returns:
            Whether it is for `read`, and not only for `describe`.

        Raises:
            InvalidInput: A URL is no OData path of this system.

        """
        config = self._ctx.config
        named = [
            urls.parse(x, config.url, config.client) for x in (service, request) if urls.is_url(x)
        ]
        named += (
            [] if urls.is_url(request) else [ODataUrl("").below(request.strip(), config.client)]
        )
        return any(each.options or each.segments not in {(), ("$metadata",)} for each in named)

    async def read(
        self,
        service: str | ObjectRef,
        request: str = "",
        *,
        version: str | None = None,
        limit: int = 5,
    ) -> EntityRows:
        """Read a few entities. It needs `allow_data_preview`.

        Args:
            service: A binding, or the URL of the service or of the whole request.
            request: What follows the service's path, such as `Sales?$filter=Amount gt 5`.
            version: As in `describe`.
            limit: The most entities to give, 1 to 5000.

        Returns:
            The entities, with those that `$expand` asks for within them.

        Raises:
            Refused: It would run a function or reach a blocked table, or its tables are unknown.
            InvalidInput: The URL is malformed, or has an option that is not known to only read.
            SapError: The service fails, or refuses the request or the user.

        """
        check_max_rows(limit)
        ctx = self._ctx.workflow()
        found, source = await self._judge(service, request, version)
        if source.doubt:
            _refuse(ctx, found, source, "No rows were read")
        url, top = found.url, dict(found.url.options).get("$top", "")
        # SAP reads $top=0 as no limit. What is no number is left for it to refuse.
        is_open = not top or (top.isdecimal() and not (len(top) < 9 and 0 < int(top) <= limit))
        if found.is_collection and is_open:
            url = url.with_option("$top", limit + 1)
        page = await _call(ctx, calls.rows(url, source.tables))
        is_for_count = top.isdecimal() and not top.strip("0")
        return EntityRows(
            url=str(found.url),
            rows=() if is_for_count else page.rows[:limit],
            total=page.total,
            truncated=not is_for_count and (page.has_more or len(page.rows) > limit),
        )

    async def measure(
        self, service: str | ObjectRef, request: str = "", *, version: str | None = None
    ) -> ServiceTiming:
        """Run a request twice as it is, and tell where the time went.

        It needs `allow_data_preview`. Where the tables are unknown, it runs only without a key or a
        filter, since the status and the time would tell which rows exist.

        Args:
            service: A binding, or the URL of the service or of the whole request.
            request: What follows the service's path.
            version: As in `describe`.

        Returns:
            SAP's figures for both runs, and the largest share of the second.

        Raises:
            Refused: It would run a function, or may reach a blocked table.
            InvalidInput: The URL is malformed, or has an option that is not known to only read.
            SapError: The service fails, or refuses the request or the user.

        """
        ctx = self._ctx.workflow()
        found, source = await self._judge(service, request, version)
        if source.doubt and found.url.selects:
            _refuse(ctx, found, source, "It was not run")
        op, runs = calls.timing(found.url, source.tables), []
        await ctx.executor.admit(op)  # The gate's own reads are no part of the time.
        for which in ("first", "second"):
            report(f"Running the request for the {which} time")
            started = time.perf_counter()  # On Windows, `monotonic` has steps of 16 ms.
            runs.append((await _call(ctx, op), round((time.perf_counter() - started) * 1000)))
        (first, first_wall_clock), (warm, wall_clock) = runs
        return ServiceTiming(
            url=str(found.url),
            status=warm.status,
            wall_clock=wall_clock,
            statistics=warm.statistics,
            first_wall_clock=first_wall_clock,
            first_statistics=first.statistics,
            size=None if source.doubt else warm.size,
            sources=source.tables,
        )

    async def _judge(
        self, service: str | ObjectRef, request: str, version: str | None
    ) -> tuple[Reach, Origin]:
        ctx = self._ctx
        ctx.executor.require(Effect.DATA)
        url, binding = await self._locate(service, request, version)
        model = await _call(ctx, calls.metadata(url))
        with ctx.executor.auditing_refusals(about=[url.group]):
            found = reach(model, url)
            if not ctx.executor.policy.blocks_tables:
                return found, Origin()
            return found, await origin(ctx, binding or await binding_of(ctx, url), found)

    async def _locate(
        self, service: str | ObjectRef, request: str, version: str | None
    ) -> tuple[ODataUrl, Binding | None]:
        config, binding = self._ctx.config, None
        if isinstance(service, str) and urls.is_url(service):
            url = urls.parse(service, config.url, config.client)
            if version or (request and (url.segments or url.options)):
                raise InvalidInput("The URL says it all: give no version or request beside it.")
        else:
            ref = ref_of(service, types.SERVICE_BINDING)
            binding = _chosen(await self._ctx.executor.run(read_binding(ref, "active")), version)
            url = urls.parse(await self._path(binding))
        if not urls.is_url(request):
            return url.below(request.strip(), config.client) if request else url, binding
        whole = urls.parse(request, config.url, config.client)
        if whole.root.lower() != url.root.lower():
            raise InvalidInput(f"The request is not one to this service, which is {url.root}.")
        return evolve(whole, root=url.root), binding

    async def _path(self, binding: Binding) -> str:
        if not binding.collection:
            raise InvalidInput(f"{binding.ref} is a binding for {binding.protocol}, not for OData.")
        state = await service_state(self._ctx, binding)
        if not state.published:
            hint = f"Publish it with {spelled('rap.publish')}."
            raise InvalidInput(f"{binding.ref} is not published, so it has no service.", hint=hint)
        if not state.path:
            raise Unsupported(f"SAP does not tell the path of {binding.ref}.", hint="Give its URL.")
        return state.path


def _chosen(binding: Binding, version: str | None) -> Binding:
    wanted = {
        word.zfill(4) if word.isdecimal() else word for word in (version or "").upper().split()
    }
    services = [binding, *binding.further]
    chosen = [each for each in services if wanted <= {each.service.upper(), each.service_version}]
    if len(chosen) != 1:
        known = ", ".join(f"{each.service} {each.service_version}" for each in services)
        raise InvalidInput(f"Give one service of {binding.ref} as the version. It has: {known}.")
    return chosen[0]


def _refuse(ctx: ServiceContext, found: Reach, source: Origin, outcome: str) -> NoReturn:
    error = refusal(
        f"{found.url.group} could show a blocked table: {source.doubt}. {outcome}, as"
        f" {source.culprit} is not listed in {setting('unblocked_tables')}"
    )
    error.hint += f" {spelled('odata.measure')} runs a request that has no key or filter."
    with ctx.executor.auditing_refusals(about=[found.url.group]):
        raise error


async def _call(ctx: ServiceContext, op: Operation[T]) -> T:
    """Run a request. Its failure leads on to the gateway's log."""
    try:
        return await ctx.executor.run(op)
    except ShortDump as error:
        error.hint = f"{spelled('dumps.list')} has the dump."
        raise
    except SapError as error:
        if error.type == calls.NOT_REGISTERED:
            error.hint = _PUBLISH
        elif error.status == 404 and error.type:
            error.hint = ""
        if not isinstance(error, LogonFailed) and (entry := await _log_entry(ctx, error)):
            error.properties["logEntry"] = entry
            link = f"{spelled('logs.gateway_error')} {spelled('logs.gateway_error.id', entry)}"
            error.add_note(f"Its cause and its line are in the gateway's log: {link}")
        elif transaction := error.properties.get(calls.TRANSACTION):
            error.add_note(
                f"No entry for transaction {transaction} was found in the gateway's log."
                " Look in /IWFND/ERROR_LOG, and among the dumps."
            )
        raise


async def _log_entry(ctx: ServiceContext, error: SapError) -> str:
    transaction, stamp = (error.properties.get(x, "") for x in (calls.TRANSACTION, calls.TIMESTAMP))
    if not (transaction or stamp):
        return ""
    try:
        user, since = (await own_identity(ctx)).user, datetime.now(UTC) - _CLOCKS_DIFFER
        entries = await ctx.executor.run(gateway_log.feed(_RECENT_ERRORS, user, since))
    except AdtError:  # The service's own error is worth more.
        return ""
    return next((each.id for each in gateway_log.of_request(entries, transaction, stamp)), "")
