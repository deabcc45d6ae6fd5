"""SAPSync."""

from typing import TYPE_CHECKING, Any, Literal

from attrs import evolve

from adt_core import Effect
from adt_core.errors import InvalidInput
from adt_mcp import render, tools
from adt_mcp.actions import _sync_report
from adt_mcp.actions._sync_report import MAX_LISTED
from adt_mcp.declare import Call, InSet, action, arg, arguments
from adt_mcp.reply import Reply, to_json

if TYPE_CHECKING:
    from adt_core.services.sync import SyncReport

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
        "", default="table", more="The table with SUMMARY, the line RESULT_JSON, or both."
    )

    def scope(self) -> dict[str, Any]:
        return {"phase": self.phase or None, "objects": self.objects or ()}

    def reply(self, report: "SyncReport") -> Reply:
        lines = [] if self.output == "json" else _sync_report.table(report)
        if self.output != "table":
            lines.append(f"RESULT_JSON {to_json(_sync_report.as_json(report))}")
        return Reply("\n".join(lines), report, report.ok)


@arguments
class Changing(OnFolder):
    """The parameters of the actions that change files, baselines or SAP."""

    dry_run: bool | None = arg("", default=None, more="Only say what would happen.")


@action(tools.SYNC, "pull", needs=Effect.READ, example=_EXAMPLE | {"package": "ZSHOP"})
class Pull(Changing):
    """Package tree to files.

    It writes SAP's newest objects as a repository that abapGit can import, with their XML, and
    records their baselines. A local change is never overwritten, and neither is what the XML has
    beyond ADT. A file is removed only if a pull wrote it and it is unchanged.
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
class Sync(InSet, Changing):
    """Files to drafts.

    It creates missing objects, writes changed files, and checks them; it never activates or
    deletes. An object that changed on SAP since its baseline is refused, until the file has that
    change too. With a manifest, give phase or objects.
    A repository goes into a system that has none of it with its packages, whole or not at all.
    After a failure, run it again: nothing that landed is repeated.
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
    """Keep the files, drop SAP's changes; ask first.

    Only once the user agreed. The files stay as they are, and the next sync writes them over SAP's
    texts, which become the baselines. To get SAP's text instead, remove the file and pull.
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
class ClonePackage(InSet, Scoped):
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
        lines = render.cut(names, MAX_LISTED, "more objects") + _sync_report.left_out(
            report.skipped
        )
        if batch := report.batch:
            if len(names) > MAX_LISTED:
                lines.append(f"{len(batch.results)} created, {len(batch.remaining)} not tried.")
                notes = tuple(render.cut(batch.notes, MAX_LISTED, "more notes"))
                batch = evolve(batch, results=batch.results[-2:], remaining=(), notes=notes)
            lines.append(render.batch(batch).text)
        elif report.problems:
            lines = [
                "Nothing was created:",
                *render.cut(report.problems, MAX_LISTED, "more problems"),
                *lines,
            ]
        else:
            lines.append("Dry run: the names are free. Set dryRun=false to create and activate.")
        return Reply("\n".join(lines), report, report.ok)
