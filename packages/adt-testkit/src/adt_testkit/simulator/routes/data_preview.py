"""Freestyle SQL."""

from adt_testkit.simulator.routing import Call, Collection, route
from adt_testkit.simulator.sql import dialect, engine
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


@route("POST", _PATH, listed=_LISTED)
def _freestyle(call: Call) -> Reply:
    call.expect(TEXT, XML)
    limit = call.parameter("rowNumber")
    if not limit.isdecimal() or not int(limit):
        raise dialect.refusal("rowNumber must be a positive number")
    statement = dialect.as_compiled(call.request.body.decode(errors="replace"))
    result = engine.run(call.system, statement)
    media_type = call.negotiate(vendor("datapreview.table.v1"))  # SAP, too, looks at this last.
    rows = result.rows[: int(limit)]
    executed = f"{statement}   INTO     TABLE @DATA(LT_RESULT)   UP TO {limit}  ROWS   ."
    root = element(
        "dataPreview:tableData",
        {"xmlns:dataPreview": "http://www.sap.com/adt/dataPreview"},
        element("dataPreview:totalRows", str(result.counted)),
        element("dataPreview:isHanaAnalyticalView", "false"),
        element("dataPreview:executedQueryString", executed),
        element("dataPreview:queryExecutionTime", "0.1000000"),
        *(_column(column, [row[i] for row in rows]) for i, column in enumerate(result.columns)),
    )
    return document(root, media_type)


def _column(column: Column, values: list[object]) -> Markup:
    metadata = prefixed(
        "dataPreview",
        name=column.name,
        type=column.kind,
        description=column.name,
        keyAttribute=False,
        colType="",
        isKeyFigure=False,
    )
    cells = (element("dataPreview:data", column.shown(value)) for value in values)
    return element(
        "dataPreview:columns",
        element("dataPreview:metadata", metadata),
        element("dataPreview:dataSet", *cells),
    )
