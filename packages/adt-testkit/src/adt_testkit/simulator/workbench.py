"""Steps that the routes of repository objects share."""

from collections.abc import Callable, Iterable
from functools import partial
from typing import TypeVar

from adt_testkit.simulator import object_types as types
from adt_testkit.simulator.object_types import ObjectType
from adt_testkit.simulator.routing import Call, route
from adt_testkit.simulator.state.repository import Address, RepositoryObject
from adt_testkit.simulator.wire import errors
from adt_testkit.simulator.wire.http import Reply

H = TypeVar("H", bound=Callable[[Call, ObjectType], Reply])


def typed_route(
    method: str, suffix: str, rows: Iterable[ObjectType] = types.SOURCE_TYPES
) -> Callable[[H], H]:
    """Register a handler below the collection of each type. It receives the type too."""

    def register(handler: H) -> H:
        for row in rows:
            route(method, row.collection + suffix)(partial(_with_type, handler, row))
        return handler

    return register


def _with_type(handler: Callable[[Call, ObjectType], Reply], row: ObjectType, call: Call) -> Reply:
    return handler(call, row)


def target(call: Call, row: ObjectType) -> RepositoryObject:
    """Find the object that the path names, or refuse with 404."""
    system = call.system
    name = call.params["name"].upper()
    found = system.repository.find(Address(row, name, call.params.get("group", "").upper() or None))
    if found is None and (other := system.repository.objects.get((row.pool, name))):
        reads = call.request.method == "GET"
        if row is types.INCLUDE and other.type is types.GROUP_INCLUDE and reads:
            return other
        if row is types.STRUCTURE and not system.release.serves(types.TABLE.collection):
            return other
    if found is None:
        raise errors.not_found(name)
    return found


def readable(call: Call, row: ObjectType) -> RepositoryObject:
    """Find the object, and refuse a class that has no source yet."""
    found = target(call, row)
    if not found.readable:
        text = f"Resource {found.name}: wrong input data for processing"
        raise errors.SapError(400, "ExceptionResourceWrongData", text, "SADT_RESOURCE/007")
    return found


def require_lock(call: Call, found: RepositoryObject) -> None:
    """Refuse unless `lockHandle` is that of this context's lock on the object."""
    handle = call.parameter("lockHandle")
    lock = call.system.logons.holds(call.context, found.key)
    if lock is None or lock.handle != handle:
        raise errors.invalid_handle(found.name, handle)


def record_change(call: Call, found: RepositoryObject) -> None:
    """Apply the rules for `corrNr`. Call it last before the change, as it records the object."""
    number = call.request.query.get("corrNr", "")
    if number.isspace():
        raise errors.SapError(500, "ExceptionResourceSaveFailure", "Invalid request number")
    if call.system.repository.packages[found.package].transportable:
        is_new = call.request.method == "POST" and found.key not in call.system.repository.objects
        call.system.transports.record(found.transport_key, number, call.user, creating=is_new)
        call.system.transports.packages[found.transport_key] = found.package
