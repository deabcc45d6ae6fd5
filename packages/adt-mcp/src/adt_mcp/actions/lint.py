"""SAPLint."""

from collections import Counter
from collections.abc import Hashable
from typing import TYPE_CHECKING, Any, Literal

from attrs import evolve

from adt_core import Effect, ObjectRef
from adt_core.choices import Style
from adt_core.errors import InvalidInput
from adt_core.objects.types import MAIN, find_type
from adt_mcp import tools
from adt_mcp.actions import _lint_run
from adt_mcp.actions._lint_run import RANK
from adt_mcp.actions._shaped import DEFAULT_FORMAT
from adt_mcp.declare import Call, action, arg, arguments
from adt_mcp.render import cut, keep
from adt_mcp.reply import Reply

if TYPE_CHECKING:
    from adt_core.services.lint import FormatterSettings, LintReport

_LISTED = 200


@arguments
class Text:
    """The source to work on: given as text, or as the object to read it from."""

    source: str | None = arg(
        "", default=None, more="Or type and name. Beside it, they describe it."
    )
    type: str | None = arg("", default=None, more="Object type. For source it is recognised.")
    name: str | None = arg("", default=None, more="Without source, SAP's newest version is used.")
    include: str | None = arg("", default=None, more="One include of a CLAS.")
    group: str | None = arg("", default=None, more="Function group of a FUNC or an INCL.")

    @property
    def subject(self) -> dict[str, Any]:
        return {"type": self.type, "name": self.name, "include": self.include, "group": self.group}

    def only_main(self, ref: ObjectRef | None) -> str:
        if ref and ref.type.has_members:
            return "This is only the group's main program: name each FUNC and INCL by itself."
        is_partial = ref and ref.type.includes and not self.include
        return "This is only the main source: name another part as include." if is_partial else ""

    def whole_of(self, call: Call, ref: ObjectRef | None) -> Hashable:
        return ref and (call.sap.config.name, ref, ref.type.part(self.include))


@arguments
class WithRules:
    """The rules of one call."""

    rules: dict[str, Any] | None = arg(
        "{rule: bool or options}", default=None, more="Over the preset and SAP_ABAPLINT_CONFIG."
    )


@action(
    tools.LINT,
    "lint",
    needs=Effect.READ,
    example={"source": "DATA n TYPE i.\nADD 1 TO n.", "rules": {"line_length": {"length": 80}}},
    listed="",
)
class Lint(WithRules, Text):
    """Find issues.

    abaplint reads ABAP, DDLS and DDLX, with the rules that suit the system. Errors make the call
    fail. It sees one object and no dictionary, so it does not replace SAP's syntax check. It
    needs Node.js, and is installed by the first call.
    """

    package: str | None = arg("", default=None, more="All objects in it and in its subpackages.")
    folder: str | None = arg(
        "", default=None, more="Its files. Beside package or name, it only gives the paths."
    )
    format: Literal["json", "text", "sarif"] | None = arg(
        "", default=None, hidden=True, more=f"{DEFAULT_FORMAT} One object is JSON by default."
    )
    to_file: str | None = arg("", default=None, hidden=True, more="Write the SARIF report there.")

    @property
    def is_of_files(self) -> object:
        """Whether the answer names a file for each issue."""
        row = find_type(self.type or "")
        is_group = row and row.has_members and not self.source
        return self.package or self.folder or self.to_file or is_group or self.format == "sarif"

    async def run(self, call: Call) -> Reply:
        from adt_core.services.lint import sarif

        lint = call.sap.lint
        if not self.is_of_files:
            report = await lint.check(self.source, rules=self.rules, **self.subject)
            return _as_text(report) if self.format == "text" else _reply(_rows(report), report)
        if self.source:
            raise InvalidInput("With source, leave out package, folder, toFile and format=sarif.")
        if self.name and not self.type:
            raise InvalidInput("An object needs both `type` and `name`.")
        file = lint.report_file(self.to_file) if self.to_file else None
        named = [(self.type, self.name, self.group)] if self.type and self.name else []
        run = await lint.check_all(
            await call.sap.objects.resolve_all(named) if named else (),
            package=self.package,
            folder=self.folder,
            rules=self.rules,
        )
        if file:
            file.write(sarif(run))
            return _lint_run.reply(run, f"Wrote the sarif report to {file.path}.")
        return Reply(sarif(run), run, run.ok) if self.format == "sarif" else _lint_run.reply(run)


@action(
    tools.LINT, "lint_and_fix", needs=Effect.READ, example={"source": "data n type i.\nadd 1 to n."}
)
class LintAndFix(WithRules, Text):
    """Returns fixedSource.

    Nothing is saved: pass it to SAPWrite. Errors that remain make the call fail.
    """

    async def run(self, call: Call) -> Reply:
        report = await call.sap.lint.fix(self.source, rules=self.rules, **self.subject)
        result = {
            "fixedSource": report.source,
            "appliedFixes": report.applied,
            "fixedRules": report.fixed_rules,
            "remainingIssues": _rows(report),
        }
        reply = _reply(result, report).noting(self.only_main(report.ref))
        return evolve(reply, whole_of=self.whole_of(call, report.ref))


