"""The lint before a write. It sends nothing to SAP, and installs nothing."""

from collections.abc import Sequence

from attrs import evolve

from adt_core._context.base import ServiceContext
from adt_core._lint import presets
from adt_core._lint.engine import Engine
from adt_core._lint.model import LintIssue
from adt_core._lint.node import install
from adt_core._lint.subjects import LintSubject, subject
from adt_core._util.spelling import spelled
from adt_core._write.checks import syntax
from adt_core._write.model import PartChange
from adt_core.errors import AdtError, CheckFailed
from adt_core.objects.refs import ObjectRef
from adt_core.objects.types import MAIN, Content

_TIME_LIMIT = 15
_LISTED = 20
_BLOCKING = {"onprem": {"parser_error"}, "cloud": {"parser_error", "cloud_types", "strict_sql"}}


async def lint_change(
    ctx: ServiceContext,
    ref: ObjectRef,
    changes: Sequence[PartChange],
    *,
    asked: bool,
    parser_decides: bool,
) -> list[str]:
    """Raise the errors that a change introduces. The result is its notes.

    That abaplint is not installed is only said if the lint was `asked` for by name.
    Unless the `parser_decides`, what abaplint cannot parse is a warning.
    """
    changed = [c for c in changes if c.is_changed and c.after and c.part in ref.type.parts]
    if not changed or ref.type.content is not Content.ABAP or not ref.type.is_lintable:
        return []
    if not install.is_installed(install.folder_in(ctx.storage.cache)):
        return [f"NOT LINTED: abaplint is not installed. Run {install.SETUP}."] if asked else []
    try:
        issues = await _introduced(ctx, ref, changed)
    except AdtError as error:
        return [f"NOT LINTED: {error.message} {error.hint}".strip()]
    if not parser_decides:
        issues = [evolve(x, severity="warning") if x.rule == "parser_error" else x for x in issues]
    errors = [issue for issue in issues if issue.severity == "error"]
    if errors:
        raise CheckFailed(
            "\n".join(
                [f"The change to {ref} was not written, as it fails abaplint:", *_list(errors)]
            ),
            hint="Correct it. If abaplint is wrong, or to save a draft, set"
            f" {spelled('objects.update.lint', value=False)}.",
        )
    return _list(issues)


async def _introduced(
    ctx: ServiceContext, ref: ObjectRef, changes: list[PartChange]
) -> list[LintIssue]:
    engine = Engine(ctx, _TIME_LIMIT)
    configuration = await engine.configure(presets.without_asking(ctx))
    others = configuration.rule_set.enabled.keys() - _BLOCKING[configuration.preset.name]
    introduced: list[LintIssue] = []
    for change in changes:
        after = subject(ref.type, ref.name, {change.part: change.after})
        if new := await engine.lint(after, configuration, others):
            before = subject(ref.type, ref.name, {change.part: change.before})
            old = await engine.lint(before, configuration, others) if change.before else ()
            introduced += _beyond(before, old, after, new)
    return introduced


def _beyond(
    before: LintSubject, old: Sequence[LintIssue], after: LintSubject, new: Sequence[LintIssue]
) -> list[LintIssue]:
    """The issues that the change adds. Those on unchanged code are taken to be the old ones."""
    # One fault in the structure hides the next, so mending a broken text brings others to light.
    if any(issue.rule == "structure" for issue in old):
        new = [issue for issue in new if issue.rule != "structure"]
    known = {before.files[0].code_of(issue) for issue in old}
    known_first = sorted(new, key=lambda issue: after.files[0].code_of(issue) not in known)
    beyond = set(syntax.introduced(old, known_first, lambda issue: (issue.rule, issue.message)))
    return [issue for issue in new if issue in beyond]


def _list(issues: Sequence[LintIssue]) -> list[str]:
    lines = []
    for issue in issues[:_LISTED]:
        place = f"line {issue.line}" if issue.part == MAIN else f"{issue.part} line {issue.line}"
        lines.append(f"{issue.severity}: {issue.message} [{issue.rule}, {place}]")
    return [*lines, f"... {len(issues) - _LISTED} more"] if len(issues) > _LISTED else lines
