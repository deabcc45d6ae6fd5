"""Transport requests, their tasks, and the entries that they hold."""

import re
from collections.abc import Iterable
from datetime import date, datetime
from functools import partial
from urllib.parse import quote

from attrs import field, frozen

from adt_core.errors import InvalidInput, NotFound, SapError, UnexpectedReply
from adt_core.objects.refs import ADT
from adt_core.objects.types import TYPES
from adt_core.ops.transport_check import transport_number
from adt_core.wire import xml
from adt_core.wire.http import VENDOR, Response, get
from adt_core.wire.operation import Effect, Operation

REQUESTS = f"{ADT}/cts/transportrequests"
# One request and the list have a media type each, and the wrong one is refused.
ACCEPT = f"{VENDOR}transportorganizer.v1+xml, {VENDOR}transportorganizertree.v1+xml"

# The type of the main object, by the type of a part whose name starts with that object's.
_OWNERS = {part: row.name for row in TYPES for part in row.transport_parts} | {"VIED": "VIEW"}
# Some replies spell a task's type out.
_TASK_TYPES = {"Unclassified": "X", "Development/Correction": "S", "Repair": "R"}
_PROGRAM_PARTS = {"REPS", "REPT", "CUAD", "DYNP"}
_CLASS_POOL = re.compile(r"(.{30})(C[PUOIST]|CC(?:DEF|IMP|MAC|AU)|CM\w{3}|I[PUT])")
_GROUP_POOL = re.compile(r"(/\w+/)?SAPL(.+)")


@frozen(kw_only=True)
class TransportEntry:
    """One line of an object list: an object (`R3TR`), a part of one (`LIMU`), or something else."""

    pgmid: str
    type: str
    name: str
    workbench_type: str = ""
    """A slash code such as `PROG/I`, on releases that give one."""
    description: str = ""
    locked: bool = False
    """Always False on 7.50, which does not say."""
    position: str = field(default="", eq=False)
    """Its place in the list of its task, by which SAP identifies it."""

    def __str__(self) -> str:
        return f"{self.pgmid} {self.type} {' '.join(self.name.split())}"

    @property
    def is_comment(self) -> bool:
        return self.pgmid in {"CORR", "*"}

    @property
    def main(self) -> tuple[str, str] | None:
        """The type and name of the object that this is, or is a part of. None if there is none.

        Only SAP knows the group of a function module, which stays `FUNC`, and whether a `PROG`
        is an include.
        """
        if self.pgmid == "R3TR":
            return self.type, self.name
        if self.pgmid != "LIMU":
            return None
        if self.type in _OWNERS:
            return _OWNERS[self.type], self.name[:30].rstrip("= ")
        if self.type == "MESS":
            return "MSAG", self.name[:-3].rstrip()
        if self.type in _PROGRAM_PARTS:
            return _owner_of_program(self.name[:-4].rstrip() if self.type == "DYNP" else self.name)
        return None


def _owner_of_program(name: str) -> tuple[str, str]:
    if pool := _CLASS_POOL.fullmatch(name):
        return "CLAS" if pool[2].startswith("C") else "INTF", pool[1].rstrip("=")
    if pool := _GROUP_POOL.fullmatch(name):
        return "FUGR", (pool[1] or "") + pool[2]
    return "PROG", name


@frozen(kw_only=True)
class _Header:
    number: str
    owner: str
    description: str
    long_description: str
    type: str
    """Requests are K, W or T, and tasks S, R, Q or X."""
    status: str
    """D and L are modifiable, O and P are being released, R and N are released."""
    status_text: str
    changed_at: datetime | None
    """By the system's clock, without a time zone."""
    entries: tuple[TransportEntry, ...]

    @property
    def uri(self) -> str:
        """Built from the number, since SAP's own link may be one for the SAP GUI."""
        return request_uri(self.number)

    @property
    def is_modifiable(self) -> bool:
        return self.status in {"D", "L"}

    @property
    def is_being_released(self) -> bool:
        return self.status in {"O", "P"}

    @property
    def is_released(self) -> bool:
        return self.status in {"R", "N"}


