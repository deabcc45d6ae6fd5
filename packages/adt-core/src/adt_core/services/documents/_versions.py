"""Choosing between the active version of a document and its draft."""

from collections.abc import Callable
from typing import TypeVar

from attrs import evolve, frozen

from adt_core._context.base import ServiceContext
from adt_core._repository.sources import Wanted, check_version
from adt_core.errors import NotFound
from adt_core.ops.documents.models import DocumentHeader
from adt_core.ops.metadata import is_active
from adt_core.ops.source import Version
from adt_core.wire import xml
from adt_core.wire.operation import Operation

H = TypeVar("H", bound=DocumentHeader)


@frozen
class DocumentVersion:
    """One version of a document."""

    body: bytes
    root: xml.Node
    has_draft: bool

    def decoded(self, decode: Callable[[xml.Node], H]) -> H:
        return evolve(decode(self.root), has_draft=self.has_draft)


async def choose(
    ctx: ServiceContext,
    read: Callable[[Version], Operation[bytes]],
    parse: Callable[[bytes], xml.Node],
    wanted: Wanted,
) -> DocumentVersion:
    """Read the wanted version. The newest is read first, so only a draft costs two requests."""
    check_version(wanted)
    body = await ctx.executor.run(read("inactive"))
    root = parse(body)
    newest = DocumentVersion(body, root, has_draft=not is_active(root))
    if wanted != "active" or not newest.has_draft:
        return newest
    try:
        body = await ctx.executor.run(read("active"))
        return DocumentVersion(body, parse(body), has_draft=True) if body.strip() else newest
    except NotFound:
        return newest
