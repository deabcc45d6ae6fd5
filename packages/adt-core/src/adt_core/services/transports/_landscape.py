"""Where a request is in the landscape, from the transport tables of each system."""

from collections.abc import Iterable, Sequence
from typing import Literal, Protocol

from attrs import frozen

from adt_core._util.tasks import gather
from adt_core.config import SystemConfig
from adt_core.errors import AdtError, InvalidInput, LimitExceeded
from adt_core.ops.transport_check import transport_number
from adt_core.services.data import Data

State = Literal[
    "exported",
    "export-failed",
    "in-import-queue",
    "removed-from-queue",
    "import-started",
    "imported",
    "imported-with-errors",
    "import-aborted",
    "logged",
]

_IMPORT = frozenset("IiHhA!")
_AFTER_IMPORT = frozenset("RG")
_END = "!"
_ERROR, _ABORT = 8, 12


class QueueClient(Protocol):
    """What `queue` needs of a client. Every `Client` has it."""

    config: SystemConfig

    @property
    def data(self) -> Data: ...


@frozen(order=True)
class Step:
    """One line of the transport log. `time` is YYYYMMDDhhmmss in UTC."""

    time: str
    target: str
    client: str
    step: str
    """tp's letter for the step, such as E for the export and I for the main import."""
    return_code: int
    call: str = ""
    """The key that the steps of one call of tp share."""


@frozen
class Stage:
    """The state in one client of a target. `return_code` is the highest of the latest run."""

    target: str
    client: str
    state: State
    return_code: int
    time: str
    is_open_ended: bool = False
    """No end of the import is logged, so it may still be running."""


@frozen(kw_only=True)
class SystemView:
    """What the transport tables of one system say about a request."""

    system: str
    status: str = ""
    """The request's status letter. Empty if the system does not have the request yet."""
    owner: str = ""
    target: str = ""
    description: str = ""
    parent: str = ""
    """The request, if the number is that of a task."""
    steps: tuple[Step, ...] = ()
    problem: str = ""
    """Why the system could not be read. Empty if it answered."""
    is_passing: bool = False
    """The problem is a failure that may be over soon, and no refusal."""


@frozen(kw_only=True)
class QueueReport:
    """Where a request is: a view from each system, and a stage for each target client."""

    number: str
    """The request, also if `asked` is the number of one of its tasks."""
    asked: str
    systems: tuple[SystemView, ...]
    stages: tuple[Stage, ...]

    @property
    def is_known(self) -> bool:
        """Whether any system has the request, or a log of it."""
        return any(each.status or each.steps for each in self.systems)


async def queue(clients: Iterable[QueueClient], number: str) -> QueueReport:
    """Find where a request is in the landscape, from tables E070, E07T and TPALOG.

    Args:
        clients: A client for each system to ask. Each needs the setting `allow_data_preview`.
        number: The number of a request or task.

    Returns:
        The state in each client of each target. A system that cannot be read has a `problem`, and
        the others still count.

    Raises:
        InvalidInput: The number is blank or malformed.

    """
    asked, clients = transport_number(number), list(clients)
    if not asked:
        raise InvalidInput("No transport request is named.")
    views = await gather(_view(each, asked) for each in clients)
    parent = next((view.parent for view in views if view.parent), None)
    if parent:
        again = [each for each, view in zip(clients, views, strict=True) if not view.problem]
        fresh = iter(await gather(_view(each, parent) for each in again))
        views = [view if view.problem else next(fresh) for view in views]
    steps = list(dict.fromkeys(step for view in views for step in view.steps))
    return QueueReport(
        number=parent or asked, asked=asked, systems=tuple(views), stages=stages(steps)
    )


async def _view(client: QueueClient, number: str) -> SystemView:
    async def rows(table: str, columns: str) -> Sequence[tuple[str, ...]]:
        found = await client.data.lookup(table, columns.split(), {"TRKORR": number})
        if found.truncated:
            raise LimitExceeded(f"{table} has too many rows for {number} to judge them.")
        return [tuple(cell.strip() for cell in row) for row in found.cells]

    try:
        heads = await rows("E070", "TRSTATUS AS4USER TARSYSTEM STRKORR")
        texts = await rows("E07T", "AS4TEXT") if heads else ()
        log = await rows("TPALOG", "TRTIME TARSYSTEM TRCLI TRSTEP RETCODE TPSTAT_KEY")
    except AdtError as error:
        return SystemView(
            system=client.config.name, problem=error.message, is_passing=error.is_passing
        )
    status, owner, target, parent = heads[0] if heads else ("", "", "", "")
    return SystemView(
        system=client.config.name,
        status=status,
        owner=owner,
        target=target,
        parent=parent,
        description=texts[0][0] if texts else "",
        steps=tuple(Step(row[0], row[1], row[2], row[3], _code(row[4]), row[5]) for row in log),
    )


def _code(text: str) -> int:
    """A return code as a number. One that cannot be read counts as an abort."""
    return int(text or 0) if not text or text.isdecimal() else _ABORT


def stages(steps: Sequence[Step]) -> tuple[Stage, ...]:
    """Judge each client of each target. Steps for no client in particular count for all."""
    ordered = sorted(steps, key=lambda each: (each.time, each.step == _END))
    found = []
    for target in dict.fromkeys(each.target for each in ordered):
        own = [each for each in ordered if each.target == target]
        clients = sorted({x.client for x in own if x.client.isdecimal() and x.client != "000"})
        for client in clients or [""]:
            seen = [x for x in own if x.client == client or x.client not in clients]
            found.append(_judge(target, client, seen))
    return tuple(found)


def _judge(target: str, client: str, steps: list[Step]) -> Stage:
    """The stage of one client: its latest import decides, else the export, else the buffer."""
    state: State
    run = _latest_import(steps)
    exports = [each for each in steps if each.step == "E"]
    buffer = [each for each in steps if each.step in {"<", ">"}]
    decisive = run or exports[-1:] or buffer[-1:] or steps
    code, letters = max(x.return_code for x in decisive), {x.step for x in decisive}
    if run and code >= _ERROR:
        state = "import-aborted" if code >= _ABORT else "imported-with-errors"
    elif run:
        state = "imported" if letters & {"I", "i", _END} else "import-started"
    elif exports:
        state = "export-failed" if code >= _ERROR else "exported"
    elif buffer:
        state = "in-import-queue" if "<" in letters else "removed-from-queue"
    else:
        state = "logged"
    open_ended = bool(run) and _END not in letters and code < _ABORT
    return Stage(target, client, state, code, decisive[-1].time, open_ended)


def _latest_import(steps: list[Step]) -> list[Step]:
    """A run is over once it has ended or aborted, or another call of tp imports again.

    An earlier failure does not count.
    """
    run: list[Step] = []
    for each in steps:
        is_over = any(x.step == _END or x.return_code >= _ABORT for x in run)
        is_again = each.step in {"H", "A", "I"} and any(
            x.step == "I" and x.call != each.call for x in run
        )
        if is_again or (is_over and each.step in _IMPORT - {_END}):
            run = []
        if each.step in _IMPORT or (run and each.step in _AFTER_IMPORT):
            run.append(each)
    return run
