"""The technical settings in a table's XML. abapGit applies them, so they must be SAP's."""

from collections.abc import Sequence

from adt_core._context.base import ServiceContext
from adt_core.objects import types
from adt_core.objects.refs import ObjectRef
from adt_core.ops.table_settings import TableSettings, read_settings
from adt_core.services.sync._abapgit import markup
from adt_core.services.sync._abapgit.tables import SETTINGS, settings_row
from adt_core.services.sync._comparison import FileComparison, SyncRun

_HARM = "An import with abapGit would apply the file's."


async def read(
    ctx: ServiceContext, comparisons: Sequence[FileComparison]
) -> dict[ObjectRef, TableSettings]:
    """Those that SAP serves, for the tables that have XML."""
    refs = (each.item.ref for each in comparisons if each.info and each.item.xml)
    ops = {ref: read_settings(ref) for ref in refs if ref.type is types.TABLE}
    results = await ctx.executor.batch(ops.values())
    found = {ref: results.get(op) for ref, op in ops.items()}
    return {ref: own for ref, own in found.items() if isinstance(own, TableSettings)}


def remarks(run: SyncRun, comparison: FileComparison, on_sap: TableSettings | None) -> list[str]:
    """Say so if a new file's settings are not SAP's, or if those of an older file differ."""
    item = comparison.item
    if not (item.ref.type in types.TABLE_OR_STRUCTURE and item.xml and comparison.info):
        return []
    name = item.xml[0]
    text = None if comparison.error else run.folder.read(name)
    if not (text and (row := markup.parse(text).at(SETTINGS)).tag):
        return []
    if on_sap is None:
        unread = (
            f"SAP did not give its technical settings, so {name} has ASSUMED ones. {_HARM}"
            f" Copy them from SE13 into <{SETTINGS}>."
        )
        return [] if item.in_xml[0] in comparison.local else [unread]
    listed = ", ".join(
        f"<{tag}> {value or 'empty'}"
        for tag, value in settings_row(on_sap).items()
        if row.name(tag) != value
    )
    differs = (
        f"The technical settings in {name} are neither pulled again nor synced, and SAP has"
        f" {listed}. {_HARM} Change the file, or the table in SE13."
    )
    return [differs] * bool(listed)
