"""The report of a run on a folder, as a table and as JSON."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

from adt_mcp import render

if TYPE_CHECKING:
    from adt_core.services.sync import FileStatus, ObjectOutcome, SyncReport

MAX_LISTED = 40
"""The most objects that are listed as changed, and the most that are listed for attention."""
_NAMES, _MESSAGES, _ALL_MESSAGES, _ALL_DIFF_LINES, _SHORT = 12, 20, 200, 400, 40
_CHANGES = frozenset(
    {"created", "written", "partly_written", "pulled", "merged", "removed", "activated", "accepted"}
    | {"would_create", "would_write", "would_activate"}
)


def _is_changed(each: "ObjectOutcome") -> bool:
    return each.result in _CHANGES or bool(each.written_roles)


def _is_routine(each: "ObjectOutcome") -> bool:
    is_draft = each.result == "ok" and not each.is_active
    return each.result in {"ok", "unchanged", "clean"} and not (each.messages or is_draft)


def _listed(report: "SyncReport") -> "list[ObjectOutcome]":
    """What changed, then what needs attention, and in a short report the rest."""
    ordered = sorted(report.objects, key=lambda o: (o.ok, o.result == "not_tried", not o.messages))
    changed = [each for each in ordered if _is_changed(each)]
    others = sorted((each for each in ordered if not _is_changed(each)), key=_is_routine)
    if len(ordered) > MAX_LISTED:
        others = [each for each in others if not _is_routine(each)]
    return changed[:MAX_LISTED] + others[:MAX_LISTED]


def _messages(each: "ObjectOutcome", shown: "Sequence[ObjectOutcome]") -> list[str]:
    """The messages to show for an object: the more objects are listed, the fewer for each."""
    limit = min(_MESSAGES, _ALL_MESSAGES // len(shown)) if len(shown) > 1 else None
    return render.cut(each.messages, limit, "more messages")


def _diff(file: "FileStatus", shown: "Sequence[ObjectOutcome]") -> list[str]:
    conflicts = sum(any(file.diff for file in each.files) for each in shown)
    limit = _ALL_DIFF_LINES // conflicts if file.diff and len(shown) > 1 else None
    lines = file.diff.split("\n") if file.diff else []
    return render.cut(lines, limit, "more lines")


def table(report: "SyncReport") -> list[str]:
    shown = _listed(report)
    texts = Counter(t for each in shown for t in (*each.messages, *(f.note for f in each.files)))
    footnotes: dict[str, str] = {}

    def once(text: str) -> str:
        """A mark in place of a long text that several objects have."""
        if texts[text] < 2 or len(text) < _SHORT:
            return text
        return footnotes.setdefault(text, f"see *{len(footnotes) + 1}")

    lines = []
    for each in shown:
        facts = [f"{each.ref}: {each.result}", ",".join(each.written_roles), each.transport]
        if report.action == "status" and each.package:
            facts += ["active" if each.is_active else "inactive", each.package]
            facts += [each.changed_at, each.changed_by]
        lines.append(" ".join(filter(None, facts)))
        told = set()
        for file in each.files:
            is_plain = file.state == "same" and file.note == "the active version is the same"
            note = "" if is_plain or file.note == each.result else file.note
            if note or (report.action == "status" and file.state not in {"same", each.result}):
                remark = f" ({once(note)})" if note else ""
                lines += [f"  {file.path or file.part}: {file.state}{remark}", *_diff(file, shown)]
                told.add(f"{file.path} is {file.state}. {note}.")
        lines += [f"  {once(text)}" for text in _messages(each, shown) if text not in told]
    lines += [f"{mark.removeprefix('see ')} {text}" for text, mark in footnotes.items()]
    listed = set(map(id, shown))
    if hidden := [o for o in report.objects if id(o) not in listed and not _is_routine(o)]:
        lines.append(mark := f"{len(hidden)} more are not listed.")
        render.keep(mark, ["\n  ".join([f"{o.ref}: {o.result}", *o.messages]) for o in hidden])
    lines += [*left_out(report.skipped), *render.cut(report.notes, MAX_LISTED, "more notes")]
    if report.batch_id:
        lines.append(f"To take back all that was done: SAPWrite action=undo id={report.batch_id}")
    counts = ", ".join(f"{count} {word}" for word, count in report.counts.items()) or "no objects"
    verdict = ("ok" if report.ok else "NOT ok") + (", dry run" if report.dry_run else "")
    return [*lines, f"SUMMARY {report.action} {verdict}: {counts}"]


def left_out(skipped: Mapping[str, str]) -> list[str]:
    by_reason = defaultdict(list)
    for name, reason in skipped.items():
        by_reason[reason].append(name)
    return [
        f"Left out, {reason} ({len(names)}): {', '.join(render.cut(names, _NAMES, 'more'))}"
        for reason, names in by_reason.items()
    ]


def as_json(report: "SyncReport") -> dict[str, object]:
    def given(**values: object) -> dict[str, object]:
        return {key: value for key, value in values.items() if value not in (None, [], {}, ())}

    shown = _listed(report)
    objects = [
        given(
            object=f"{each.ref.type.name}:{each.ref.name}",
            result=each.result,
            ok=each.ok,
            active=each.is_active,
            files={file.part: file.state for file in each.files},
            diffs={file.part: "\n".join(_diff(file, shown)) for file in each.files if file.diff},
            messages=_messages(each, shown),
        )
        | ({"written_roles": each.written_roles} if report.action == "sync" else {})
        for each in shown
    ]
    return {"action": report.action, "ok": report.ok, "objects": objects} | given(
        counts=report.counts,
        not_listed=len(report.objects) - len(shown) or None,
        skipped=left_out(report.skipped),
        notes=render.cut(report.notes, MAX_LISTED, "more notes"),
        batch_id=report.batch_id,
        dry_run=report.dry_run or None,
    )
