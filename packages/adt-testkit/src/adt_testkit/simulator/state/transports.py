"""Transport requests, and the rules for recording a change in one."""

from datetime import datetime

from attrs import Factory, define, frozen

from adt_testkit.simulator.state.repository import Key, Repository, Version, next_serial, now
from adt_testkit.simulator.wire import errors

TARGETS = {"QAS": "Quality assurance", "PRD": "Production"}


def organizer_refusal(text: str, t100: str = "") -> errors.SapError:
    """The Transport Organizer has one status and type for all that it refuses."""
    return errors.SapError(400, "ADT_TM_COMMON_EXCEPTION", text, t100)


def _unusable(text: str) -> errors.SapError:
    """A `corrNr` that cannot be used. No authorization is missing."""
    return errors.SapError(403, "ExceptionResourceNoAuthorization", text)


@frozen
class LogStep:
    """A line of table TPALOG."""

    number: str
    target: str
    client: str
    step: str
    return_code: int = 0
    time: datetime = Factory(now)
    call: str = ""
    """The key that the steps of one call of tp share."""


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
    """The failure that its release reports, if that is scripted."""
    overcomes: bool = False
    """It is released in spite of that report."""
    reads_in_release: int = 0
    """For how many reads its release still shows as running."""
    repeated: dict[Key, bool] = Factory(dict)
    """The objects with a second row in the list, and whether such a row can be removed."""

    @property
    def modifiable(self) -> bool:
        """Whether it still takes changes."""
        return self.status == "D"

    def rows(self) -> dict[str, Key]:
        """The objects by their place in the list, after the comments on released tasks."""
        first = 1 + sum(not task.modifiable for task in self.tasks)
        keys = sorted([*self.objects, *self.repeated])
        return {f"{place:06}": key for place, key in enumerate(keys, first)}

    def hold(self, key: Key) -> None:
        """Take an object into the list, unless it is there."""
        self.objects.setdefault(key, next_serial())


@define
class Transports:
    """All requests of a system."""

    sid: str
    requests: dict[str, Transport] = Factory(dict)
    log: list[LogStep] = Factory(list)
    packages: dict[Key, str] = Factory(dict)
    """Of recorded objects. A deleted one keeps its directory entry while a request holds it."""
    unknown_status: int = 404
    """How an unknown number reads. On 7.54 it is 400."""
    hides_modifiable: bool = False
    """Only a saved search lists modifiable requests."""
    has_saved_search: bool = False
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
        """Give the request, and the request or task with this number, or refuse."""
        request = self.find(number)
        if request is None:
            if self.unknown_status == 400:
                raise organizer_refusal(self._no_such(number))
            raise errors.not_found(f"Transport Request/Task {number}")
        return request, next(x for x in (request, *request.tasks) if x.number == number)

    def _no_such(self, number: str) -> str:
        return f"Task/request {number} does not exist in system {self.sid}"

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
            if any(x.modifiable and key in x.objects for x in (request, *request.tasks)):
                return request
        return None

    def directory(self) -> dict[Key, str]:
        """The packages of the objects that open requests hold, deleted ones too."""
        return {key: package for key, package in self.packages.items() if self.holder(key)}

    def record(self, key: Key, number: str, user: str, *, creating: bool = False) -> None:
        """Record a change under `corrNr`, or refuse it. A create without one gets a new request."""
        holder = self.holder(key)
        if creating and not number:
            number = (holder or self.create("Generated Request for Change Recording", user)).number
        if not number:
            text = "Parameter corrNr could not be found."
            raise errors.SapError(400, "ExceptionParameterNotFound", text)
        request = self.find(number)
        if request is None:
            raise _unusable(self._no_such(number))
        if request.number != number:
            text = f"Request {number} is not a change request"
            if creating:
                raise _unusable(text)
            raise errors.SapError(
                400, "ExceptionResourceCreationFailure", text, "CTS_WBO_API/037", number, "S"
            )
        if not request.modifiable:
            raise _unusable(f"Request {number} is already released")
        if holder and holder is not request:
            entry = f"R3TR {' '.join(key)}"
            text = f"Object {entry} is already locked in request {holder.number}"
            error = errors.SapError(
                500,
                "ExceptionResourceSaveFailure",
                f"{text} of user {holder.owner}",
                "CTS_WBO_API/020",
                *(entry, number, holder.number, holder.owner),
            )
            error.properties["corrNr"] = holder.number
            raise error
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
