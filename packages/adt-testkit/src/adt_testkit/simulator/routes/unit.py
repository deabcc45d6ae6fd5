"""The synchronous run of ABAP Unit. Tests are found in the source; outcomes are scripted."""

from urllib.parse import unquote
from xml.etree import ElementTree as ET

from attrs import Factory, frozen

from adt_testkit.simulator import metadata, object_sets, unit_coverage
from adt_testkit.simulator import object_types as types
from adt_testkit.simulator.object_sets import Text
from adt_testkit.simulator.routing import Call, Collection, route
from adt_testkit.simulator.state.repository import MAIN, RepositoryObject
from adt_testkit.simulator.state.system import System
from adt_testkit.simulator.syntax import Checker
from adt_testkit.simulator.unit_tests import RISKS, Outcome, UnitClass, UnitScript, declared
from adt_testkit.simulator.wire import errors, xml
from adt_testkit.simulator.wire.http import XML, Reply, vendor
from adt_testkit.simulator.wire.xml import Attributes, Markup, core, element

_CONFIGS = (*(vendor(f"abapunit.testruns.config.v{number}") for number in "1234"), XML)
_RESULTS = (*(vendor(f"abapunit.testruns.result.v{number}") for number in "21"), XML)
_RUNS = Collection(
    "abapunit/testruns", "ABAP Unit Testruns", ("adt/categories/abapunit", "unittestruns"), _CONFIGS
)
_FIRST_WITH_CDS_CASES = 816
# Kind, severity and title.
_ALERTS = {
    "failed": ("failedAssertion", "critical", "Critical Assertion Error: '{}'"),
    "raised": ("exception", "critical", "Exception Error <{}>"),
    "warned": ("failedAssertion", "tolerable", "Tolerable Assertion Error: '{}'"),
    "skipped": ("abortion", "tolerable", "Missing Prerequisites - {}"),
}


@route("POST", _RUNS.path, listed=_RUNS)
def _run(call: Call) -> Reply:
    root = call.document("aunit:runConfiguration", *_CONFIGS)
    media_type = call.negotiate(*_RESULTS)
    result = run(
        call.system,
        object_sets.selected(call.system.repository, root),
        risks=switched_on(root, "options/testRiskLevels"),
        durations=switched_on(root, "options/testDurations"),
        coverage=root.find("external/coverage[@active='true']") is not None,
    )
    return xml.document(result, media_type)


def switched_on(request: ET.Element, path: str) -> set[str]:
    """Name the attributes of an option that are true."""
    return {name for node in request.iterfind(path) for name, on in node.items() if on == "true"}


def run(
    system: System,
    chosen: dict[RepositoryObject, list[str]],
    *,
    risks: set[str],
    durations: set[str],
    coverage: bool,
) -> Markup:
    """Run the tests that these URIs chose. Without risk levels or durations, none is selected."""
    runs = [
        _Program(system, found, [unquote(uri).upper() for uri in uris])
        for found, uris in chosen.items()
        if found.type in {types.CLASS, types.PROGRAM, types.GROUP}
    ]
    programs = [each.run(risks, durations) for each in runs]
    external = None
    if coverage:
        uri = unit_coverage.measure(system, [test for each in runs for test in each.executed])
        external = element("external", element("coverage", core(uri=uri), xml.xmlns("adtcore")))
    alerts = None
    if not any(programs):
        head = {"kind": "noTestClasses", "severity": "tolerable"}
        title = element("title", "The task definition does not refer to any test")
        alerts = element("alerts", element("alert", head, title, element("stack")))
    elif not system.release.modern:
        alerts = element("alerts")
    return element("aunit:runResult", xml.xmlns("aunit"), external, alerts, *programs)


@route("GET", "aunit/dbtestdoubles/cds/testcases")
def _cds_test_cases(call: Call) -> Reply:
    """Every view gets the one suggestion that SAP makes for a view without expressions."""
    if int(call.system.release.components["SAP_BASIS"]) < _FIRST_WITH_CDS_CASES:
        raise errors.no_resource(call.request.path)
    media_type = call.negotiate(vendor("aunit.dbtestdoubles.cds.testcases.v1"))
    name = call.parameter("ddlsourceName").upper()
    found = call.system.repository.objects.get(("DDLS", name))
    if not (found and any(part.active for part in found.parts.values())):
        raise errors.bad_request(f"CDS view {name} does not exist")
    values = {
        "title": f"Test {name}.",
        "testMethod": "test_cds_view",
        "description": "Test CDS View as a whole.",
        "semanticType": "NONE",
    }
    case = element("c:testCase", *(element(f"c:{tag}", text) for tag, text in values.items()))
    namespace = {"xmlns:c": "http://www.sap.com/adt/dbtestdoubles/cds/testcases"}
    root = element("c:root", namespace, element("c:cds", name), element("c:testCases", case))
    return xml.document(root, media_type)


