"""Scripting releases and imports, and the tables that show them."""

from collections.abc import Iterator
from datetime import timedelta

from adt_testkit.simulator.sql import catalog
from adt_testkit.simulator.sql.tables import Row, Table
from adt_testkit.simulator.state.repository import now
from adt_testkit.simulator.state.system import System
from adt_testkit.simulator.state.transports import LogStep


class TransportSetup:
    """The part of `Simulator` that concerns releases and imports."""

    _system: System

    def script_release_failure(self, number: str, message: str, *, releases: bool = False) -> None:
        """Make the release of a request or task fail under HTTP 200. An empty text ends that.

        With `releases` it only reports the failure, as SAP does for PU/238.
        """
        if self._system.transports.find(number) is None:
            raise LookupError(f"There is no request or task {number}.")
        own = self._system.transports.locate(number)[1]
        own.obstacle, own.overcomes = message, releases

    def script_old_transport_organizer(self) -> None:
        """Answer the number of a deleted or unknown request with 400, as 7.54 does."""
        self._system.transports.unknown_status = 400

    def script_hidden_requests(self, *, saved_search: bool = False) -> None:
        """List modifiable requests only through a saved search, which the user may have."""
        self._system.transports.hides_modifiable = True
        self._system.transports.has_saved_search = saved_search

    def script_repeated_entry(
        self, task: str, type: str, name: str, *, removable: bool = True
    ) -> None:
        """Give an object of a task a second row. Unless `removable`, SAP refuses with TR/292."""
        own, key = self._system.transports.locate(task)[1], (type.upper(), name.upper())
        if key not in own.objects:
            raise LookupError(f"{task} does not hold {type} {name}.")
        own.repeated[key] = removable

    def transport_of(self, type: str, name: str) -> str | None:
        """Give the open request that holds an object, by its directory entry."""
        holder = self._system.transports.holder((type.upper(), name.upper()))
        return holder.number if holder else None

    def log_import(self, number: str, return_code: int = 0, *, logs_end: bool = True) -> None:
        """Log a finished import into this system. No object changes."""
        system, log = self._system, self._system.transports.log
        start = max([now(), *(each.time for each in log)])
        steps = [("I", return_code), ("!", 0)] if logs_end else [("I", return_code)]
        call = f"{start:%Y%m%d%H%M%S}{len(log):06}"
        for second, (step, code) in enumerate(steps, 1):
            time = start + timedelta(seconds=second)
            log.append(LogStep(number, system.sid, system.client, step, code, time, call))


def _headers(system: System) -> Iterator[Row]:
    for request in system.transports.requests.values():
        for each in (request, *request.tasks):
            yield {
                "TRKORR": each.number,
                "TRFUNCTION": each.type,
                "TRSTATUS": each.status,
                "TARSYSTEM": each.target,
                "AS4USER": each.owner,
                "STRKORR": "" if each is request else request.number,
            }


def _texts(system: System) -> Iterator[Row]:
    for request in system.transports.requests.values():
        for each in (request, *request.tasks):
            yield {"TRKORR": each.number, "LANGU": "E", "AS4TEXT": each.description}


def _log(system: System) -> Iterator[Row]:
    for each in system.transports.log:
        yield {
            "TRTIME": f"{each.time:%Y%m%d%H%M%S}",
            "TRKORR": each.number,
            "TARSYSTEM": each.target,
            "TRCLI": each.client,
            "TRSTEP": each.step,
            "RETCODE": f"{each.return_code:04}",
            "TPSTAT_KEY": each.call,
        }


_NUMBER = {"trkorr": "key char(20)"}
_HEADERS = Table.of(
    _NUMBER
    | {"trfunction": "char(1)", "trstatus": "char(1)", "tarsystem": "char(10)"}
    | {"as4user": "char(12)", "strkorr": "char(20)"}
)
_TEXTS = Table.of(_NUMBER | {"langu": "key lang", "as4text": "char(60)"})
_LOG = Table.of(
    {"trtime": "key char(14)"}
    | _NUMBER
    | {"tarsystem": "key char(10)", "trcli": "key char(3)", "trstep": "key char(1)"}
    | {"retcode": "char(4)", "tpstat_key": "char(20)"}
)
catalog.register("E070", _HEADERS, _headers)
catalog.register("E07T", _TEXTS, _texts)
catalog.register("TPALOG", _LOG, _log)
