"""Transport requests, and the rules for recording a change in one."""

from datetime import datetime

from attrs import Factory, define, frozen

from adt_testkit.simulator.state.repository import Key, Repository, Version, next_serial, now
from adt_testkit.simulator.wire import errors

TARGETS = {"QAS": "Quality assurance", "PRD": "Production"}


@frozen
class LogStep:
    """A line of table TPALOG."""

    number: str
    target: str
    client: str
    step: str
    return_code: int = 0
    time: datetime = Factory(now)


@define(eq=False)
class Transport:
    """A request, or one of its tasks. Objects are recorded in tasks."""

    number: str
    owner: str
    description: str
    type: str = "K"
    status: str = "D"
    tasks: list["Transport"] = Factory(list)
    objects: dict[Key, int] = Factory(dict)
    """Each with the serial above which its versions are recorded here."""
    versions: set[int] = Factory(set)
    """The serials of the versions that it was released with."""
    changed: datetime = Factory(now)
    target: str = ""
    released: datetime | None = None
    obstacle: str = ""
    """Why its release fails, if that is scripted."""

    @property
    def modifiable(self) -> bool:
        """Whether it still takes changes."""
        return self.status == "D"

    def hold(self, key: Key) -> None:
        """Take an object into the list, unless it is there."""
        self.objects.setdefault(key, next_serial())


@define
class Transports:
    """All requests of a system."""

    sid: str
    requests: dict[str, Transport] = Factory(dict)
    log: list[LogStep] = Factory(list)
    _last: int = 900000

    def _number(self) -> str:
        self._last += 1
        return f"{self.sid}K{self._last}"

    def create(self, description: str, owner: str, target: str | None = None) -> Transport:
        """Open a workbench request with one task. By default it follows the standard route."""
        request = Transport(self._number(), owner, description)
        request.target = self.route if target is None else target
        self.requests[request.number] = request
        self.task_of(request, owner)
        return request

    @property
    def route(self) -> str:
        """The target of transportable packages."""
        return {"QAS": "PRD", "PRD": ""}.get(self.sid, "QAS")

    def add_task(self, request: Transport, user: str, type: str) -> Transport:
        """Add a task, even if the user has one."""
        request.tasks.append(Transport(self._number(), user, request.description, type))
        return request.tasks[-1]

    def locate(self, number: str) -> tuple[Transport, Transport]:
        """Give the request, and the request or task with this number, or refuse with 404."""
        request = self.find(number)
        if request is None:
            text = f"Request {number} does not exist"
            raise errors.SapError(404, "ExceptionResourceNotFound", text)
        return request, next(x for x in (request, *request.tasks) if x.number == number)

    def task_of(self, request: Transport, user: str) -> Transport:
        """Find or create the user's open task."""
        for task in request.tasks:
            if task.owner == user and task.modifiable:
                return task
        return self.add_task(request, user, "S")

    def find(self, number: str) -> Transport | None:
        """Find the request with this number, or with a task of this number."""
        for request in self.requests.values():
            if any(each.number == number for each in (request, *request.tasks)):
                return request
        return None

    def holder(self, key: Key) -> Transport | None:
        """Find the open request that has the object. A transport of copies locks nothing."""
        for request in (each for each in self.requests.values() if each.type != "T"):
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
        task = self.task_of(request, user)
        task.type = "S" if task.type == "X" else task.type
        task.hold(key)

    def carrier(self, key: Key, version: Version, *, is_current: bool) -> Transport | None:
        """Find the request that recorded a version. A current one without goes with the next."""
        for request in self.requests.values():
            if version.serial in request.versions:
                return request
        holder = self.holder(key)
        if holder is None or is_current:
            return holder
        since = min(x.objects[key] for x in (holder, *holder.tasks) if key in x.objects)
        return holder if version.serial > since else None

    def seal(self, request: Transport, repository: Repository) -> None:
        """Tie its versions to a request for good. Call it before the request is released."""
        for found in repository.objects.values():
            for part in found.parts.values():
                for each in filter(None, (*part.history, part.active)):
                    is_current = each is part.active
                    if self.carrier(found.transport_key, each, is_current=is_current) is request:
                        request.versions.add(each.serial)
