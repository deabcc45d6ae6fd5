"""Linting a package, a folder or some objects, one object at a time."""

import asyncio
from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path

from attrs import Factory, define, field, frozen

from adt_core._context.base import ServiceContext
from adt_core._gate import files
from adt_core._lint import subjects
from adt_core._lint.engine import Engine
from adt_core._lint.model import LintIssue, Preset
from adt_core._lint.node.install import LintUnavailable
from adt_core._lint.rules import LintConfiguration
from adt_core._repository import packages
from adt_core._repository.scope import objects_in
from adt_core._repository.source_paths import SourcePaths
from adt_core._util import progress
from adt_core._util import sarif as sarif_format
from adt_core.abap.text import check_limits, is_template, to_lf
from adt_core.errors import InvalidInput, StorageError
from adt_core.objects.refs import ObjectRef
from adt_core.objects.types import MAIN

_LEVELS = {"error": "error", "warning": "warning", "info": "note"}
_TRIES = 3


@frozen
class LintedFile:
    """One source part, with its issues."""

    ref: ObjectRef
    part: str
    path: str
    """Its file in the linted folder, or in a folder that the package is pulled into."""
    issues: tuple[LintIssue, ...]


@frozen(kw_only=True)
class LintRun:
    """The result of a lint of many objects."""

    files: tuple[LintedFile, ...]
    """All that were linted, with issues or without."""
    preset: Preset
    skipped: Mapping[str, int] = field(factory=dict)
    """By type, how many objects abaplint cannot read."""
    problems: tuple[str, ...] = ()
    """What should have been linted, and was not."""
    notes: tuple[str, ...] = ()

    @property
    def ok(self) -> bool:
        """Whether there is no problem, and no issue is an error."""
        severities = {issue.severity for file in self.files for issue in file.issues}
        return not self.problems and "error" not in severities


@define
class LintInput:
    """The sources to lint, by object and part."""

    by_ref: dict[ObjectRef, dict[str, str]] = Factory(dict)
    skipped: dict[str, int] = Factory(dict)
    problems: list[str] = Factory(list)
    notes: list[str] = Factory(list)

    def skip(self, kind: str) -> None:
        self.skipped[kind] = self.skipped.get(kind, 0) + 1

    def lintable(self, refs: Sequence[ObjectRef]) -> list[ObjectRef]:
        for ref in refs:
            if not ref.type.is_lintable:
                self.skip(ref.type.name)
        return [ref for ref in refs if ref.type.is_lintable]


async def from_sap(
    ctx: ServiceContext, objects: Sequence[ObjectRef], package: str | None
) -> LintInput:
    scope, found = await objects_in(ctx, objects=objects, package=package), LintInput()
    for each in scope.skipped:
        found.skip(each.name.replace("/", " ").split()[0])
    refs = found.lintable(scope.refs)
    texts, found.problems = await packages.read_with_members(ctx, refs, "inactive")
    for (ref, part), text in texts.items():
        found.by_ref.setdefault(ref, {})[part] = text
    return found


async def from_folder(ctx: ServiceContext, folder: str | Path, paths: SourcePaths) -> LintInput:
    root, found = ctx.local_path(folder), LintInput()

    def read() -> None:
        for ref in found.lintable(list(paths.sources)):
            for part, name in paths.sources[ref].items():
                try:
                    text = to_lf(files.read_text(ctx.local_path(root / name)))
                    check_limits(text, abap=False)
                    found.by_ref.setdefault(ref, {})[part] = text
                except (StorageError, InvalidInput) as error:
                    found.problems.append(f"{name}: {error.message}")

    await asyncio.to_thread(read)
    others = Counter(reason for name, reason in paths.others.items() if not name.endswith(".xml"))
    found.notes += [f"Left out {count} file(s): {reason}." for reason, count in others.items()]
    return found


async def lint_all(
    engine: Engine, configuration: LintConfiguration, texts: LintInput, paths: SourcePaths
) -> LintRun:
    linted: list[LintedFile] = []
    problems, notes = list(texts.problems), [*configuration.notes, *texts.notes]
    for number, (ref, parts) in enumerate(texts.by_ref.items(), 1):
        progress.report(f"Linting {number} of {len(texts.by_ref)}: {ref}")
        own = {part: text for part, text in parts.items() if not is_template(text)}
        if not own:
            continue
        if MAIN not in own:
            notes.append(f"{ref} has no main source here, so abaplint may pass over its includes.")
        try:
            issues = await engine.lint(subjects.subject(ref.type, ref.name, own), configuration)
        except LintUnavailable as error:
            if number >= _TRIES and not linted:  # Then the cause is not in one source.
                raise
            problems.append(f"{ref}: {error.message}")
            continue
        notes += [f"{ref}: {x}" for x in configuration.notes_on(issues) if x not in notes]
        linted += [
            LintedFile(ref, part, paths.of(ref, part), tuple(i for i in issues if i.part == part))
            for part in own
        ]
    if not linted:
        problems.append("There is no source that abaplint can read.")
    return LintRun(
        files=tuple(linted),
        preset=configuration.preset,
        skipped=texts.skipped,
        problems=tuple(problems),
        notes=tuple(notes),
    )


def sarif(run: LintRun) -> str:
    """Write a lint of many objects as SARIF 2.1.0.

    Args:
        run: The result of `lint.check_all`.

    Returns:
        The JSON text. Each issue is a result, and each problem a notification of the level `error`.

    """
    results = [
        sarif_format.result(
            issue.rule,
            _LEVELS[issue.severity],
            issue.message,
            file.path,
            startLine=issue.line,
            startColumn=issue.column,
            endLine=issue.end_line,
            endColumn=issue.end_column,
        )
        for file in run.files
        for issue in file.issues
    ]
    notices = [("error", text) for text in run.problems]
    notices += [("note", f"abaplint cannot read {n} {kind}.") for kind, n in run.skipped.items()]
    notices += [("note", text) for text in run.notes]
    rules = {each["ruleId"]: each["ruleId"] for each in results}
    return sarif_format.document("abaplint", rules, results, notices, preset=str(run.preset))
