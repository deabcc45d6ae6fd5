"""SAPDiagnose: calling an OData service."""

from typing import TYPE_CHECKING

from adt_core import Effect
from adt_core.errors import InvalidInput, Refused, SapError
from adt_mcp import tools
from adt_mcp.declare import Call, action, arg, arguments
from adt_mcp.render import cut, filled, with_notes
from adt_mcp.reply import Reply, to_json

if TYPE_CHECKING:
    from adt_core.services.odata import (
        EntityRows,
        EntitySet,
        ServiceModel,
        ServiceOperation,
        ServiceTiming,
    )

_LISTED_SETS = 60
_SLOW_WAY = 1000
_ADVICE = {
    "db": "The database takes the most. See the SQL with action=cds_sql, or record it with"
    " action=set_sql_trace_state.",
    "app": "ABAP takes the most. Measure again without each $expand, then profile it with"
    " action=trace_start.",
    "framework": "The gateway itself takes the most, even warm. Look at the size of the answer.",
    "auth": "The logon takes the most, and not the service.",
    "unknown": "SAP's figures do not tell. Profile it with action=trace_start.",
}


@arguments
class _Addressed:
    """A service, or a request to it."""

    name: str | None = arg("", default=None, more="The service binding.")
    url: str | None = arg(
        "",
        default=None,
        more="A path below /sap/opu/odata or /sap/opu/odata4, plain or as the browser shows it."
        " With name, what follows the service is enough: Sales?$filter=Amount gt 5.",
    )
    version: str | None = arg(
        "", default=None, more="With name: the version or name of one of its several services."
    )

    def target(self) -> tuple[str, str]:
        """The service, and the request below it."""
        if self.name:
            return self.name, self.url or ""
        if not self.url:
            raise InvalidInput("Give the name of a service binding, or a url.")
        return self.url, ""


@action(
    tools.DIAGNOSE,
    "service",
    needs=Effect.READ,
    may=Effect.DATA,
    example={"name": "ZUI_ORDER_O4"},
    listed="OData of a SRVB name or url: model, rows",
)
class Service(_Addressed):
    """What an OData service offers, V2 or V4, and a few of its rows.

    With only the service: its entity sets, keys, navigations and actions. With entitySet: the
    properties of that set, and its first rows. With the url of a request: its answer, as JSON.
    Rows need SAP_ALLOW_DATA_PREVIEW, and a service whose tables are known and not blocked.
    Only GET is sent, and no function or action is run. A failure names its gateway error.
    """

    entity_set: str | None = arg("", default=None, more="One set of the service.")
    max_results: int = arg("", default=5, more="Rows.", aliases=("maxRows",))

    async def run(self, call: Call) -> Reply:
        odata, (service, request) = call.sap.odata, self.target()
        if odata.asks_for_entities(service, request):
            if self.entity_set:
                raise InvalidInput(
                    "The url is a request: name the set in it, and leave entitySet out."
                )
            rows = await odata.read(service, request, version=self.version, limit=self.max_results)
            value = {"rows": rows.rows} | ({} if rows.total is None else {"total": rows.total})
            return Reply.json(value, _more(rows), data=rows)
        model = await odata.describe(service, version=self.version)
        if not self.entity_set:
            return _overview(model)
        found = model.entity_set(self.entity_set)
        lines = _set_lines(found)
        lines.insert(1, "  " + ", ".join(f"{x.name} {x.type}" for x in found.properties))
        try:
            rows = await odata.read(
                service if self.name else model.url,
                found.name,
                version=self.version,
                limit=self.max_results,
            )
        except (Refused, SapError) as error:  # A view with parameters has no rows without them.
            text, is_refused = "\n".join(lines), isinstance(error, Refused)
            return with_notes(text, {"entitySet": found}, f"No rows. {error}", ok=is_refused)
        lines += [f"{len(rows.rows)} row(s):", *map(to_json, rows.rows)]
        return with_notes("\n".join(lines), {"entitySet": found, "rows": rows}, _more(rows))


@action(
    tools.DIAGNOSE,
    "odata_perf",
    needs=Effect.DATA,
    example={"url": "/sap/opu/odata/sap/ZUI_ORDER_O2/Order?$top=20"},
    listed="Time a url",
)
class ODataPerf(_Addressed):
    """Where the time of an OData request goes: database, ABAP, gateway or logon.

    The request really runs, twice and as it is, so give it a $top. The figures are those of the
    second run, in milliseconds, as the first fills SAP's caches. No rows are shown.
    """

    async def run(self, call: Call) -> Reply:
        found = await call.sap.odata.measure(*self.target(), version=self.version)
        outside = None if found.total is None else max(found.wall_clock - found.total, 0)
        value = {
            "url": found.url,
            "statusCode": found.status,
            "wallClockMs": found.wall_clock,
            "clientWaitMs": outside,
            "statistics": found.statistics,
            "responseBytes": found.size,
            "verdict": {"bound": found.bound, "note": _advice(found, outside or 0)},
            "firstRun": {"wallClockMs": found.first_wall_clock}
            | filled(gwtotal=found.first_statistics.get("gwtotal")),
        } | filled(sources=found.sources)
        return Reply.json({k: v for k, v in value.items() if v is not None}, data=found)


def _advice(found: "ServiceTiming", outside: int) -> str:
    advice = _ADVICE[found.bound]
    if found.bound == "app" and "gwappdb" not in found.statistics:
        advice = (
            "The service takes the most. SAP gives no figure for the database, so that time may be"
            " in it. Compare with the same selection in SAPQuery, or use action=trace_start."
        )
    if outside > max(found.total or 0, _SLOW_WAY):
        advice += f" But {outside} ms passed outside the gateway: in the network, or in a queue."
    return advice


def _more(rows: "EntityRows") -> str:
    return "More rows match: narrow it, use $skip, or raise maxResults." if rows.truncated else ""


def _overview(model: "ServiceModel") -> Reply:
    """The sets with actions come first, as value helps can be hundreds."""
    ranked = sorted(model.entity_sets, key=lambda x: (not x.operations, len(x.forbids)))
    lines = [f"OData {model.version} {model.url}, {len(ranked)} entity set(s)"]
    lines += [f"{each.kind} {_operation(each)}" for each in model.operations]
    lines += cut(["\n".join(_set_lines(each)) for each in ranked], _LISTED_SETS, "more sets")
    return with_notes("\n".join(lines), model, "entitySet=NAME gives its properties and rows.")


def _set_lines(found: "EntitySet") -> list[str]:
    limits = "read-only" if len(found.forbids) == 3 else ", ".join(f"no {x}" for x in found.forbids)
    key = "singleton" if found.is_singleton else ", ".join(found.keys)
    lines = [f"{found.name}({key}) {limits}".rstrip()]
    if found.navigations:
        links = (f"{x.name} -> {x.target or '?'}{'[]' * x.many}" for x in found.navigations)
        lines.append(f"  {', '.join(links)}")
    for kind in ("action", "function"):
        named = [_operation(x, found.keys) for x in found.operations if x.kind == kind]
        lines += [f"  {kind}s: {', '.join(named)}"] if named else []
    return lines


def _operation(found: "ServiceOperation", keys: tuple[str, ...] = ()) -> str:
    """V2 repeats the keys of the entity among the parameters."""
    own = ", ".join(f"{x.name} {x.type}" for x in found.parameters if x.name not in keys)
    return f"{found.name}({own})" if own else found.name