@frozen(kw_only=True)
class Task(_Header):
    """One person's share of a request."""

    parent: str


@frozen(kw_only=True)
class TransportRequest(_Header):
    """A request. `entries` are what it transports: its own and those of open tasks, each once."""

    target: str
    target_description: str
    client: str
    tasks: tuple[Task, ...]
    """If it was read by the number of a task, the other tasks may be missing."""
    own_entries: tuple[TransportEntry, ...] = ()
    """Those that stand directly under the request."""

    def task(self, number: str) -> Task | None:
        return next((task for task in self.tasks if task.number == number), None)


def request_uri(number: str) -> str:
    return f"{REQUESTS}/{quote(number, safe='')}"


def read_request(number: str) -> Operation[TransportRequest]:
    """Read the request that has this number, or a task of this number."""
    checked = transport_number(number)
    if not checked:
        raise InvalidInput("No transport request is named.")
    request = get(request_uri(checked), accept=ACCEPT)
    return _ReadOne(request, partial(decode_request, checked), Effect.READ, number=checked)


@frozen(eq=False)
class _ReadOne(Operation[TransportRequest]):
    """The read of one request. An unknown number gets 404 on 7.58, and a 400 on 7.54."""

    number: str = field(kw_only=True)

    def finish(self, response: Response) -> TransportRequest:
        try:
            return super().finish(response)
        except SapError as error:
            is_old_form = (error.status, error.type) == (400, "ADT_TM_COMMON_EXCEPTION")
            if isinstance(error, NotFound) or (is_old_form and self.number in error.text):
                raise _unknown(self.number) from error
            raise


def _unknown(number: str) -> NotFound:
    text = f"There is no transport request or task {number}."
    return NotFound(text, hint="Check the number in SE09.")


def decode_request(number: str, response: Response) -> TransportRequest:
    """The request of this number. 7.50 answers an unknown one with the user's whole list."""
    root = xml.parse(response.body, "root")
    for node in root.descendants("request"):
        beside = [task for task in root.children("task") if task["parent"] in {node["number"], ""}]
        tasks = [*node.descendants("task"), *beside]
        if any(each["number"] == number for each in (node, *tasks)):
            return _request(node, tasks)
    raise _unknown(number)


def list_requests(
    user: str | None, statuses: str, released: tuple[date, date] | None = None
) -> Operation[tuple[TransportRequest, ...]]:
    """`user` can be `*`; without one SAP takes the caller.

    Without a status, it would list only what was released in the last two weeks. With `targets`,
    it would leave out released requests that have no target.
    """
    query = {"user": user, "requestType": "KWT", "requestStatus": statuses}
    if released:
        query["releasedFromDate"], query["releasedToDate"] = (f"{x:%Y%m%d}" for x in released)
    return Operation(get(REQUESTS, query, accept=ACCEPT), decode_list, Effect.READ)


def list_saved(search: str) -> Operation[tuple[TransportRequest, ...]]:
    request = get(REQUESTS, {"configUri": search}, accept=ACCEPT)
    return Operation(request, decode_list, Effect.READ)


def decode_list(response: Response) -> tuple[TransportRequest, ...]:
    """The requests, at any depth: the levels above them differ between replies."""
    root = xml.parse(response.body, "root")
    found = {
        node["number"]: _request(node, list(node.descendants("task")))
        for node in root.descendants("request")
    }
    if "" in found or not (found or all(map(_is_empty_level, root.children()))):
        raise UnexpectedReply("SAP's list of transport requests is of an unknown shape.")
    return tuple(found.values())


def _is_empty_level(node: xml.Node) -> bool:
    known = node.name in {"workbench", "customizing", "target", "modifiable", "released", "link"}
    return bool(known or node["category"]) and all(map(_is_empty_level, node.children()))


