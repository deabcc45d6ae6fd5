"""SAPSync."""

import json
from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, Literal

from attrs import evolve

from adt_core import Effect
from adt_core.errors import InvalidInput
from adt_mcp import render, tools
from adt_mcp.declare import Call, action, arg, arguments
from adt_mcp.reply import Reply

if TYPE_CHECKING:
    from adt_core.services.sync import ObjectOutcome, SyncReport

_MAX_LISTED = 40
"""The most objects that are listed. Above it, those that need no attention are only counted."""
_NAMES, _MESSAGES, _ALL_MESSAGES = 12, 20, 200
_EXAMPLE = {"folder": "orders"}


@arguments
class Scoped:
    """The parameters of all SAPSync actions."""

    objects: list[str] | None = arg("TYPE:NAME", default=None, more="Only these objects.")


@arguments
class OnFolder(Scoped):
    """The parameters of the actions on a folder."""

    folder: str = arg("", more="With a manifest.json, or files with abapGit's names.")
    package: str | None = arg("", default=None, more="Without a manifest; it is remembered.")
    phase: int | None = arg("", default=None, more="Only this phase of the manifest.")
    output: Literal["both", "table", "json"] = arg(
        "", default="both", more="The table with SUMMARY, the line RESULT_JSON, or both."
    )

    def scope(self) -> dict[str, Any]:
        return {"phase": self.phase or None, "objects": self.objects or ()}

    def reply(self, report: "SyncReport") -> Reply:
        shown = list(report.objects)
        if len(shown) > _MAX_LISTED:
            notable = sorted((each for each in shown if not _is_routine(each)), key=_urgency)
            shown = notable[:_MAX_LISTED]
        lines = [] if self.output == "json" else _table(report, shown)
        if self.output != "table":
            data = json.dumps(_json(report, shown), ensure_ascii=False, separators=(",", ":"))
            lines.append(f"RESULT_JSON {data}")
        return Reply("\n".join(lines), report, report.ok)


@arguments
class Changing(OnFolder):
    """The parameters of the actions that change files, baselines or SAP."""

    dry_run: bool | None = arg("", default=None, more="Only say what would happen.")


@action(tools.SYNC, "pull", needs=Effect.READ, example=_EXAMPLE | {"package": "ZSHOP"})
class Pull(Changing):
    """Package tree to files.

    It writes SAP's newest sources under abapGit's names, and records their baselines. A local
    change is never overwritten. A file is removed only if a pull wrote it and it is unchanged.
    """

    merge: bool = arg("", default=False, more="Where both sides changed, apply a clean merge.")

    async def run(self, call: Call) -> Reply:
        report = await call.sap.sync.pull(
            self.folder, self.package, merge=self.merge, dry_run=bool(self.dry_run), **self.scope()
        )
        return self.reply(report)


@action(tools.SYNC, "status", needs=Effect.READ, example=_EXAMPLE, listed="")
class Status(Changing):
    """Compare the files with SAP.

    A file is same, local_changed, sap_changed, both_changed, differs (no baseline), missing or
    extra_on_sap. A file that is as on SAP gets a baseline, so run this before you edit.
    """

    async def run(self, call: Call) -> Reply:
        report = await call.sap.sync.status(
            self.folder, self.package, dry_run=bool(self.dry_run), **self.scope()
        )
        return self.reply(report)


@action(tools.SYNC, "check", needs=Effect.READ, example=_EXAMPLE | {"phase": 1}, listed="")
class Check(OnFolder):
    """Check the syntax of the files.

    SAP checks the files of objects that it has already. Nothing is saved.
    """

    async def run(self, call: Call) -> Reply:
        return self.reply(await call.sap.sync.check(self.folder, self.package, **self.scope()))


@action(tools.SYNC, "sync", needs=Effect.WRITE, example=_EXAMPLE | {"phase": 1})
class Sync(Changing):
    """Files to drafts.

    It creates missing objects, writes changed files, and checks them; it never activates or
    deletes. An object that changed on SAP since its baseline is refused. With a manifest, give
    phase or objects. After a failure, run it again: nothing that landed is repeated.
    """

    transport: str | None = arg("", default=None, more="Default: the one that holds each object.")

    async def run(self, call: Call) -> Reply:
        report = await call.sap.sync.sync(
            self.folder,
            self.package,
            transport=self.transport,
            dry_run=bool(self.dry_run),
            **self.scope(),
        )
        return self.reply(report)


@action(tools.SYNC, "activate", needs=Effect.WRITE, example=_EXAMPLE | {"phase": 1})
class Activate(Changing):
    """After a clean sync.

    Nothing is activated if a file or SAP changed since, or if a draft of a class part without a
    file would be activated along.
    """

    async def run(self, call: Call) -> Reply:
        report = await call.sap.sync.activate(
            self.folder, self.package, dry_run=bool(self.dry_run), **self.scope()
        )
        return self.reply(report)


@action(tools.SYNC, "accept_sap", needs=Effect.READ, example=_EXAMPLE | {"objects": ["CLAS:ZCL_X"]})
class AcceptSap(Changing):
    """Let sync overwrite SAP; ask first.

    Only once the user agreed: SAP's texts become the baselines of the named objects. Nothing is
    written to SAP.
    """

    async def run(self, call: Call) -> Reply:
        if self.phase:
            raise InvalidInput("accept_sap takes objects, and no phase.")
        report = await call.sap.sync.accept_sap(
            self.folder, self.package, objects=self.objects or (), dry_run=bool(self.dry_run)
        )
        return self.reply(report)


