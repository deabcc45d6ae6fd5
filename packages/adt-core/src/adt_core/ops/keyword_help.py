"""SAP's ABAP keyword documentation for a position in a source."""

from adt_core.objects.refs import ADT
from adt_core.ops.documents.reads import decode_page
from adt_core.wire.http import VENDOR, post
from adt_core.wire.operation import Effect, Operation


def read(uri: str, source: str, line: int, column: int, language: str) -> Operation[str]:
    """The page as plain text. The column counts from 0."""
    query = {"uri": f"{uri}#start={line},{column}", "language": language, "format": "eclipse"}
    request = post(
        f"{ADT}/docu/abap/langu",
        query,
        body=source,
        content_type="text/plain",
        accept=f"{VENDOR}docu.v1+html,text/html",
    )
    return Operation(request, decode_page, Effect.READ, expects_page=True)
