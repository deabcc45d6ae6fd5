"""Evaluating and previewing SAP's refactorings. Neither step changes anything.

No source is sent, so positions are those of saved text. Lines count from 1 and columns from 0.
"""

from attrs import field, frozen

from adt_core.abap.text import to_lf
from adt_core.objects.refs import ADT
from adt_core.ops.deltas import Delta, delta_at
from adt_core.ops.documents.dom import Tree
from adt_core.wire import xml
from adt_core.wire.http import Request, Response, post
from adt_core.wire.operation import Effect, Operation

_ANY = "application/*"
_GENERIC = "genericRefactoring"
_RENAME = "renameRefactoring"
_EXTRACT = "extractMethodRefactoring"

Position = tuple[int, int]


@frozen
class RenameProposal:
    """Every place of a name, its declaration included. The deltas have no content."""

    name: str
    places: tuple[Delta, ...]
    document: bytes = field(repr=False)


@frozen
class ExtractProposal:
    """SAP's plan for a new method. `content` is the text that it will hold."""

    content: str
    document: bytes = field(repr=False)


def evaluate_rename(source_uri: str, at: Position) -> Operation[RenameProposal]:
    return Operation(_evaluation("rename", source_uri, at, at), decode_rename, Effect.READ)


def decode_rename(response: Response) -> RenameProposal:
    root = xml.parse(response.body, _RENAME)
    places = tuple(delta for delta, _ in _deltas(root))
    return RenameProposal(root.text("oldName").strip(), places, response.body)


def preview_rename(
    proposal: RenameProposal, name: str, transport: str | None
) -> Operation[list[tuple[Delta, str]]]:
    """Let SAP judge the new name."""
    tree = Tree.parse(proposal.document)
    tree.set("newName", name)
    for affected in tree.at(f"{_GENERIC}/affectedObjects").children():
        for delta in affected.at("textReplaceDeltas").children():
            delta.set("contentOld", proposal.name)
            delta.set("contentNew", name)
    return _preview("rename", tree, transport)


def evaluate_extract(source_uri: str, start: Position, end: Position) -> Operation[ExtractProposal]:
    request = _evaluation("extractmethod", source_uri, start, end)
    return Operation(request, decode_extract, Effect.READ)


def decode_extract(response: Response) -> ExtractProposal:
    return ExtractProposal(to_lf(xml.parse(response.body, _EXTRACT).text("content")), response.body)


def preview_extract(
    proposal: ExtractProposal, name: str, transport: str | None
) -> Operation[list[tuple[Delta, str]]]:
    """Ask for the deltas of the extraction, each with the text that it replaces."""
    tree = Tree.parse(proposal.document)
    tree.set("name", name)
    return _preview("extractmethod", tree, transport)


def decode_preview(response: Response) -> list[tuple[Delta, str]]:
    return _deltas(xml.parse(response.body, _GENERIC, _RENAME, _EXTRACT))


def _step(step: str, kind: str, body: bytes = b"", **more: str) -> Request:
    query = {"step": step, "rel": f"{xml.SAP}adt/relations/refactoring/{kind}", **more}
    return post(f"{ADT}/refactorings", query, body=body, content_type=_ANY, accept=_ANY, slow=True)


def _evaluation(kind: str, source_uri: str, start: Position, end: Position) -> Request:
    return _step("evaluate", kind, uri="{}#start={},{};end={},{}".format(source_uri, *start, *end))


def _preview(kind: str, tree: Tree, transport: str | None) -> Operation[list[tuple[Delta, str]]]:
    if transport:
        tree.set(f"{_GENERIC}/transport", transport)
    return Operation(_step("preview", kind, tree.markup().document()), decode_preview, Effect.READ)


def _deltas(root: xml.Node) -> list[tuple[Delta, str]]:
    """The source is told by its URI alone: type and name can be those of a generated include."""
    return [
        (
            delta_at(
                affected["adtcore:uri"].partition("#start=")[0]
                + node.text("rangeFragment").strip(),
                node.text("contentNew"),
            ),
            to_lf(node.text("contentOld")),
        )
        for affected in (root.child(_GENERIC) or root).children("affectedObjects/affectedObject")
        for node in affected.children("textReplaceDeltas/textReplaceDelta")
    ]
