"""Giving a simulated system logs, messages, an SQL trace and the times of its services."""

from collections.abc import Iterable
from datetime import datetime

from adt_testkit.simulator.actors import require
from adt_testkit.simulator.metadata import timestamp
from adt_testkit.simulator.state.operations import Broadcast, Operations, ServerTrace
from adt_testkit.simulator.state.repository import now
from adt_testkit.simulator.state.system import System


class OperationsSetup:
    """The part of `Simulator` that concerns OData services and what operations staff see."""

    _system: System
    user: str

    def set_published(self, binding: str) -> None:
        """Publish the service of a binding, without a check."""
        require(self._system, "SRVB", binding).published = True

    def script_service_times(self, **milliseconds: int) -> None:
        """Set the figures that every service reports, such as `gwapp=900, gwappdb=20`."""
        self._system.state(Operations).times = milliseconds

    def add_system_message(self, text: str, *, user: str = "ADMIN") -> None:
        """Add a message to all users."""
        self._system.state(Operations).broadcasts.append(Broadcast(text, user.upper(), now()))

    def add_application_log(
        self,
        object: str,
        messages: Iterable[tuple[str, str]],
        *,
        subobject: str = "",
        user: str | None = None,
        time: datetime | None = None,
    ) -> str:
        """Add a log of `(type, text)` messages, and give its number."""
        logs, time = self._system.state(Operations).logs, time or now()
        number = f"{len(logs) + 1:020}"
        head = {"LOGNUMBER": number, "OBJECT": object.upper(), "SUBOBJECT": subobject.upper()}
        made = {"ALDATE": time.date(), "ALTIME": time.time(), "ALUSER": (user or self.user).upper()}
        logs.append(({**head, **made, "EXTNUMBER": ""}, list(messages)))
        return number

    def unregister_log_service(self) -> None:
        """Take away the OData service for application logs, which many systems lack."""
        self._system.state(Operations).serves_logs = False

    def set_sql_trace(
        self, *kinds: str, by: str, user: str = "", host: str = "simulator", **filters: str
    ) -> None:
        """Have somebody set ST05, with kinds such as `sql`. A new `host` is one more server."""
        filters = {name: text for name, text in (filters | {"traceUser": user}).items() if text}
        trace = ServerTrace(set(kinds), filters, by.upper(), timestamp(now()))
        self._system.state(Operations).traces[host] = trace

    @property
    def sql_traces(self) -> dict[str, str]:
        """The user whose SQL is traced, by host. `*` stands for all users."""
        traces = self._system.state(Operations).traces.items()
        return {host: x.filters.get("traceUser", "*") for host, x in traces if "sql" in x.kinds}