@action(tools.LINT, "list_rules", needs=Effect.READ, example={}, listed="")
class ListRules(WithRules):
    """The rules in effect.

    `rules` has the severity and the options of each; switches that are on are left out.
    """

    async def run(self, call: Call) -> Reply:
        found = await call.sap.lint.rules(self.rules)
        result = {
            "preset": found.preset.name,
            "abapVersion": found.preset.abap_version,
            "enabledRules": len(found.enabled),
            "disabledRules": len(found.disabled),
            "rules": [
                {"rule": name} | {k: v for k, v in options.items() if _is_informative(k, v)}
                for name, options in found.enabled.items()
            ],
            "disabledRuleNames": found.disabled,
        }
        return Reply.json(result, str(found.preset), *found.notes, data=found)


@action(
    tools.LINT, "format", needs=Effect.READ, example={"source": "report ztest. write 1."}, listed=""
)
class Format(Text):
    """SAP's pretty printer.

    It answers with the text, in the style of the stored settings. Nothing is saved.
    """

    async def run(self, call: Call) -> Reply:
        text = await call.sap.lint.format(self.source, **self.subject)
        ref = None
        if self.source is None and self.type and self.name:
            ref = await call.sap.objects.resolve(self.type, self.name, group=self.group)
        return Reply(text, text, whole_of=self.whole_of(call, ref)).noting(self.only_main(ref))


@action(tools.LINT, "get_formatter_settings", needs=Effect.READ, example={}, listed="")
class GetFormatterSettings:
    """The settings of SAP's pretty printer."""

    async def run(self, call: Call) -> Reply:
        return _settings(await call.sap.lint.formatter_settings())


@action(
    tools.LINT,
    "set_formatter_settings",
    needs=Effect.WRITE,
    example={"style": "keywordLower"},
    listed="",
)
class SetFormatterSettings:
    """Set indentation, style or both.

    They hold for the SAP user's other editors too. What you leave out keeps its value.
    """

    indentation: bool | None = arg("", default=None, more="Whether blocks are indented.")
    style: Style | None = arg("", default=None, more="The letter case.")

    async def run(self, call: Call) -> Reply:
        lint = call.sap.lint
        return _settings(
            await lint.set_formatter_settings(indentation=self.indentation, style=self.style)
        )


def _settings(settings: "FormatterSettings") -> Reply:
    return Reply.json({"indentation": settings.indentation, "style": settings.style})


def _is_informative(option: str, value: object) -> bool:
    return value is not True and value != [] and option != "maxIssuesPerFile"


def _rows(report: "LintReport") -> list[dict[str, object]]:
    """The issues as JSON, the most severe first, so that a shortened list still has the errors."""
    return [
        {
            "rule": issue.rule,
            "message": issue.message,
            "line": issue.line,
            "column": issue.column,
            "endLine": issue.end_line,
            "endColumn": issue.end_column,
            "severity": issue.severity,
        }
        | ({} if issue.part == MAIN else {"include": issue.part})
        for issue in sorted(report.issues, key=lambda issue: RANK[issue.severity])[:_LISTED]
    ]


def _as_text(report: "LintReport") -> Reply:
    issues = sorted(report.issues, key=lambda issue: RANK[issue.severity])
    lines = [f"{x.part}:{x.line}:{x.column} {x.severity}: {x.message} [{x.rule}]" for x in issues]
    errors = len(report.errors)
    head = f"{errors} error(s), {len(issues) - errors} other issue(s); {report.preset}"
    lines = [head, *cut(lines, _LISTED, "more issues"), *report.notes]
    return Reply("\n".join(lines), report, report.ok)


def _reply(shown: object, report: "LintReport") -> Reply:
    total, errors = len(report.issues), len(report.errors)
    notes = [*report.notes]
    if isinstance(shown, dict) or total > _LISTED:
        notes.insert(0, f"{errors} error(s), {total - errors} other issue(s); {report.preset}")
    if total > _LISTED:
        counts = Counter(issue.rule for issue in report.issues).most_common()
        by_rule = ", ".join(f"{rule} {count}" for rule, count in counts)
        notes.append(f"Cut at {_LISTED} of {total}: {by_rule}.")
        rest = sorted(report.issues, key=lambda issue: RANK[issue.severity])[_LISTED:]
        keep(f"Cut at {_LISTED}", [f"{x.part}:{x.line} {x.severity}: {x.message}" for x in rest])
    return Reply.json(shown, *notes, ok=report.ok, data=report)
