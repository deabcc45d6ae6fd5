"""The locks of single messages. Each excludes the plain lock of its class, in any session."""

import re

from attrs import evolve

from adt_testkit.simulator import object_types as types
from adt_testkit.simulator import workbench
from adt_testkit.simulator.routes import objects
from adt_testkit.simulator.routing import Call
from adt_testkit.simulator.state.repository import RepositoryObject
from adt_testkit.simulator.wire import errors
from adt_testkit.simulator.wire.http import Reply

_POOL = "message"


def lock_or_unlock_class(call: Call) -> Reply:
    """Only the lock for saving a message goes together with the locks of messages."""
    query = call.request.query
    if call.parameter("_action") == "LOCK" and not (query.get("onSave") and query.get("msgNo")):
        name = workbench.target(call, types.MESSAGE_CLASS).name
        for (pool, locked), held in call.system.logons.locks.items():
            if pool == _POOL and locked.startswith(f"{name} "):
                raise errors.being_edited(held.user, name)
    return objects.lock_or_unlock(call, types.MESSAGE_CLASS)


def lock_or_unlock_message(call: Call) -> Reply:
    """Serve `LOCK_MSG`, also of a message that does not exist yet, and `UNLOCK_ALL`."""
    found, logons = workbench.target(call, types.MESSAGE_CLASS), call.system.logons
    action = call.parameter("_action")
    if action == "LOCK_MSG":
        message = _as_object(found, call.params["number"])
        if held := logons.locks.get(found.key):
            raise errors.being_edited(held.user, message.name)
        return objects.lock(call, message)
    if action != "UNLOCK_ALL":
        raise errors.bad_request(f"Action {action} is not supported")
    for number in re.findall(r"\d+", call.request.body.decode(errors="replace")):
        if logons.holds(call.context, key := _as_object(found, number).key):
            del logons.locks[key]
    return Reply()


def require_handle(call: Call, found: RepositoryObject, number: str, handle: str) -> None:
    """Refuse unless the handle is that of the message, or of the class."""
    message = _as_object(found, number)
    held = (call.system.logons.holds(call.context, each.key) for each in (message, found))
    if handle not in {lock.handle for lock in held if lock}:
        raise errors.invalid_handle(message.name, handle)


def leave_enqueue(call: Call, found: RepositoryObject) -> None:
    """Lock the name until the logon ends, as a DELETE of a message class is seen to do."""
    logons = call.system.logons
    logons.lock(_as_object(found, "*"), call.user, logons.open_context(call.session).id)


def require_no_enqueue(call: Call, new: RepositoryObject) -> None:
    """Refuse a create while that lock is there."""
    if held := call.system.logons.locks.get(_as_object(new, "*").key):
        text = f"User {held.user} is currently editing {new.name}"
        raise errors.SapError(403, "ExceptionResourceNoAuthorization", text)


def _as_object(found: RepositoryObject, number: str) -> RepositoryObject:
    return evolve(found, type=evolve(found.type, pool=_POOL), name=f"{found.name} {number}")
