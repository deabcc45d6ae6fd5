"""The service `client.transports`."""

from adt_core._context.base import Service
from adt_core._repository import resolve
from adt_core.objects.refs import object_name
from adt_core.objects.types import ObjectType
from adt_core.ops import transports as ops
from adt_core.ops.transport_check import TransportCheck, transport_check
from adt_core.ops.transports import Layer, TransportRequest
from adt_core.ops.unit import Risk
from adt_core.services.transports import _diff, _entries, _finding, _gate, _lifecycle
from adt_core.services.transports._diff import TransportDiff
from adt_core.services.transports._finding import ObjectHistory
from adt_core.services.transports._gate import GateReport
from adt_core.services.transports._listing import RELEASED_DAYS, RequestList, requests
from adt_core.services.transports._sending import TransportChange, read_with_tasks


class Transports(Service):
    """`client.transports`. A `number` is that of a request or of a task."""

    async def list(
        self, user: str | None = None, *, status: str = "D", days: int = RELEASED_DAYS
    ) -> RequestList:
        """The requests of the caller, a user or `*`, newest first.

        `status` is D (modifiable), R (released in the last `days`) or `*`. The result is a
        tuple, whose `doubt` says if some may be missing.
        """
        return await requests(self._ctx, user, status, days)

    async def get(self, number: str) -> TransportRequest:
        """The request with all its tasks and entries."""
        return (await read_with_tasks(self._ctx, number))[0]

    async def targets(self) -> dict[str, str]:
        """The targets that a new request can have, with their descriptions."""
        return await self._ctx.executor.run(ops.targets())

    async def layers(self) -> tuple[Layer, ...]:
        """The transport layers that a package or a new request can have."""
        return tuple(await self._ctx.executor.run(ops.layers()))

    async def check(
        self,
        type: str | ObjectType,
        name: str,
        package: str | None = None,
        *,
        group: str | None = None,
    ) -> TransportCheck:
        """Which request it takes to create the object in `package`, or without one to change it."""
        if package:
            op = transport_check(resolve.as_named(type, name, group), object_name(package))
        else:
            op = transport_check(await resolve.for_reading(self._ctx, type, name, group))
        return await self._ctx.executor.run(op)

    async def history(
        self, type: str | ObjectType, name: str, *, group: str | None = None
    ) -> ObjectHistory:
        """The request that holds an object, those of its versions, and those it could go into."""
        ref = await resolve.for_reading(self._ctx, type, name, group)
        return await _finding.history(self._ctx, ref)

    async def create(
        self,
        description: str,
        *,
        package: str | None = None,
        transport_layer: str | None = None,
        target: str | None = None,
        type: str = "K",
    ) -> TransportChange:
        """Open a request that follows the route of `package`, or one of a `type` to a `target`."""
        given = (package, transport_layer, type, target)
        route = _lifecycle.Route(*((each or "").strip().upper() for each in given))
        return await _lifecycle.create(self._ctx, description, route)

    async def release(self, number: str, *, recursive: bool = False) -> TransportChange:
        """Release for good, with `recursive` the open tasks first. Inactive objects prevent it."""
        return await _lifecycle.release(self._ctx, number, recursive=recursive)

    async def delete(self, number: str, *, recursive: bool = False) -> TransportChange:
        """Delete what holds no locked object, with `recursive` the open tasks first."""
        return await _lifecycle.delete(self._ctx, number, recursive=recursive)

    async def reassign(
        self, number: str, owner: str, *, recursive: bool = False
    ) -> TransportChange:
        """Change the owner, with `recursive` that of the open tasks too."""
        return await _lifecycle.reassign(self._ctx, number, owner, recursive=recursive)

    async def add_task(self, number: str, owner: str | None = None) -> TransportChange:
        """Add a task for the caller or `owner`. The result has its number."""
        return await _lifecycle.add_task(self._ctx, number, owner)

    async def add_object(self, number: str, type: str, name: str) -> TransportChange:
        """Record a whole object in a task, or in the caller's task of a request."""
        return await _entries.add(self._ctx, number, type, name)

    async def remove_object(
        self, number: str, type: str, name: str, *, pgmid: str | None = None
    ) -> TransportChange:
        """Take out the entries of an object and of its parts, or the one of a part."""
        return await _entries.remove(self._ctx, number, type, name, pgmid)

    async def diff(self, number: str) -> TransportDiff:
        """For each source, the request's last version against the one before its first."""
        request, holder = await read_with_tasks(self._ctx, number)
        return await _diff.diff(self._ctx, request, holder.number)

    async def gate(
        self,
        number: str,
        *,
        variant: str | None = None,
        fail_on: int = 2,
        risk: Risk = "harmless",
        allow_skipped: bool = False,
        require_tests: bool = False,
    ) -> GateReport:
        """Go or no-go, from inactive objects, syntax, ATC and unit tests. It never releases.

        Entries that cannot be checked, such as table contents, prevent a go unless `allow_skipped`.
        Code without any test is `not tested`, which prevents a go only with `require_tests`.
        """
        request, holder = await read_with_tasks(self._ctx, number)
        rules = _gate.Criteria(
            variant=variant,
            fail_on=fail_on,
            risk=risk,
            allow_skipped=allow_skipped,
            require_tests=require_tests,
        )
        return await _gate.gate(self._ctx, request, holder.number, rules)
