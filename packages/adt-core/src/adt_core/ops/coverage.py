"""The coverage that a run of unit tests measured."""

import re
from collections.abc import Iterable, Iterator
from urllib.parse import parse_qsl

from attrs import field, frozen

from adt_core.errors import UnexpectedReply
from adt_core.objects.refs import ADT, Location, locate
from adt_core.ops.unit import object_sets
from adt_core.wire import xml
from adt_core.wire.http import VENDOR, Response, get, post
from adt_core.wire.operation import Effect, Operation

_XML = "application/xml"
_NAMESPACE = {"xmlns:cov": f"{xml.SAP}adt/cov"}
_LINK = re.compile(rf"({ADT}/runtime/traces/coverage(?:/(?!\.)[\w%=$.~-]+)+)(?:\?(.*))?", re.ASCII)


@frozen
class Ratio:
    """How many of the statements, branches or procedures ran."""

    executed: int = 0
    total: int = 0

    @property
    def rate(self) -> float | None:
        """From 0 to 1. None if there is nothing to measure, which is not 0 %."""
        return self.executed / self.total if self.total else None

    def __add__(self, other: "Ratio") -> "Ratio":
        return Ratio(self.executed + other.executed, self.total + other.total)

    def __str__(self) -> str:
        if not self.total:
            return "not measurable"
        return f"{self.executed * 100 // self.total}% ({self.executed}/{self.total})"


@frozen(kw_only=True)
class CoverageNode:
    """A package, program, class or procedure. Its figures include those of its children."""

    name: str
    type: str
    location: Location
    statements: Ratio
    branches: Ratio
    procedures: Ratio
    children: tuple["CoverageNode", ...] = ()
    statements_uri: str = field(default="", repr=False)
    next_uri: str = field(default="", repr=False)
    """Where the children are, if SAP left them out."""

    def walk(self) -> Iterator["CoverageNode"]:
        yield self
        for child in self.children:
            yield from child.walk()


@frozen
class Measurement:
    """The tree of a measurement, and where its statements can be asked for."""

    nodes: tuple[CoverageNode, ...]
    statements_uri: str = ""


@frozen
class StatementHits:
    """How often a statement ran, and how many ways of its conditions were taken."""

    location: Location
    hits: int
    branches: Ratio = Ratio()


def measurement(uri: str, object_uris: Iterable[str]) -> Operation[Measurement]:
    body = xml.element("cov:query", _NAMESPACE | xml.ADTCORE, object_sets(object_uris))
    request = post(*_target(uri), body=body.document(), content_type=_XML, accept=_XML, slow=True)
    return Operation(request, decode_measurement, Effect.READ)


def children(uri: str) -> Operation[Measurement]:
    request = get(*_target(uri), accept=f"{VENDOR}coverage.measurements.v1+xml, {_XML}")
    return Operation(request, decode_measurement, Effect.READ)


def statements(uri: str, node_uris: Iterable[str]) -> Operation[list[StatementHits]]:
    wanted = (xml.element("statementsRequest", {"get": each}) for each in node_uris)
    body = xml.element("cov:statementsBulkRequest", _NAMESPACE, *wanted)
    request = post(*_target(uri), body=body.document(), content_type=_XML, accept=_XML, slow=True)
    return Operation(request, decode_statements, Effect.READ)


def _target(uri: str) -> tuple[str, list[tuple[str, str]]]:
    """The path and query of a link. It is sent as a read, so it must lead to coverage data."""
    if not (link := _LINK.fullmatch(uri)):
        raise UnexpectedReply(f"SAP gave no link to the coverage, but {uri[:200]!r}.")
    return link[1], parse_qsl(link[2] or "")


def decode_measurement(response: Response) -> Measurement:
    root = xml.parse(response.body, "result")
    return Measurement(_nodes(root), _link(root, "bulkstatements"))


def _nodes(parent: xml.Node) -> tuple[CoverageNode, ...]:
    return tuple(map(_node, parent.children("nodes/node")))


def _node(node: xml.Node) -> CoverageNode:
    reference = node.child("adtcore:objectReference")
    ratios = {
        each["type"]: Ratio(_count(each["executed"]), _count(each["total"]))
        for each in node.children("coverages/coverage")
    }
    return CoverageNode(
        name=reference["adtcore:name"],
        type=reference["adtcore:type"],
        location=locate(reference["adtcore:uri"]),
        statements=ratios.get("statement", Ratio()),
        branches=ratios.get("branch", Ratio()),
        procedures=ratios.get("procedure", Ratio()),
        children=_nodes(node),
        statements_uri=_link(node, "statements"),
        next_uri=_link(node, "next"),
    )


def _link(node: xml.Node, relation: str) -> str:
    links = node.children("link")
    return next((x["href"] for x in links if x["rel"].rpartition("/")[2] == relation), "")


def decode_statements(response: Response) -> list[StatementHits]:
    found = []
    for node in xml.parse(response.body).descendants("statement"):
        ways = [
            _count(branch[way])
            for branch in node.children("branch")
            for way in ("executedTrue", "executedFalse")
        ]
        location = locate(node.child("adtcore:objectReference")["adtcore:uri"])
        taken = Ratio(sum(map(bool, ways)), len(ways))
        found.append(StatementHits(location, _count(node["executed"]), taken))
    return found


def _count(text: str) -> int:
    """The number in a count, which SAP may write as a lower bound: `>= 3`."""
    digits = re.search(r"\d+", text)
    return int(digits[0]) if digits else 0
