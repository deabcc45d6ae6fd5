"""SAPDiagnose: unit tests."""

from typing import Literal

from adt_core import Effect
from adt_core.errors import InvalidInput
from adt_mcp import tools
from adt_mcp.actions._shaped import DEFAULT_FORMAT, Shaped
from adt_mcp.actions.diagnose._scope import Scoped
from adt_mcp.actions.diagnose._unit_report import as_array, as_object, text_lines
from adt_mcp.declare import Call, action, arg
from adt_mcp.render import filled
from adt_mcp.reply import Reply

_TIMEOUTS = range(10, 3601)
_FILTER = "CLAS only. Names or patterns with * and ?, with commas."


@action(
    tools.DIAGNOSE,
    "unittest",
    needs=Effect.READ,
    may=Effect.EXECUTE,
    example={"type": "CLAS", "name": "ZCL_ORDER"},
    listed="Of an object, package or transport",
)
class UnitTest(Scoped):
    """Run ABAP Unit on an object, package or transport.

    The verdict is passed, failed, skipped or no tests, and the call fails unless it is passed.
    Tests run the active version. With changeSet, the tests of its direct users run too.
    In text, and for more than named objects, those that pass are counted, and listed with `full`.
    """

    test_class: str | None = arg("Names, * patterns.", default=None, more=_FILTER)
    method: str | None = arg("", default=None, more=_FILTER)
    risk_level: Literal["harmless", "dangerous", "critical"] = arg(
        "", default="harmless", more="The highest to run. Above harmless needs SAP_ALLOW_EXECUTE."
    )
    coverage: bool = arg("", default=False, more="Measure statements, branches and procedures.")
    timeout: int | None = arg("Seconds.", default=None, more="10 to 3600; 300 if left out.")
    format: Literal["json", "text", "junit", "cobertura"] | None = arg(
        "", default=None, more=f"{DEFAULT_FORMAT} cobertura measures coverage by itself."
    )
    to_file: str | None = arg("", default=None, more="Write the report here, and answer in text.")
    full: bool = arg("", default=False, more="Also list every test, with its status and time.")

    async def run(self, call: Call) -> Reply:
        unit = call.sap.unit
        file = unit.report_file(self.to_file) if self.to_file else None
        if self.timeout is not None and self.timeout not in _TIMEOUTS:
            raise InvalidInput(f"The timeout is 10 to 3600 seconds, not {self.timeout}.")
        report = await unit.run(
            await self.objects(call.sap),
            package=self.package,
            transport=self.transport,
            with_users=bool(self.change_set),
            test_class=self.test_class or "",
            method=self.method or "",
            risk=self.risk_level,
            coverage="lines" if self.format == "cobertura" else self.coverage,
            timeout=self.timeout,
        )
        each = (f"{x.status}: {x.name} ({x.seconds:.3f} s)" for x in report.results if self.full)
        document = text = "\n".join([*text_lines(report), *each])
        if self.format == "json" and file:
            document = Reply.json(*as_object(report, passed=True, full=True)).text
        elif self.format == "junit":
            document = unit.junit(report)
        elif self.format == "cobertura":
            if not report.coverage:
                return Reply(f"{text}\nThere is no Cobertura report.", report, ok=False)
            document = unit.cobertura(report.coverage)
        if not file:
            passed = not (self.package or self.transport or self.change_set)
            shape = as_object if self.coverage else as_array
            return Reply(document, report, report.ok).or_json(
                *shape(report, passed=passed, full=self.full)
            )
        file.write(document)
        return Reply(f"{text}\nWrote {file.path}", report, report.ok)


@action(tools.DIAGNOSE, "cds_testcases", needs=Effect.READ, example={"name": "ZI_ORDER"}, listed="")
class CdsTestCases(Shaped):
    """Suggest tests for a CDS view.

    SAP derives them from the active view, from SAP_BASIS 8.16 on. Nothing is run or created.
    """

    name: str = arg("Object name.")

    async def run(self, call: Call) -> Reply:
        cases = await call.sap.unit.cds_test_cases(self.name)
        name = self.name.strip().upper()
        lines = [f"SAP suggests {len(cases)} test(s) for {name}."]
        for case in cases:
            traits = " ".join(filter(None, [case.kind, case.field, case.scenario]))
            lines.append(f"{case.method} [{traits}]: {case.description}")
        rows = [
            filled(
                testMethod=case.method,
                title=case.title,
                description=case.description,
                semanticType=case.kind,
                calculatedField=case.field,
                conditionScenario=case.scenario,
            )
            for case in cases
        ]
        value = {"cds": name, "testCaseCount": len(cases), "testCases": rows}
        hint = "Write them as ABAP Unit tests. cl_cds_test_environment doubles the view's sources."
        return Reply("\n".join(lines), cases).or_json(value | filled(hint=cases and hint))
