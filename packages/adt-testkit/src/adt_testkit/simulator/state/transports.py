"""Transport requests, and the rules for recording a change in one."""

from datetime import datetime

from attrs import Factory, define

from adt_testkit.simulator.state.repository import Key, now
from adt_testkit.simulator.wire import errors


@define(eq=False)
class Transport:
    """A request, or one of its tasks. Objects are recorded in tasks."""

    number: str
    owner: str
    description: str
    type: str = "K"
    status: str = "D"
    tasks: list["Transport"] = Factory(list)
    objects: set[Key] = Factory(set)
    changed: datetime = Factory(now)

    @property
    def modifiable(self) -> bool:
        """Whether it still takes changes."""
        return self.status == "D"


@define
class Transports:
    """All requests of a system."""

    sid: str
    requests: dict[str, Transport] = Factory(dict)
    _last: int = 900000

    def _number(self) -> str:
        self._last += 1
        return f"{self.sid}K{self._last}"

    def create(self, description: str, owner: str) -> Transport:
        """Open a workbench request with one task."""
        request = Transport(self._number(), owner, description)
        self.requests[request.number] = request
        self.task_of(request, owner)
        return request

    def task_of(self, request: Transport, user: str) -> Transport:
        """Find or create the user's open task."""
        for task in request.tasks:
            if task.owner == user and task.modifiable:
                return task
        request.tasks.append(Transport(self._number(), user, request.description, "S"))
        return request.tasks[-1]

    def find(self, number: str) -> Transport | None:
        """Find the request with this number, or with a task of this number."""
        for request in self.requests.values():
            if any(each.number == number for each in (request, *request.tasks)):
                return request
        return None

    def holder(self, key: Key) -> Transport | None:
        """Find the open request that has the object."""
        for request in self.requests.values():
            if request.modifiable and any(key in x.objects for x in (request, *request.tasks)):
                return request
        return None

    def record(self, key: Key, number: str, user: str) -> None:
        """Record a change under `corrNr`, or refuse it."""
        if not number:
            text = "Parameter corrNr could not be found."
            raise errors.SapError(400, "ExceptionParameterNotFound", text)
        request, holder = self.find(number), self.holder(key)
        if request is None:
            raise errors.no_access(f"Request {number} does not exist")
        if not request.modifiable:
            raise errors.no_access(f"Request {number} is already released")
        if holder and holder is not request:
            text = (
                f"Object R3TR {' '.join(key)} is already locked"
                f" in request {holder.number} of user {holder.owner}"
            )
            raise errors.SapError(409, "ExceptionResourceLockConflict", text)
        self.task_of(request, user).objects.add(key)
