"""Running ABAP Unit, and SAP's suggestions for the tests of a CDS entity."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Literal
from urllib.parse import quote

from attrs import field, frozen

from adt_core.objects.refs import ADT, Location, ObjectRef, locate
from adt_core.wire import xml
from adt_core.wire.http import VENDOR, Response, get, post
from adt_core.wire.operation import Effect, Operation

Risk = Literal["harmless", "dangerous", "critical"]
Status = Literal["passed", "failed", "skipped"]

RISKS: tuple[Risk, ...] = ("harmless", "dangerous", "critical")

# A run is not repeated after a 406, so the first request takes whatever the release has.
_RESULTS = f"{VENDOR}abapunit.testruns.result.v2+xml, application/*;q=0.5"


@frozen
class AlertFrame:
    """One entry of a call stack."""

    location: Location
    description: str
    uri: str = field(repr=False)

    def __str__(self) -> str:
        at = self.location
        if not at.ref:
            return self.description
        return at.ref.label(at.part) + (f" line {at.line}" if at.line else "")


@frozen(kw_only=True)
class Alert:
    """What ABAP Unit has to say about a test. The stack starts with the innermost call."""

    kind: str
    """SAP's word, such as `failedAssertion`, `exception` or `warning`."""
    severity: str
    """SAP's word, such as `fatal`, `critical` or `tolerable`."""
    title: str
    details: tuple[str, ...] = ()
    stack: tuple[AlertFrame, ...] = ()

    @property
    def fails(self) -> bool:
        """Whether it fails its test. An unknown severity does, so it cannot pass for success."""
        return self.severity not in {"tolerable", "tolerant"}


@frozen(kw_only=True)
class UnitResult:
    """The outcome of a test method, or without `method`, of a class, a program or the run."""

    program: str = ""
    test_class: str = ""
    method: str = ""
    status: Status
    seconds: float = 0
    alerts: tuple[Alert, ...] = ()

    @property
    def name(self) -> str:
        test = "->".join(filter(None, [self.test_class, self.method]))
        return f"{self.program} {test}".strip() or "The run"


@frozen
class RunResult:
    """SAP's reply. `remarks` are the alerts that neither fail nor skip a class or a program."""

    results: tuple[UnitResult, ...] = ()
    remarks: tuple[str, ...] = ()
    coverage_uri: str = ""


def risks_up_to(risk: Risk) -> tuple[Risk, ...]:
    return RISKS[: RISKS.index(risk) + 1]


def effect_of(risk: Risk) -> Effect:
    return Effect.READ if risk == "harmless" else Effect.EXECUTE


def object_sets(uris: Iterable[str], tag: str = "adtcore:objectSets") -> xml.Element:
    listed = (xml.element("adtcore:objectReference", {"adtcore:uri": uri}) for uri in uris)
    references = xml.element("adtcore:objectReferences", None, *listed)
    inclusive = xml.element("objectSet", {"kind": "inclusive"}, references)
    return xml.element(tag, None, inclusive)


def uri_of_test(ref: ObjectRef, test_class: str, method: str, *, old: bool = False) -> str:
    """The URI of a test method, or without one of a test class. Its form depends on the release."""
    if old:
        kind, name = ("OLD", f"{test_class:30}{method}") if method else ("OCL", test_class)
        return f"{ref.source_uri('testclasses')}#type=CLAS%2F{kind};name={quote(name, safe='')}"
    uri = f"{ref.uri}#testclass={quote(test_class, safe='')}"
    return f"{uri};testmethod={quote(method, safe='')}" if method else uri


def run_tests(
    uris: Sequence[str], risk: Risk = "harmless", *, coverage: bool = False
) -> Operation[RunResult]:
    """Run the tests up to a risk level. SAP selects nothing unless levels and durations are set."""
    levels = {level: str(level in risks_up_to(risk)).lower() for level in RISKS}
    options = (
        xml.element("uriType", {"value": "semantic"}),
        xml.element("testDeterminationStrategy", {"sameProgram": "true", "assignedTests": "false"}),
        xml.element("testRiskLevels", {str(level): on for level, on in levels.items()}),
        xml.element("testDurations", dict.fromkeys(("short", "medium", "long"), "true")),
        xml.element("withNavigationUri", {"enabled": "true"}),
    )
    body = xml.element(
        "aunit:runConfiguration",
        {"xmlns:aunit": f"{xml.SAP}adt/aunit", **xml.ADTCORE},
        xml.element("external", None, xml.element("coverage", {"active": str(coverage).lower()})),
        xml.element("options", None, *options),
        object_sets(uris),
    )
    request = post(
        f"{ADT}/abapunit/testruns",
        body=body.document(),
        content_type=f"{VENDOR}abapunit.testruns.config.v4+xml",
        accept=_RESULTS,
        slow=True,
        once=True,
    )
    return Operation(request, decode_run, effect_of(risk))


