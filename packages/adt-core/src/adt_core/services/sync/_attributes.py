"""Keeping the XML's attributes, such as a table's technical settings, in step with SAP.

A new object is given those that SAP takes. After that they only go from SAP to the file.
"""

from collections.abc import Sequence

from adt_core._context.base import ServiceContext
from adt_core._write import table_settings
from adt_core.objects import types
from adt_core.objects.types import MAIN
from adt_core.ops.table_settings import TableSettings, read_settings
from adt_core.services.sync._abapgit import attributes, table_source
from adt_core.services.sync._comparison import FileComparison


async def complete(ctx: ServiceContext, comparisons: Sequence[FileComparison]) -> None:
    """Add the settings of tables to what the metadata has told, and record what is in step."""
    found = [each for each in comparisons if each.info and each.item.xml and not each.error]
    tables = [each for each in found if each.item.ref.type is types.TABLE]
    ops = [read_settings(each.item.ref) for each in tables]
    results = await ctx.executor.batch(ops)
    for each, op in zip(tables, ops, strict=True):
        if isinstance(settings := results.get(op), TableSettings):
            each.sap_attributes |= attributes.of_settings(settings)
    for each in found:
        record(each)


def record(comparison: FileComparison) -> None:
    """Make the values that the file and SAP share the baseline."""
    shared = comparison.local_attributes.items() & comparison.sap_attributes.items()
    comparison.record.attributes |= sorted(shared)


def outdated(comparison: FileComparison) -> dict[str, str]:
    """SAP's values where the file has none yet, or still has those of the baseline."""
    own, base = comparison.local_attributes, comparison.record.attributes
    return {
        path: value
        for path, value in comparison.sap_attributes.items()
        if path not in own or value != own[path] == base.get(path)
    }


def remarks(comparison: FileComparison) -> list[str]:
    """A sentence on the values in which the file differs from SAP."""
    item, own = comparison.item, comparison.local_attributes
    differing = {
        path: value
        for path, value in comparison.sap_attributes.items()
        if path in own and own[path].upper() != value.upper()
        if attributes.is_stated(item.ref, path, own[path]) or path in outdated(comparison)
    }
    if not (differing and item.xml):
        return []
    listed = dict.fromkeys(f"<{k.split('/')[-1]}> {v or 'empty'}" for k, v in differing.items())
    way = "A sync cannot change that, and an import with abapGit would."
    way = "Pull to get that." if differing.keys() <= outdated(comparison).keys() else way
    return [f"Unlike its XML, SAP has {', '.join(listed)}. {way}"]


def leave_out_inexpressible(comparison: FileComparison) -> None:
    """Begin no XML for a table without SAP's settings, as an import would replace them."""
    item = comparison.item
    is_new = item.xml and comparison.info and not (comparison.local_attributes or comparison.error)
    if not (is_new and item.ref.type in types.TABLE_OR_STRUCTURE):
        return
    is_stored = table_source.parse(comparison.sap[MAIN]).kind == "TRANSP"
    if is_stored and not any(p.startswith(attributes.SETTINGS) for p in comparison.sap_attributes):
        comparison.item = item.without(*item.in_xml)
        comparison.left_out.append(
            "Its XML cannot be made: SAP did not give its technical settings."
        )


async def send(ctx: ServiceContext, comparison: FileComparison, transport: str | None) -> list[str]:
    """Give a table that was just created the file's settings. Returns a message if SAP refuses."""
    ref, settings = comparison.item.ref, attributes.stated_settings(comparison.local_attributes)
    is_due = settings and ref.type is types.TABLE
    return await table_settings.give(ctx, ref, settings, transport) if is_due else []