@action(
    tools.SYNC, "clone_package", needs=Effect.WRITE, example={"package": "ZSHOP", "target": "$TMP"}
)
class ClonePackage(Scoped):
    """Renamed copy; needs dryRun=false.

    The objects of `package` are created in `target` under new names, and their references to each
    other are renamed. Lengths and collisions are checked before anything is created.
    """

    package: str = arg("", more="The package to copy.")
    target: str = arg("", more="An existing package.")
    suffix: str | None = arg("", default=None, more="Default: _VN, unless there is a prefix.")
    prefix: str = arg("", default="", more="It goes after a namespace.")
    transport: str | None = arg("", default=None, more="For a transportable target.")
    dry_run: bool | None = arg("", default=None, more="Default: true.")

    async def run(self, call: Call) -> Reply:
        report = await call.sap.sync.clone_package(
            self.package,
            self.target,
            suffix=self.suffix,
            prefix=self.prefix,
            objects=self.objects or (),
            transport=self.transport,
            activate=True,
            dry_run=self.dry_run is not False,
        )
        names = [f"{ref} -> {name}" for ref, name in report.names]
        lines = render.cut(names, _MAX_LISTED, "more objects") + _skipped(report.skipped)
        if batch := report.batch:
            if len(names) > _MAX_LISTED:
                lines.append(f"{len(batch.results)} created, {len(batch.remaining)} not tried.")
                notes = tuple(render.cut(batch.notes, _MAX_LISTED, "more notes"))
                batch = evolve(batch, results=batch.results[-2:], remaining=(), notes=notes)
            lines.append(render.batch(batch).text)
        elif report.problems:
            lines = [
                "Nothing was created:",
                *render.cut(report.problems, _MAX_LISTED, "more problems"),
                *lines,
            ]
        else:
            lines.append("Dry run: the names are free. Set dryRun=false to create and activate.")
        return Reply("\n".join(lines), report, report.ok)


def _is_routine(each: "ObjectOutcome") -> bool:
    is_usual = each.result in {"ok", "unchanged", "clean", "pulled", "created", "activated"}
    return each.ok and is_usual and not each.messages


def _urgency(each: "ObjectOutcome") -> tuple[bool, bool]:
    return each.ok, each.result == "not_tried"


def _messages(each: "ObjectOutcome", shown: "Sequence[ObjectOutcome]") -> list[str]:
    """The messages to show for an object: the more objects are listed, the fewer for each."""
    return render.cut(each.messages, min(_MESSAGES, _ALL_MESSAGES // len(shown)), "more messages")


def _table(report: "SyncReport", shown: "list[ObjectOutcome]") -> list[str]:
    lines = []
    for each in shown:
        facts = [f"{each.ref}: {each.result}", ",".join(each.written_roles), each.transport]
        if report.action == "status" and each.package:
            facts += ["active" if each.is_active else "inactive", each.package]
            facts += [each.changed_at, each.changed_by]
        lines.append(" ".join(filter(None, facts)))
        if report.action == "status" or (report.action == "pull" and not _is_routine(each)):
            lines += [
                f"  {file.path or file.part}: {file.state}"
                + (f" ({file.note})" if file.note else "")
                for file in each.files
                if file.state != "same" or file.note
            ]
        lines += [f"  {message}" for message in _messages(each, shown)]
    if hidden := len(report.objects) - len(shown):
        routine = sum(map(_is_routine, report.objects))
        if hidden > routine:
            lines.append(f"{hidden - routine} more are not listed: name objects to see them.")
        if routine:
            lines.append(f"{routine} objects need no attention, and are not listed.")
    lines += [*_skipped(report.skipped), *render.cut(report.notes, _MAX_LISTED, "more notes")]
    if report.batch_id:
        lines.append(f"To take back all that was done: SAPWrite action=undo id={report.batch_id}")
    counts = ", ".join(f"{count} {word}" for word, count in report.counts.items()) or "no objects"
    verdict = ("ok" if report.ok else "NOT ok") + (", dry run" if report.dry_run else "")
    return [*lines, f"SUMMARY {report.action} {verdict}: {counts}"]


def _skipped(skipped: Mapping[str, str]) -> list[str]:
    by_reason = defaultdict(list)
    for name, reason in skipped.items():
        by_reason[reason].append(name)
    return [
        f"Left out, {reason} ({len(names)}): {', '.join(names[:_NAMES])}"
        + (f" and {len(names) - _NAMES} more" if len(names) > _NAMES else "")
        for reason, names in by_reason.items()
    ]


def _json(report: "SyncReport", shown: "list[ObjectOutcome]") -> dict[str, object]:
    def given(**values: object) -> dict[str, object]:
        return {key: value for key, value in values.items() if value not in (None, [], {}, ())}

    objects = [
        given(
            object=f"{each.ref.type.name}:{each.ref.name}",
            result=each.result,
            ok=each.ok,
            active=each.is_active,
            files={file.part: file.state for file in each.files},
            messages=_messages(each, shown),
        )
        | ({"written_roles": each.written_roles} if report.action == "sync" else {})
        for each in shown
    ]
    return {"action": report.action, "ok": report.ok, "objects": objects} | given(
        counts=report.counts,
        not_listed=len(report.objects) - len(shown) or None,
        skipped=_skipped(report.skipped),
        notes=render.cut(report.notes, _MAX_LISTED, "more notes"),
        batch_id=report.batch_id,
        dry_run=report.dry_run or None,
    )
