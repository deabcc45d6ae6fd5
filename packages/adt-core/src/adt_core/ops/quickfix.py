"""Quick fixes: what SAP proposes at a position, and the text changes that one stands for."""

import html
import re
from collections.abc import Mapping
from functools import partial
from urllib.parse import unquote

from attrs import frozen

from adt_core.errors import InvalidInput
from adt_core.objects.refs import ADT, ObjectRef
from adt_core.ops.deltas import Delta, delta_at
from adt_core.wire import xml
from adt_core.wire.http import Response, post
from adt_core.wire.operation import Effect, Operation

_BASE = f"{ADT}/quickfixes/"
_ANY = "application/*"
_SEGMENT = re.compile(r"[\w~,:=$@-][\w~,:=$@.-]*", re.ASCII)
_TAG = re.compile(r"</?(?:(p|br|li|ul|ol|div|pre)|b|i|em|strong|code|tt)\s*/?>", re.IGNORECASE)
_REFERENCE = "adtcore:objectReference"


@frozen(kw_only=True)
class QuickFix:
    """A proposal, with the position that it was made for. Both numbers count from 1."""

    uri: str
    """Names the kind of fix. `apply_quickfix` takes it."""
    type: str
    name: str
    description: str
    user_content: str
    """SAP's parameters for the fix, which are sent back with it."""
    line: int
    column: int
    affected: tuple[str, ...] = ()
    """The URIs of other sources that SAP needs for it."""


def proposal_path(uri: str) -> str:
    """The URI, if it can lead nowhere but below `quickfixes/`."""
    path = uri.strip()
    steps = path.removeprefix(_BASE).split("/")
    if not (path.startswith(_BASE) and all(_SEGMENT.fullmatch(unquote(step)) for step in steps)):
        raise InvalidInput(
            f"{path[:200]!r} is not the URI of a quick fix.",
            hint=f"Pass the `uri` of a proposal unchanged: a plain path under {_BASE}.",
        )
    return path


def _at(source_uri: str, line: int, column: int) -> str:
    return f"{source_uri}#start={line},{column - 1}"


def evaluate(source_uri: str, text: str, line: int, column: int) -> Operation[list[QuickFix]]:
    query = {"uri": _at(source_uri, line, column)}
    request = post(f"{_BASE}evaluation", query, body=text, content_type=_ANY, accept=_ANY)
    return Operation(request, partial(decode_evaluation, line, column), Effect.READ)


def decode_evaluation(line: int, column: int, response: Response) -> list[QuickFix]:
    return [
        QuickFix(
            uri=(about := row.child(_REFERENCE))["adtcore:uri"],
            type=about["adtcore:type"],
            name=about["adtcore:name"],
            description=_plain(about["adtcore:description"]),
            user_content=row.text("userContent"),
            line=line,
            column=column,
            affected=tuple(
                node["adtcore:uri"] for node in row.child("affectedObjects").descendants(_REFERENCE)
            ),
        )
        for row in xml.parse(response.body, "evaluationResults").children("evaluationResult")
    ]


def _plain(description: str) -> str:
    """A description without its HTML tags. Other brackets stay: `<line>` is a field symbol."""
    return " ".join(html.unescape(_TAG.sub(lambda tag: " " if tag[1] else "", description)).split())


def apply(
    fix: QuickFix, ref: ObjectRef, part: str, text: str, affected: Mapping[str, str]
) -> Operation[list[Delta]]:
    """Ask for the deltas of a fix. SAP only works them out, and saves nothing."""

    def unit(name: str, uri: str, content: str) -> xml.Element:
        reference = xml.element(_REFERENCE, {"adtcore:uri": uri})
        return xml.element(name, None, xml.element("content", None, content), reference)

    units = [unit("unit", uri, content) for uri, content in affected.items()]
    root = xml.element(
        "quickfixes:proposalRequest",
        {"xmlns:quickfixes": f"{xml.SAP}adt/quickfixes", **xml.ADTCORE},
        unit("input", _at(ref.source_uri(part), fix.line, fix.column), text),
        *([xml.element("affectedObjects", None, *units)] if units else []),
        xml.element("userContent", None, fix.user_content),
    )
    request = post(proposal_path(fix.uri), body=root.document(), content_type=_ANY, accept=_ANY)
    return Operation(request, decode_deltas, Effect.READ)


def decode_deltas(response: Response) -> list[Delta]:
    units = xml.parse(response.body, "proposalResult").children("deltas/unit")
    return [delta_at(unit.child(_REFERENCE)["adtcore:uri"], unit.text("content")) for unit in units]
