"""What a run covers: some objects, a package with those below it, or a transport."""

from collections.abc import Mapping, Sequence

from attrs import field, frozen

from adt_core._context.base import ServiceContext
from adt_core._repository import packages
from adt_core.errors import InvalidInput, LimitExceeded
from adt_core.objects import types
from adt_core.objects.refs import ObjectRef, object_name
from adt_core.ops.search import Hit, quick_search
from adt_core.ops.transport_check import transport_number
from adt_core.ops.transports import TransportEntry, TransportRequest, read_request

__all__ = ["ObjectScope", "Skipped"]

MAX_NAMED = 500
MAX_LISTED = 5000

_UNKNOWN_TYPE = "its type is not supported"
_PACKAGE_ITSELF = "the entry is the package itself, not its contents"


@frozen
class Skipped:
    """Something in a package or transport that a run leaves out."""

    name: str
    reason: str

    def __str__(self) -> str:
        return f"{self.name}: {self.reason}"


@frozen
class ObjectScope:
    """The objects that a run covers.

    Each object once, and never a package, which SAP would take for all that is in it.
    """

    refs: tuple[ObjectRef, ...]
    skipped: tuple[Skipped, ...]
    label: str
    """Such as `CLAS ZCL_ORDER`, `package ZSHOP` or `transport DEVK900001`."""
    packages: Mapping[ObjectRef | Skipped, str] = field(factory=dict, eq=False)
    """Where the objects lie that were found by listing a package."""


async def objects_in(
    ctx: ServiceContext,
    *,
    objects: Sequence[ObjectRef] = (),
    package: str | None = None,
    transport: str | None = None,
    request: TransportRequest | None = None,
) -> ObjectScope:
    """List the given objects, package or transport, fresh from SAP.

    A package among `objects` stands for its contents. Named objects are not looked up, and a
    transport can list objects that were deleted since. Its `request` may have been read already.
    """
    package, transport = (package or "").strip(), transport_number(transport)
    if sum(map(bool, (objects, package, transport))) != 1:
        raise InvalidInput("Name exactly one of: an object (type and name), package, transport.")
    if len(objects) > MAX_NAMED:
        raise LimitExceeded(f"{len(objects)} objects are over the limit of {MAX_NAMED} in one run.")
    listed: dict[ObjectRef | Skipped, str] = {}
    if transport:
        request = request or await ctx.executor.run(read_request(transport))
        label, found = f"transport {transport}", await _in_transport(ctx, request, transport)
    else:
        named = list(dict.fromkeys(objects)) or [ObjectRef(types.PACKAGE, package)]
        roots = [ref.name for ref in named if ref.type is types.PACKAGE]
        found = [ref for ref in named if ref.type is not types.PACKAGE]
        listed = await _in_packages(ctx, roots) if roots else {}
        found += listed
        one = f"package {roots[0]}" if roots else str(named[0])
        label = one if len(named) == 1 else f"{len(named)} objects"
    unique = dict.fromkeys(found)
    refs = tuple(each for each in unique if isinstance(each, ObjectRef))
    if len(refs) > MAX_LISTED:
        raise LimitExceeded(
            f"There are {len(refs)} objects in {label}, over the limit of {MAX_LISTED} in one run.",
            hint="Run its parts one by one.",
        )
    return ObjectScope(
        refs, tuple(each for each in unique if isinstance(each, Skipped)), label, listed
    )


async def _in_packages(ctx: ServiceContext, names: list[str]) -> dict[ObjectRef | Skipped, str]:
    tree = await packages.whole_tree(ctx, names)
    return {
        packages.reference(hit) or Skipped(f"{hit.type} {hit.name}", _UNKNOWN_TYPE): hit.package
        for hit in tree.objects
    }


async def _in_transport(
    ctx: ServiceContext, request: TransportRequest, number: str
) -> list[ObjectRef | Skipped]:
    entries = [each for each in (request.task(number) or request).entries if not each.is_comment]
    found = [_placed(entry) for entry in entries]
    searches = {key: quick_search(key[1], 100) for key in found if isinstance(key, tuple)}
    results = await ctx.executor.batch(searches.values())
    return [
        _among(*each, results[searches[each]]) if isinstance(each, tuple) else each
        for each in found
    ]


def _placed(entry: TransportEntry) -> ObjectRef | Skipped | tuple[str, str]:
    """The main object of an entry, or its type and name if the search must tell what it is."""
    if entry.main is None:
        return Skipped(str(entry), "it belongs to no object that ADT can open")
    code, name = entry.main
    kind = types.find_type(code)
    if kind is None or kind is types.PACKAGE:
        return Skipped(f"{code} {name}", _PACKAGE_ITSELF if kind else _UNKNOWN_TYPE)
    rows = _candidates(code)
    if entry.pgmid == "R3TR":
        rows = [row for row in rows if row.code == entry.workbench_type] or rows
    try:
        if len(rows) == 1 and not rows[0].in_group:
            return ObjectRef(rows[0], name)
        return code, object_name(name)
    except InvalidInput:
        return Skipped(f"{code} {name}", "ADT cannot address this name")


def _candidates(code: str) -> list[types.ObjectType]:
    """The types that an entry can turn out to have. Any include is listed as a program."""
    named = types.object_type(code)
    names = {named.name, types.INCLUDE.name} if named is types.PROGRAM else {named.name}
    return [row for row in types.TYPES if row.name in names]


def _among(code: str, name: str, hits: list[Hit]) -> ObjectRef | Skipped:
    for hit in hits:
        if hit.name == name and (ref := packages.reference(hit)) and ref.type in _candidates(code):
            return ref.container or ref
    return Skipped(f"{code} {name}", "the search does not find it; it may have been deleted")
