"""A lint of many objects, as text and as JSON."""

from collections import Counter
from typing import TYPE_CHECKING

from adt_mcp.render import cut, filled
from adt_mcp.reply import Reply

if TYPE_CHECKING:
    from adt_core.services.lint import LintRun

RANK = {"error": 0, "warning": 1, "info": 2}
_LISTED, _REMARKS = 50, 10


def reply(run: "LintRun", *more: str) -> Reply:
    """The most severe issues first, so that a shortened list still has the errors."""
    found = sorted(
        ((file, issue) for file in run.files for issue in file.issues),
        key=lambda pair: RANK[pair[1].severity],
    )
    errors = sum(issue.severity == "error" for _, issue in found)
    by_rule = dict(Counter(issue.rule for _, issue in found).most_common())
    lines = [f"{f.path}:{i.line}:{i.column} {i.severity}: {i.message} [{i.rule}]" for f, i in found]
    shown = cut(lines, _LISTED, "more issues; format=sarif has all")
    problems = cut([f"NOT LINTED: {each}" for each in run.problems], _REMARKS, "more problems")
    notes = [*cut(run.notes, _REMARKS, "more notes"), *more]
    if run.skipped:
        kinds = ", ".join(f"{count} {kind}" for kind, count in run.skipped.items())
        notes.append(f"Left out, as abaplint cannot read these types: {kinds}.")
    head = (
        f"Lint {'PASSED' if run.ok else 'FAILED'}: {len(run.files)} file(s), {errors} error(s),"
        f" {len(found) - errors} other issue(s); {run.preset}."
    )
    rows = [
        {"file": file.path, "object": file.ref.label(file.part), "rule": issue.rule}
        | {"message": issue.message, "line": issue.line, "column": issue.column}
        | {"severity": issue.severity}
        for file, issue in found[:_LISTED]
    ]
    value: dict[str, object] = {"ok": run.ok, "files": len(run.files), "errors": errors}
    value |= filled(problems=problems, byRule=by_rule) | {"issues": rows}
    text = "\n".join([head, *problems, *shown, *notes])
    return Reply(text, run, run.ok).or_json(value, *shown[_LISTED:], *notes)