@frozen
class _Program:
    system: System
    found: RepositoryObject
    asked: list[str]
    """The URIs that chose it, decoded and in upper case."""
    executed: list[tuple[Text, int]] = Factory(list)
    """Where the tests that ran are implemented."""

    def run(self, risks: set[str], durations: set[str]) -> Markup | None:
        sources = list(object_sets.texts(self.system.repository, self.found))
        if content := self._compile(sources):
            return self._node("program", metadata.reference(self.found), content)
        every = declared(self.system.repository, sources)
        admitted = (x for x in every if x.risk in risks and x.duration in durations)
        classes = list(map(self._class, admitted))
        if not any(classes):
            return None
        content = element("testClasses", *classes)
        return self._node("program", metadata.reference(self.found), content)

    def _compile(self, sources: list[Text]) -> Markup | None:
        for source in sources:
            for fault in self.system.state(Checker).check(source.holder.type, source.text):
                if fault.fails:
                    title = f"{self.found.name} has syntax errors and cannot be tested"
                    head = {"kind": "warning", "severity": "critical"}
                    flag = {"aunit:hasSyntaxErrors": True}
                    alert = self._alert({**head, **flag}, title, fault.text, source, fault.line)
                    return element("alerts", alert)
        return None

    def _class(self, unit: UnitClass) -> Markup | None:
        uri = self._uri(f"testclass={unit.name}", unit.source, unit.line, 6)
        chosen = {name: at for name, at in sorted(unit.methods.items()) if self._asks(unit, name)}
        if not chosen:
            return None
        head = dict(self._identity(uri, unit.name, unit.source))
        if self.system.release.modern:
            head |= {"durationCategory": unit.duration, "riskLevel": unit.risk}
        alerts = self._scripted(unit.name, unit.source, unit.line)
        if RISKS.index(unit.risk) > RISKS.index(self.system.state(UnitScript).highest_risk):
            title = element("title", "No execution, risk level of test class exceeds upper limit")
            alert = element("alert", {"kind": "warning", "severity": "tolerable"}, title)
            alerts, chosen = element("alerts", alert), {}
        elif alerts and self._script[unit.name][0] != "warned":
            chosen = {}  # What stops a class as a whole stops it before its first test.
        self.executed.extend(chosen.values())
        methods = (self._method(unit, name, *at) for name, at in chosen.items())
        return self._node("testClass", head, alerts, element("testMethods", *methods))

    def _method(self, unit: UnitClass, name: str, source: Text, line: int) -> Markup:
        uri = self._uri(f"testclass={unit.name};testmethod={name}", source, line, 9)
        head = {**self._identity(uri, name, source), "executionTime": "0", "unit": "s"}
        return self._node("testMethod", head, self._scripted(f"{unit.name}->{name}", source, line))

    def _asks(self, unit: UnitClass, method: str) -> bool:
        """A release knows a test by the URI that it gives out, and old ones by a typed name too."""
        uris = [
            self._uri(f"testclass={unit.name}", unit.source, unit.line, 6),
            self._uri(f"testclass={unit.name};testmethod={method}", *unit.methods[method], 9),
        ]
        if not self.system.release.modern:
            typed = f"{self.found.uri}/includes/testclasses#type=CLAS/"
            uris += [f"{typed}OCL;name={unit.name}", f"{typed}OLD;name={unit.name:30}{method}"]
        known = {unquote(uri).upper() for uri in uris}
        return any("#" not in each or each in known for each in self.asked)

    @property
    def _script(self) -> dict[str, tuple[Outcome, str]]:
        return self.system.state(UnitScript).outcomes.get(self.found.key, {})

    def _uri(self, fragment: str, source: Text, line: int, column: int) -> str:
        modern = self.system.release.modern
        return f"{self.found.uri}#{fragment}" if modern else source.at(line, column)

    def _identity(self, uri: str, name: str, source: Text) -> Attributes:
        return core(uri=uri, type=None if self.system.release.modern else _code(source), name=name)

    def _node(self, tag: str, head: Attributes, *content: Markup | None) -> Markup:
        namespace = xml.xmlns("adtcore") if tag == "program" else None
        if self.system.release.modern:
            return element(tag, head, {"uriType": "semantic"}, namespace, *content)
        has_alerts = any(each and each.startswith("<alerts") for each in content)
        empty = None if has_alerts else element("alerts")
        return element(tag, head, core(packageName=self.found.package), namespace, empty, *content)

    def _scripted(self, test: str, source: Text, line: int) -> Markup | None:
        if test not in self._script:
            return None
        outcome, message = self._script[test]
        kind, severity, title = _ALERTS[outcome]
        head = {"kind": "warning" if outcome == "warned" and "->" not in test else kind}
        detail = f"Test '{test}' in Main Program '{object_sets.main_program(self.found)}'"
        alert = self._alert(
            {**head, "severity": severity}, title.format(message), detail, source, line
        )
        return element("alerts", alert)

    def _alert(self, head: Attributes, title: str, detail: str, source: Text, line: int) -> Markup:
        entry = element(
            "stackEntry",
            core(uri=source.at(line), type=_code(source), name=source.holder.name),
            None if self.system.release.modern else core(packageName=self.found.package),
            core(description=f"Include: <{source.include}> Line: <{line}>"),
        )
        details = element("details", element("detail", {"text": detail}))
        return element("alert", head, element("title", title), details, element("stack", entry))


def _code(source: Text) -> str:
    return source.holder.type.code if source.part == MAIN else f"CLAS/OCN/{source.part}"