def decode_run(response: Response) -> RunResult:
    """Read a run. Alerts stand at four levels, and an aborted class or program has no methods."""
    root = xml.parse(response.body, "runResult")
    results: list[UnitResult] = []
    remarks: list[str] = []

    def judge(node: xml.Node, program: str = "", test_class: str = "", *, ran: bool = True) -> None:
        alerts = _alerts(node)
        failed = any(alert.fails for alert in alerts)
        whole = UnitResult(
            program=program,
            test_class=test_class,
            status="failed" if failed else "skipped",
            alerts=alerts,
        )
        if failed or not ran or any(alert.kind == "abortion" for alert in alerts):
            results.append(whole)
        else:
            remarks.extend(f"{whole.name}: {a.title}" for a in alerts if a.kind != "noTestClasses")

    judge(root)
    for program in root.children("program"):
        name = program["adtcore:name"].upper()
        judge(program, name)
        for unit in program.children("testClasses/testClass"):
            methods = unit.children("testMethods/testMethod")
            owner = unit["adtcore:name"].upper()
            judge(unit, name, owner, ran=bool(methods))
            results += (_method(node, name, owner) for node in methods)
    return RunResult(tuple(results), tuple(remarks), root.child("external/coverage")["adtcore:uri"])


def _method(node: xml.Node, program: str, test_class: str) -> UnitResult:
    alerts = _alerts(node)
    status: Status = "passed"
    if any(alert.fails for alert in alerts):
        status = "failed"
    elif any(alert.kind == "abortion" for alert in alerts):
        status = "skipped"
    time = node["executionTime"].strip()
    return UnitResult(
        program=program,
        test_class=test_class,
        method=node["adtcore:name"].upper(),
        status=status,
        seconds=float(time) if time.replace(".", "", 1).isdecimal() else 0,
        alerts=alerts,
    )


def _alerts(holder: xml.Node) -> tuple[Alert, ...]:
    return tuple(
        Alert(
            kind=node["kind"],
            severity=node["severity"],
            title=node.text("title").strip(),
            details=tuple(_details(node)),
            stack=tuple(
                AlertFrame(locate(uri := entry["adtcore:uri"]), entry["adtcore:description"], uri)
                for entry in node.children("stack/stackEntry")
            ),
        )
        for node in holder.children("alerts/alert")
    )


def _details(node: xml.Node) -> Iterator[str]:
    return (detail["text"] for detail in node.descendants("detail") if detail["text"])


@frozen(kw_only=True)
class CdsTestCase:
    """A test that SAP suggests. `kind` is NONE for the whole view, or CALCULATION, CAST, JOIN..."""

    method: str
    """The name suggested for the test method."""
    title: str
    description: str
    kind: str
    field: str = ""
    scenario: str = ""
    """Whether the condition under test is met: POSITIVE or NEGATIVE."""


def cds_test_cases(ref: ObjectRef) -> Operation[list[CdsTestCase]]:
    request = get(
        f"{ADT}/aunit/dbtestdoubles/cds/testcases",
        {"ddlsourceName": ref.name},
        accept=f"{VENDOR}aunit.dbtestdoubles.cds.testcases.v1+xml",
    )
    return Operation(request, decode_cds_test_cases, Effect.READ)


def decode_cds_test_cases(response: Response) -> list[CdsTestCase]:
    return [
        CdsTestCase(
            method=node.text("testMethod"),
            title=node.text("title"),
            description=node.text("description"),
            kind=node.text("semanticType"),
            field=node.text("calculatedField"),
            scenario=node.text("conditionScenario"),
        )
        for node in xml.parse(response.body, "root").children("testCases/testCase")
    ]
