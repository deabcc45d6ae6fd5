"""Questions about a position in a source that travels with the request, saved or not.

Lines count from 1 and columns from 0, as on the wire.
"""

from urllib.parse import quote

from attrs import frozen

from adt_core.objects.refs import ADT, ObjectRef
from adt_core.wire import xml
from adt_core.wire.http import PLAIN_TEXT, Response, post
from adt_core.wire.operation import Effect, Operation

_ANY = "application/*"


@frozen(kw_only=True)
class CompletionProposal:
    """A word that could be typed."""

    text: str
    typed: int
    """How many of its characters stand before the cursor already."""
    is_inherited: bool


@frozen(kw_only=True)
class TypeEntry:
    """A class or an interface in SAP's type hierarchy."""

    type: str
    name: str
    uri: str
    parent_uri: str


def target(
    uri: str,
    source: str,
    line: int,
    columns: tuple[int, int],
    *,
    implementation: bool = False,
    main_program: ObjectRef | None = None,
) -> Operation[str]:
    """Where the name in these columns is defined: a URI, which is empty if SAP knows none."""
    context = f"?context={quote(main_program.uri, safe='')}" if main_program else ""
    query = {
        "uri": f"{uri}{context}#start={line},{columns[0]};end={line},{columns[1]}",
        "filter": "implementation" if implementation else "definition",
    }
    request = post(
        f"{ADT}/navigation/target", query, body=source, content_type=PLAIN_TEXT, accept=_ANY
    )
    return Operation(request, decode_target, Effect.READ)


def decode_target(response: Response) -> str:
    if not response.body.strip():
        return ""
    return xml.parse(response.body, "adtcore:objectReference")["adtcore:uri"]


def proposals(uri: str, source: str, line: int, column: int) -> Operation[list[CompletionProposal]]:
    query = {"uri": f"{uri}#start={line},{column}", "signalCompleteness": "true"}
    path = f"{ADT}/abapsource/codecompletion/proposal"
    request = post(path, query, body=source, content_type=_ANY)
    return Operation(request, decode_proposals, Effect.READ)


def decode_proposals(response: Response) -> list[CompletionProposal]:
    rows = xml.abap_values(response.body).children("SCC_COMPLETION") if response.body else []
    return [
        CompletionProposal(
            text=text,
            typed=xml.number(row.text("PREFIXLENGTH")),
            is_inherited=row.text("IS_INHERITED").strip() not in {"", "0"},
        )
        for row in rows
        if (text := row.text("IDENTIFIER").strip()) not in {"", "@end"}
    ]


def type_hierarchy(
    uri: str, source: str, line: int, column: int, *, upwards: bool
) -> Operation[list[TypeEntry]]:
    query = {"uri": f"{uri}#start={line},{column}", "type": "superTypes" if upwards else "subTypes"}
    path = f"{ADT}/abapsource/typehierarchy"
    request = post(path, query, body=source, content_type=PLAIN_TEXT, accept=_ANY, slow=True)
    return Operation(request, decode_hierarchy, Effect.READ)


def decode_hierarchy(response: Response) -> list[TypeEntry]:
    return [
        TypeEntry(
            type=node["adtcore:type"],
            name=node["adtcore:name"].upper(),
            uri=node["adtcore:uri"],
            parent_uri=node["adtcore:parentUri"],
        )
        for node in xml.parse(response.body, "info").children("entries/entry")
    ]
