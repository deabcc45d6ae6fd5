"""What operations staff look at: the gateway's log, ST05, system messages and application logs."""

from datetime import datetime

from attrs import Factory, define, frozen


@frozen
class Place:
    """A line of ABAP, with the source as it was then. `start` is the first line of its include."""

    program: str
    method: str
    uri: str
    line: int
    start: int = 1
    source: str = ""


@define(auto_exc=True, eq=False)
class Failure(Exception):
    """An OData request fails. Without a `place`, the gateway itself has refused it."""

    status: int
    code: str
    text: str
    place: Place | None = None


@frozen(kw_only=True)
class LoggedError:
    """An entry of the gateway's log. Its `key` is not the request's transaction id."""

    kind: str
    key: str
    transaction: str
    time: datetime
    user: str
    service: str
    request_uri: str
    is_v4: bool
    failure: Failure


@define
class ServerTrace:
    """ST05 on one application server."""

    kinds: set[str] = Factory(set)
    filters: dict[str, str] = Factory(dict)
    changed_by: str = ""
    changed_at: str = ""


@frozen
class Broadcast:
    """A system message."""

    text: str
    author: str
    time: datetime


@define
class Operations:
    """All of it, for one system."""

    errors: list[LoggedError] = Factory(list)
    warm: set[str] = Factory(set)
    """The services that have answered before."""
    times: dict[str, int] = Factory(dict)
    traces: dict[str, ServerTrace] = Factory(lambda: {"simulator": ServerTrace()})
    broadcasts: list[Broadcast] = Factory(list)
    logs: list[tuple[dict[str, object], list[tuple[str, str]]]] = Factory(list)
    """The row of BALHDR of each application log, and its messages."""
    serves_logs: bool = True
