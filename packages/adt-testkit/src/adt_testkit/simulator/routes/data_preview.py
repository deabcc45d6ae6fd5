"""The data preview: freestyle SQL, and that of one table or view."""

from collections.abc import Iterator

from adt_testkit.simulator.routing import Call, Collection, route
from adt_testkit.simulator.sql import catalog, dialect, engine
from adt_testkit.simulator.sql.tables import Column
from adt_testkit.simulator.wire.http import TEXT, XML, Reply, vendor
from adt_testkit.simulator.wire.xml import Markup, document, element, prefixed

_PATH = "datapreview/freestyle"
_LISTED = Collection(
    _PATH,
    "Freestyle Data Preview for DDIC",
    ("adt/categories/datapreview", "DatapreviewFreeStyle"),
    templates=((f"http://www.sap.com/adt/categories/{_PATH}", _PATH + "{?rowNumber}"),),
)
_NOT_ANALYTICAL = element("dataPreview:isHanaAnalyticalView", "false")
_TIME = element("dataPreview:queryExecutionTime", "0.1000000")
_DDIC = "datapreview/ddic"
_DDIC_LISTED = Collection(
    _DDIC,
    "Modelled Data Preview for DDIC",
    ("adt/categories/datapreview", "DatapreviewDdic"),
    templates=(
        (f"http://www.sap.com/adt/categories/{_DDIC}", _DDIC + "{?rowNumber,ddicEntityName}"),
    ),
)


@route("POST", _PATH, listed=_LISTED)
def _freestyle(call: Call) -> Reply:
    call.expect(TEXT, XML)
    limit = _limit(call)
    statement = dialect.as_compiled(call.request.body.decode(errors="replace"))
    result = engine.run(call.system, statement)
    executed = f"{statement}   INTO     TABLE @DATA(LT_RESULT)   UP TO {limit}  ROWS   ."
    return _reply(
        call,
        element("dataPreview:totalRows", str(result.counted)),
        _NOT_ANALYTICAL,
        element("dataPreview:executedQueryString", executed),
        _TIME,
        *_columns(result.columns, result.rows[:limit], described=False),
    )


@route("POST", _DDIC, listed=_DDIC_LISTED)
def _entity(call: Call) -> Reply:
    """The body is empty or a whole SELECT. SAP gives one row more than asked, and counts none."""
    name, limit = call.parameter("ddicEntityName").upper(), _limit(call)
    if not catalog.find(call.system, name):  # Unlike freestyle SQL, this names no message key.
        raise dialect.refusal(f"Table/View {name} not found")
    if engine.table_of(call.system, name).parameters:
        text = "Data preview not supported for view with parameters"
        message = element("dataPreview:message", prefixed("dataPreview", text=text, severity="I"))
        return _reply(call, *_heading(name), message)
    statement = dialect.as_compiled(call.request.body.decode(errors="replace"))
    result = engine.run(call.system, statement or f"SELECT * FROM {name}")  # noqa: S608
    columns = _columns(result.columns, result.rows[: limit + 1], described=True)
    return _reply(call, *_heading(name), _TIME, *columns)


@route("GET", _DDIC + "/{name}/metadata")
def _entity_columns(call: Call) -> Reply:
    name = call.params["name"].upper()
    table = engine.table_of(call.system, name)
    return _reply(call, *_heading(name), *_columns(table.columns, [], described=True))


def _limit(call: Call) -> int:
    limit = call.parameter("rowNumber")
    if not limit.isdecimal() or not int(limit):
        raise dialect.refusal("rowNumber must be a positive number")
    return int(limit)


def _heading(name: str) -> list[Markup]:
    return [
        element("dataPreview:totalRows", "0"),
        element("dataPreview:name", name),
        _NOT_ANALYTICAL,
    ]


def _reply(call: Call, *children: Markup) -> Reply:
    media_type = call.negotiate(vendor("datapreview.table.v1"))  # SAP, too, looks at this last.
    namespace = {"xmlns:dataPreview": "http://www.sap.com/adt/dataPreview"}
    return document(element("dataPreview:tableData", namespace, *children), media_type)


def _columns(
    columns: list[Column], rows: list[tuple[object, ...]], *, described: bool
) -> Iterator[Markup]:
    for index, column in enumerate(columns):
        yield _column(column, [row[index] for row in rows], described=described)


def _column(column: Column, values: list[object], *, described: bool) -> Markup:
    metadata = prefixed(
        "dataPreview",
        name=column.name,
        type=column.kind,
        description=column.name,
        keyAttribute=False,
        colType="",
        isKeyFigure=False,
        length=str(column.length) if described else None,
        caseSensitive=False if described else None,
    )
    cells = (element("dataPreview:data", column.shown(value)) for value in values)
    return element(
        "dataPreview:columns",
        element("dataPreview:metadata", metadata),
        element("dataPreview:dataSet", *cells),
    )
