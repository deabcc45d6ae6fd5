"""The tables of the application log and of the authorization trace, and the log's OData service."""

from collections.abc import Iterator

from adt_testkit.simulator.odata.entities import Entity, Link
from adt_testkit.simulator.odata.services import Exposed, Service
from adt_testkit.simulator.sql import catalog
from adt_testkit.simulator.sql.tables import Column, Row, Table
from adt_testkit.simulator.state.operations import Operations
from adt_testkit.simulator.state.system import System

SERVICE = "/sap/opu/odata/sap/APL_LOG_MANAGEMENT_SRV"

_LOGS, _MESSAGES = "ApplicationLogOverviewSet", "ApplicationLogMessageSet"
_POSITIONS = "1234567890"


def service(system: System) -> Service:
    """Give the service with the logs as they are now."""
    logs = _entity(
        _LOGS, "LogHandle", "LogNumber Object SubObject ExternalNumber MessageTotalCount"
    )
    messages = _entity(_MESSAGES, "LogHandle MessageNumber", "Type Text")
    logs.links[_MESSAGES] = Link(_MESSAGES, many=True)
    for head, texts in system.state(Operations).logs:
        handle = {"LOGHANDLE": "{l'/" + str(head["LOGNUMBER"])[2:]}  # Such characters occur.
        more = {"EXTERNALNUMBER": head["EXTNUMBER"], "MESSAGETOTALCOUNT": len(texts)}
        logs.rows.append(head | handle | more)
        messages.rows += (
            handle | {"MESSAGENUMBER": f"{number:06}", "TYPE": kind, "TEXT": text}
            for number, (kind, text) in enumerate(texts, 1)
        )
    sets = {each.name: Exposed(each.name, each, frozenset(), ()) for each in (logs, messages)}
    return Service("APL_LOG_MANAGEMENT_SRV", is_v4=False, sets=sets)


def _entity(name: str, keys: str, others: str) -> Entity:
    names = f"{keys} {others}".split()
    return Entity(name, fields={x: Column(x, "CHAR", key=x in keys.split()) for x in names})


def _headers(system: System) -> Iterator[Row]:
    return (head for head, _ in system.state(Operations).logs)


def _register() -> None:
    client, name = {"mandant": "key clnt"}, "char(40)"
    header = {"lognumber": "key char(20)", "object": "char(20)", "subobject": "char(20)"}
    header |= {"extnumber": "char(100)", "aldate": "dats", "altime": "tims", "aluser": "char(12)"}
    catalog.register("BALHDR", Table.of(client | header), _headers)
    checks = {"username": "key char(12)", "name": name, "type": "char(2)", "object": "char(10)"}
    checks |= {"rc": "int4", "abapprog": name, "abapline": "int4", "firstcall": "dec(15)"}
    objects = {"objct": "key char(10)"} | {f"fiel{x}": "char(10)" for x in _POSITIONS}
    tables = {
        "BALDAT": Table.of(client | {"log_handle": "key char(22)", "clustd": "raw(512)"}),
        "SUAUTHVALTRC": Table.of(client | checks | {f"field{x}": name for x in _POSITIONS}),
        "TOBJ": Table.of(objects, [("S_TCODE", "TCD"), ("S_TABU_NAM", "ACTVT", "TABLE")]),
    }
    for key, table in tables.items():
        catalog.register(key, table, lambda _system: iter(()))


_register()
