"""The SDK's results as text for a model: the outcome first, and only what was asked for."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TYPE_CHECKING, Any

import attrs

from adt_core.objects.types import Content
from adt_mcp.reply import Reply, from_json

if TYPE_CHECKING:
    from adt_core import ActivationReport, BatchResult, ChangeResult, CheckReport, PartChange

_DIFF_LINES = 40
_DONE = {"create": "Created", "update": "Updated", "delete": "Deleted"}
_cuts: ContextVar[dict[tuple[str, str, tuple[str, ...]], None] | None] = ContextVar(
    "cuts", default=None
)


def with_notes(text: str, data: object, *notes: str, ok: bool = True) -> Reply:
    """A reply whose text is followed by each note in square brackets, unless it is JSON."""
    if (value := from_json(text)) is not None:
        return Reply.json(value, *notes, ok=ok, data=data)
    return Reply("\n".join([text, *(f"[{note}]" for note in notes if note)]), data, ok)


def age_note(age: float | None) -> str:
    """The note on an answer from the cache; empty for a fresh one."""
    if age is None:
        return ""
    return f"cached {age:.0f} s ago; force_refresh=true shows others' changes since"


def cut(lines: Sequence[str], limit: int | None, what: str) -> list[str]:
    """The first lines, and a note such as `[3 more notes]` on the rest."""
    return first(lines, limit, f"[{{}} {what}]")


def first(lines: Sequence[str], limit: int | None, mark: str) -> list[str]:
    """The first lines, and `mark` with the number of the rest at `{}`. A later page has those."""
    if not limit or len(lines) <= limit:
        return [*lines[:limit]]
    keep(note := mark.format(len(lines) - limit), lines[limit:], after=lines[limit - 1])
    return [*lines[:limit], note]


def keep(mark: str, rest: Sequence[str], after: str = "") -> None:
    """Keep what the text `mark` stands for in a reply, so that a later page can give it."""
    if (cuts := _cuts.get()) is not None:
        cuts[mark, after.partition("\n")[0][:80].strip(), tuple(rest)] = None


def with_rest(reply: Reply) -> Reply:
    """The reply with what was cut from it since `keeping_cuts`."""
    sections = (
        "\n".join([f"=== {mark}" + (f" after: {after}" if after else ""), *rest])
        for mark, after, rest in _cuts.get() or ()
        if mark in reply.text or mark in reply.remark
    )
    return attrs.evolve(reply, rest="\n".join(sections) or reply.rest)


@contextmanager
def keeping_cuts() -> Iterator[None]:
    token = _cuts.set({})
    try:
        yield
    finally:
        _cuts.reset(token)


def filled(**members: object) -> dict[str, Any]:
    """A JSON object without the members that are empty."""
    return {key: value for key, value in members.items() if value}


def check_lines(report: "CheckReport") -> list[str]:
    if report.not_checked is not None:
        verdict = f"NOT CHECKED: {report.not_checked}"
    else:
        verdict = f"{len(report.errors)} error(s)" if report.errors else "no errors"
    return [f"Syntax check: {verdict}", *map(str, report.messages)]


def activation_lines(report: "ActivationReport") -> list[str]:
    lines = ["Activated." if report.ok else "Activation FAILED or is incomplete."]
    for item in report.objects:
        lines += [f"{item.ref}: {item.status}", *(f"  {message}" for message in item.messages)]
    return [*lines, *map(str, report.messages), *report.notes]


def _if_notable(report: "ActivationReport | None") -> list[str]:
    """The lines of an activation report, unless it is a success without messages."""
    plain = not report or (
        report.ok and not report.notes and not any(o.messages for o in report.objects)
    )
    return [] if plain or not report else activation_lines(report)


def change(result: "ChangeResult") -> Reply:
    """The reply for one change: its outcome, line counts, merges and check messages."""
    return Reply("\n".join(change_lines(result)), result, result.ok)


def change_lines(result: "ChangeResult") -> list[str]:
    lines = [*filter(None, [result.problem]), _headline(result)]
    for part in result.parts if result.kind != "delete" else ():
        added, removed = part.line_counts
        # No text has a dry run's hash, and nothing was seen or written in an unchanged part.
        digest = f", hash {part.hash}" if part.is_changed and not result.dry_run else ""
        lines.append(f"{part.part}: +{added} -{removed} lines{digest}")
        if result.kind == "update" and result.dry_run:
            lines.append(part.diff)
        elif result.kind == "update" and part.is_changed and part.part not in _sources(result):
            fields = "\n".join(line for line in part.diff.split("\n")[2:] if line[:1] in {"+", "-"})
            lines += shortened(fields, _DIFF_LINES)
        lines += _merge_lines(part)
    if result.check:
        lines += check_lines(result.check)
    lines += _if_notable(result.activation)
    return [*lines, *result.notes]


def _sources(result: "ChangeResult") -> tuple[str, ...]:
    return () if result.ref.type.content is Content.DOCUMENT else result.ref.type.parts


def _headline(result: "ChangeResult") -> str:
    where = f"package {result.package}, " + (
        f"transport {result.transport}" if result.transport else "no transport"
    )
    if result.dry_run:
        return f"Dry run, nothing written: would {result.kind} {result.ref} ({where})."
    state = "It is active." if result.is_active else "It is inactive until activated."
    if not result.written:
        return f"Nothing to write: your change leaves {result.ref} as it is. {state}"
    done = f"{_DONE[result.kind]} {result.ref} ({where})."
    return done if result.kind == "delete" else f"{done} {state}"


def _merge_lines(part: "PartChange") -> list[str]:
    head = "Merged with this change, made on SAP since your read:"
    return [head, *shortened(part.merged, _DIFF_LINES)] if part.merged else []


def shortened(text: str, limit: int | None) -> list[str]:
    """The first `limit` lines of a text, and a line that counts the rest."""
    return first(text.rstrip("\n").split("\n"), limit, "... {} more lines")


def batch(result: "BatchResult", *, offers_undo: bool = True) -> Reply:
    """The reply for a batch of changes, with the call that undoes them."""
    lines = [
        *filter(None, [result.problem]),
        *(line for r in result.results for line in change_lines(r)),
    ]
    if result.remaining:
        lines.append(f"Not tried: {', '.join(map(str, result.remaining))}.")
    lines += _if_notable(result.activation)
    if offers_undo and result.batch_id and (result.problem or len(result.results) > 1):
        lines.append(f"To take back all that was done: SAPWrite action=undo id={result.batch_id}")
    verdict = [] if result.ok else ["The batch FAILED or is incomplete."]
    return Reply("\n".join([*verdict, *lines, *result.notes]), result, result.ok)


def change_set(result: "BatchResult") -> Reply:
    """The reply for a change set: a line for each object, and each error with its source line."""
    results, report = result.results, result.activation
    is_dry = any(each.dry_run for each in results)
    lines = [_set_headline(result), *filter(None, [result.problem])]
    for each in results:
        lines += change_lines(each) if is_dry else _set_lines(each)
    if result.remaining:
        lines.append(f"Not tried: {', '.join(map(str, result.remaining))}.")
    texts = {(each.ref, part.part): part.after for each in results for part in each.parts}
    for item in (each for each in report.objects if each.status != "active") if report else ():
        lines.append(f"{item.ref}: {item.status}")
        for message in item.messages:
            at = message.location
            source = texts.get((at.ref or item.ref, at.part), "").split("\n")
            quoted = source[at.line - 1].strip() if at.line and at.line <= len(source) else ""
            lines += [f"  {message}", *([f"    > {quoted}"] if quoted else [])]
    lines += [*map(str, report.messages), *report.notes] if report else []
    if not result.is_unfinished and any(each.written for each in results):
        lines.append(f"To take it back: SAPWrite action=undo id={result.batch_id}")
    return Reply("\n".join([*lines, *result.notes]), result, result.ok)


def _set_headline(result: "BatchResult") -> str:
    results = result.results
    if any(each.dry_run for each in results):
        return f"Dry run of a change set of {len(results)} object(s)."
    if result.problem:
        return "The change set FAILED."
    if not result.ok:
        return "The change set is written, but its activation FAILED or is incomplete."
    kept = [each for each in results if each.kind != "delete"]
    drafts = sum(not each.is_active for each in kept)
    state = f" {drafts} inactive until activated." if drafts else " All are active." if kept else ""
    numbers = ", ".join(sorted({each.transport for each in results if each.transport}))
    where = f"transport {numbers}" if numbers else "no transport"
    done = "written, without its deletions" if result.remaining else "made"
    return f"The change set is {done}: {len(results)} object(s), {where}.{state}"


def _set_lines(result: "ChangeResult") -> list[str]:
    parts = [part for part in result.parts if result.kind != "delete" and part.is_changed]
    size = "{} +{} -{}" + (" (hash {})" if result.kind == "update" and result.written else "")
    sizes = ", ".join(size.format(part.part, *part.line_counts, part.hash) for part in parts)
    head = f"{_DONE[result.kind] if result.written else 'Nothing to write to'} {result.ref}"
    head += f" in {result.package}" if result.kind == "create" else ""
    lines = [f"{head}: {sizes}" if sizes else head]
    lines += (line for part in parts for line in _merge_lines(part))
    if result.check and (result.check.messages or not result.check.ok):
        lines += check_lines(result.check)
    return [*lines, *result.notes]


def compact(value: Any) -> Any:
    """A result as JSON data with camelCase keys, without empty texts and lists."""
    if isinstance(value, list | tuple):
        return [compact(item) for item in value]
    if not attrs.has(type(value)):
        return value
    members = {field.name: getattr(value, field.name) for field in attrs.fields(type(value))}
    return {
        re.sub(r"_(\w)", lambda found: found[1].upper(), name): compact(member)
        for name, member in members.items()
        if member not in (None, "", ())
    }