def saved_searches() -> Operation[list[str]]:
    path = f"{REQUESTS}/searchconfiguration/configurations"
    return Operation(get(path, accept=f"{VENDOR}configurations.v1+xml"), _searches, Effect.READ)


def _searches(response: Response) -> list[str]:
    links = xml.parse(response.body, "configurations").children("configuration/link")
    return [link["href"] for link in links if link["href"]]


def targets() -> Operation[dict[str, str]]:
    accept = f"{VENDOR}nameditems.v1+xml"
    request = get(f"{REQUESTS}/valuehelp/target", {"maxItemCount": 200}, accept=accept)
    return Operation(request, _targets, Effect.READ)


def _targets(response: Response) -> dict[str, str]:
    rows = xml.parse(response.body, "namedItemList").children("namedItem")
    return {row.text("name").strip(): _plain(row.text("description")) for row in rows}


@frozen
class Layer:
    """A transport layer. `target` is where its route leads, in SAP's words, if SAP tells."""

    name: str
    description: str
    target: str


def layers() -> Operation[list[Layer]]:
    accept = f"{VENDOR}nameditems.v1+xml"
    request = get(f"{ADT}/packages/valuehelps/transportlayers", accept=accept)
    return Operation(request, decode_layers, Effect.READ)


def decode_layers(response: Response) -> list[Layer]:
    return [
        Layer(row.text("name").strip(), _plain(row.text("description")), _plain(row.text("data")))
        for row in xml.parse(response.body, "namedItemList").children("namedItem")
    ]


def _plain(text: str) -> str:
    """The text without the HTML that some value helps put in."""
    return " ".join(re.sub(r"</?[a-zA-Z]+ ?/?>", " ", text).split())


def _request(node: xml.Node, tasks: list[xml.Node]) -> TransportRequest:
    by_number = {task["number"]: task for task in tasks}
    own = node.children("abap_object")
    # A released task keeps a copy of the entries that it handed on, even of those removed since.
    handed_on = {each["name"].partition(" ")[0] for each in own if each["type"] == "RELE"}
    in_tasks = [
        entry
        for task in tasks
        if task["number"] not in handed_on
        for entry in task.descendants("abap_object")
    ]
    return TransportRequest(
        number=node["number"],
        owner=node["owner"],
        description=node["desc"],
        long_description=node.text("long_desc").strip(),
        type=node["type"],
        status=node["status"],
        status_text=node["status_text"],
        changed_at=_time(node["lastchanged_timestamp"]),
        entries=_entries([*own, *node.children("all_objects/abap_object"), *in_tasks]),
        own_entries=_entries(own),
        target=node["target"],
        target_description=node["target_desc"],
        client=node["source_client"],
        tasks=tuple(_task(task, node["number"]) for task in by_number.values()),
    )


def _task(node: xml.Node, parent: str) -> Task:
    return Task(
        number=node["number"],
        owner=node["owner"],
        description=node["desc"],
        long_description=node.text("long_desc").strip(),
        type=_TASK_TYPES.get(node["type"], node["type"]),
        status=node["status"],
        status_text=node["status_text"],
        changed_at=_time(node["lastchanged_timestamp"]),
        entries=_entries(node.descendants("abap_object")),
        parent=parent,
    )


def _entries(nodes: Iterable[xml.Node]) -> tuple[TransportEntry, ...]:
    found: dict[tuple[str, str, str], TransportEntry] = {}
    for node in nodes:
        entry = TransportEntry(
            pgmid=node["pgmid"],
            type=node["type"],
            name=node["name"].rstrip(),
            workbench_type=node["wbtype"],
            description=node["obj_desc"] or node["obj_info"],
            locked=node["lock_status"] == "X",
            position=node["position"],
        )
        key = entry.pgmid, entry.type, entry.name
        if key not in found or entry.locked >= found[key].locked:  # The last row, or a locked one.
            found[key] = entry
    return tuple(found.values())


def _time(stamp: str) -> datetime | None:
    try:
        return datetime.fromisoformat(f"{stamp[:8]}T{stamp[8:]}")
    except ValueError:
        return None
