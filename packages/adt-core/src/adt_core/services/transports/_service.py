"""The service `client.transports`."""

from collections.abc import Iterable
from typing import TYPE_CHECKING

from adt_core._context.base import Service, ServiceContext
from adt_core._repository import resolve
from adt_core.errors import InvalidInput
from adt_core.objects.naming import TypeName, named, takes_ref, wrong_naming
from adt_core.objects.refs import ObjectRef, object_name
from adt_core.ops import transports as ops
from adt_core.ops.transport_check import TransportCheck, transport_check
from adt_core.ops.transports import Layer, TransportRequest
from adt_core.ops.unit import Risk
from adt_core.services.transports import _diff, _entries, _finding, _gate, _lifecycle
from adt_core.services.transports._diff import TransportDiff
from adt_core.services.transports._finding import ObjectHistory
from adt_core.services.transports._listing import RELEASED_DAYS, RequestList, requests
from adt_core.services.transports._sending import TransportChange, read_with_tasks
from adt_core.services.transports._verdict import GateReport

if TYPE_CHECKING:
    from adt_core.client import Client


class Transports(Service):
    """Transport requests and their tasks: `client.transports`.

    Changes need the settings `allow_writes` and `allow_transport_writes`, and a request that fits
    `allowed_transports`. Each is sent once and read back.
    """

    async def list(
        self, user: str | None = None, *, status: str = "D", days: int = RELEASED_DAYS
    ) -> RequestList:
        """List requests, newest first.

        Args:
            user: Whose requests: a user name, or `*` for everybody's. By default the caller's.
            status: `D` for modifiable ones, `R` for released ones, or `*` for both.
            days: How far back released requests are listed.

        Returns:
            A tuple of requests, whose `doubt` says if some may be missing.

        Raises:
            InvalidInput: The user name or the status is malformed, or `days` is not 1 to 36500.

        """
        return await requests(self._ctx, user, status, days)

    async def get(self, number: str) -> TransportRequest:
        """Read a request with all its tasks and entries.

        Args:
            number: The number of the request, or of one of its tasks.

        Returns:
            The whole request, also for the number of a task.

        Raises:
            InvalidInput: The number is malformed.
            NotFound: There is no such request or task.

        """
        return (await read_with_tasks(self._ctx, number))[0]

    async def targets(self) -> dict[str, str]:
        """List the targets that a new request can have.

        Returns:
            The description of each target, by its name.

        Raises:
            SapError: The system does not serve the list.

        """
        return await self._ctx.executor.run(ops.targets())

    async def layers(self) -> tuple[Layer, ...]:
        """List the transport layers that a package or a new request can have.

        Returns:
            The layers, each with its target if SAP tells it.

        Raises:
            SapError: The system does not serve the list.

        """
        return tuple(await self._ctx.executor.run(ops.layers()))

    @takes_ref
    async def check(
        self,
        type: TypeName,
        name: str,
        package: str | None = None,
        *,
        group: str | None = None,
    ) -> TransportCheck:
        """Ask which request it takes to create or change an object. Nothing is recorded.

        Args:
            type: The object type, or an `ObjectRef` in place of `type` and `name`.
            name: The object's name.
            package: Check the creation of the object in this package. Without it, a change.
            group: The function group of a function module or include.

        Returns:
            Whether a request is needed, which holds the object, and which could take it. SAP's
            objections are in `refusals`.

        Raises:
            InvalidInput: The type is unknown, or a name is malformed.
            NotFound: A function module is not found, and `group` is not given.

        """
        if package:
            op = transport_check(resolve.as_named(type, name, group), object_name(package))
        else:
            op = transport_check(await resolve.for_reading(self._ctx, type, name, group))
        return await self._ctx.executor.run(op)

    @takes_ref
    async def history(
        self, type: TypeName, name: str, *, group: str | None = None
    ) -> ObjectHistory:
        """Find the requests of an object. One that left no version of it is missed.

        Args:
            type: The object type, or an `ObjectRef` in place of `type` and `name`.
            name: The object's name.
            group: The function group of a function module or include.

        Returns:
            The requests that hold it, those of its versions, and those that it could go into.

        Raises:
            NotFound: There is no such object.

        """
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
        """Create a request, either along the route of a package or to a target.

        Args:
            description: One line of at most 60 characters.
            package: The package whose route gives the target. The default, `$TMP`, gives none.
            transport_layer: The layer to use with `package`.
            target: One of `targets()`. It excludes `package` and `transport_layer`.
            type: `K` for workbench, `W` for customizing, or `T` for a transport of copies, which
                needs a `target`. Only `K` goes with `package`.

        Returns:
            The new request's `number`. Its `notes` name the target, or say that there is none.

        Raises:
            InvalidInput: The description does not fit, or the arguments exclude each other.
            Refused: Transport writes are off, or no mask of `allowed_transports` fits any new
                number.
            Unsupported: The release, such as 7.50, cannot create by type or target.
            OutcomeUnknown: It was sent, and SAP does not show whether the request exists.

        """
        given = (package, transport_layer, type, target)
        route = _lifecycle.Route(*((each or "").strip().upper() for each in given))
        return await _lifecycle.create(self._ctx, description, route)

    async def release(self, number: str, *, recursive: bool = False) -> TransportChange:
        """Release a request or task, and wait for the export. This cannot be undone.

        Args:
            number: The number of a request or task.
            recursive: Release the request's open tasks first, those of other users too.

        Returns:
            What was released, with SAP's messages in `notes`.

        Raises:
            TransportError: It is released already, an object is inactive, an open task holds
                objects without `recursive`, or SAP did not release it. The error names the tasks
                that were released before it.
            Refused: Transport writes are off, or the request is not allowed.
            NotFound: There is no such request or task.
            Conflict: Its objects or tasks changed during a review.
            Unsupported: The release, such as 7.50, cannot do this through ADT.
            OutcomeUnknown: It was sent, and has not ended within `slow_timeout` or cannot be read
                back.

        """
        return await _lifecycle.release(self._ctx, number, recursive=recursive)

    async def delete(
        self, number: str, *, recursive: bool = False, remove_locked: bool = False
    ) -> TransportChange:
        """Delete a request or task. By default it must hold no locked object.

        Args:
            number: The number of a request or task.
            recursive: Delete the request's open tasks first.
            remove_locked: Before that, take the locked objects out, as `remove_object` does. Their
                changes then have no transport. It implies `recursive`.

        Returns:
            What was deleted.

        Raises:
            TransportError: It is released, holds a locked object, or is still there afterwards.
            Refused: Transport writes are off, or the request is not allowed.
            NotFound: There is no such request or task.
            Conflict: Its objects or tasks changed during a review.
            OutcomeUnknown: It was sent, and SAP does not show whether it was deleted.

        """
        return await _entries.delete(
            self._ctx, number, recursive=recursive, remove_locked=remove_locked
        )

    async def reassign(
        self, number: str, owner: str, *, recursive: bool = False
    ) -> TransportChange:
        """Give a request or task to another user.

        Args:
            number: The number of a request or task.
            owner: The SAP user who gets it.
            recursive: Give them the request's open tasks too.

        Returns:
            What changed hands. `done` is empty if all of it was theirs already.

        Raises:
            NotFound: There is no such request, task or user.
            TransportError: It is released, or has its former owner afterwards.
            Refused: Transport writes are off, or the request is not allowed.
            OutcomeUnknown: It was sent, and SAP does not show whether the owner changed.

        """
        return await _lifecycle.reassign(self._ctx, number, owner, recursive=recursive)

    async def add_task(self, number: str, owner: str | None = None) -> TransportChange:
        """Add a task to a request.

        Args:
            number: The number of the request.
            owner: The SAP user who gets the task. By default the caller.

        Returns:
            The new task's `number`.

        Raises:
            InvalidInput: The number is that of a task.
            NotFound: There is no such request or user.
            TransportError: The request is released, or has no new task afterwards.
            Refused: Transport writes are off, or the request is not allowed.
            OutcomeUnknown: It was sent, and SAP does not show whether the task exists.

        """
        return await _lifecycle.add_task(self._ctx, number, owner)

    async def add_object(
        self, number: str, type: TypeName | ObjectRef, name: str | None = None
    ) -> TransportChange:
        """Record a whole object in a request.

        Args:
            number: A task, or a request in which the caller has an open task, or a transport of
                copies. An unclassified task becomes a development task.
            type: The object type, also one such as TRAN that this toolkit cannot read, or an
                `ObjectRef` in place of `type` and `name`.
            name: The object's name.

        Returns:
            The `number` of the task that has the entry. `done` is empty if it was there already.

        Raises:
            InvalidInput: It is a part of a function group.
            NotFound: There is no such request, task or object.
            TransportError: The request is released, the caller has no open task in it, or the
                object is local.
            Refused: Transport writes are off, or the request or the package is not allowed.
            Unsupported: The release, such as 7.50, cannot do this through ADT.
            OutcomeUnknown: It was sent, and SAP does not show whether the entry exists.

        """
        return await _entries.add(self._ctx, number, [_code_and_name(type, name)])

    async def add_objects(self, number: str, objects: Iterable[ObjectRef]) -> TransportChange:
        """Like `add_object`, for several, such as those of a change set. All are checked first.

        Args:
            number: A task, a request or a transport of copies, as for `add_object`.
            objects: A member of a function group stands for its group.

        Returns:
            The `number` of the task that has the entries, and a sentence on each object.

        Raises:
            AdtError: Any of those that `add_object` raises. Its notes say what was added before.

        """
        whole = dict.fromkeys(ref.container or ref for ref in objects)
        return await _entries.add(self._ctx, number, [_code_and_name(x, None) for x in whole])

    async def remove_object(
        self,
        number: str,
        type: TypeName | ObjectRef,
        name: str | None = None,
        *,
        pgmid: str | None = None,
    ) -> TransportChange:
        """Take an object's entries out of a request. Its changes are then not transported.

        Args:
            number: A task, or a request with its open tasks.
            type: The object type, or an `ObjectRef` in place of `type` and `name`. The entries of
                its parts go too. For one part, give the type that its entry has, such as METH.
            name: The name of the object, which may have been deleted, or of the entry.
            pgmid: Remove only entries of this kind, such as `R3TR` or `LIMU`.

        Returns:
            The entries that were removed, in `done`.

        Raises:
            NotFound: There is no such request or task, or it has no such entry to remove.
            TransportError: The request is released, or still has the entry afterwards.
            Refused: Transport writes are off, or the request or the package is not allowed.
            Unsupported: The release, such as 7.50, cannot do this through ADT.
            OutcomeUnknown: It was sent, and SAP does not show whether the entry is gone.

        """
        return await _entries.remove(self._ctx, number, *_code_and_name(type, name), pgmid)

    async def diff(self, number: str) -> TransportDiff:
        """Show what a request changes in each source.

        The newest active version that names the request is compared with the version before the
        request's first. Drafts are noted, and not shown.

        Args:
            number: The number of a request, or of a task for that task's objects only.

        Returns:
            A unified diff for each source part, and the objects that could not be compared.

        Raises:
            NotFound: There is no such request or task.

        """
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
        allow_split: bool = False,
        require_tests: bool = False,
        target: "Client | None" = None,
        systems: Iterable["Client"] = (),
    ) -> GateReport:
        """Check whether a request is fit for release. It never releases.

        The checks are inactive objects, route, dependencies, what is left behind, overtaking,
        syntax, ATC and unit tests.

        Args:
            number: The number of a request or task.
            variant: The ATC check variant. By default the system's.
            fail_on: ATC findings of this priority or a graver one prevent a go: 1 to 4, or 0 for
                none.
            risk: The highest risk level of the tests to run. A riskier test prevents a go.
            allow_skipped: Let entries pass that cannot be judged at all.
            allow_split: Let it pass although other parts of one of its change sets stay behind.
            require_tests: Code without any test prevents a go.
            target: A client of the system that will import it. What the request needs is looked
                up there, and so are the imports of earlier requests.
            systems: Other systems. Without `target`, the one that is named like the request's
                target is asked for those imports.

        Returns:
            The verdict `go`, and each check with its reasons. A check that cannot run is a no-go,
            and raises nothing. Only overtaking can be `not checked` in a go.

        Raises:
            InvalidInput: `fail_on` is not 0 to 4, or `target` is this system.
            NotFound: There is no such request or task.

        """
        request, holder = await read_with_tasks(self._ctx, number)
        own = self._ctx.config
        if target and (target.config.url, target.config.client) == (own.url, own.client):
            raise InvalidInput(f"The target is {own.name}, where the request is. Name another.")
        sid = request.target.partition(".")[0].upper()
        log = target or next((each for each in systems if each.config.name.upper() == sid), None)
        rules = _gate.Criteria(
            variant=variant,
            fail_on=fail_on,
            risk=risk,
            allow_skipped=allow_skipped,
            allow_split=allow_split,
            require_tests=require_tests,
            target=_context_of(target) if target else None,
            log=(log, _context_of(log)) if log else None,
        )
        return await _gate.gate(self._ctx, request, holder.number, rules)


def _context_of(client: "Client") -> ServiceContext:
    return client._ctx  # noqa: SLF001


def _code_and_name(type: TypeName | ObjectRef, name: str | None) -> tuple[str, str]:
    """A string stays as it is, since a request also lists types that have no row."""
    kind, found, _ = named(type, name)
    if kind is None or found is None:
        raise wrong_naming(type, name)
    return kind if isinstance(kind, str) else kind.code, found
