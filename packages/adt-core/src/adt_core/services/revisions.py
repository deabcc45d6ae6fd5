"""Earlier versions of a source."""

from contextlib import suppress

from attrs import frozen

from adt_core._context.base import Service
from adt_core._repository.identifying import identify
from adt_core.errors import NotFound, Unsupported
from adt_core.objects.naming import TypeName, named_or_searched
from adt_core.objects.refs import ObjectRef, locate
from adt_core.objects.types import ObjectType
from adt_core.ops import revisions as ops
from adt_core.ops.documents import CODECS, editable_text
from adt_core.ops.revisions import Revision

__all__ = ["History", "ObjectRef", "ObjectType", "Revision", "Revisions"]


@frozen
class History:
    """The versions of one source part, newest first."""

    ref: ObjectRef
    part: str
    revisions: tuple[Revision, ...]


class Revisions(Service):
    """`client.revisions`."""

    async def list(
        self,
        type: TypeName | ObjectRef | None = None,
        name: str | None = None,
        *,
        include: str | None = None,
        group: str | None = None,
    ) -> History:
        """Without `type`, the object is found by search."""
        kind, name, group = named_or_searched(type, name, group)
        ref = await identify(self._ctx, kind, name, ops.VERSIONED, group)
        part = ref.type.part(include)
        *first, last = ops.feeds(ref, part)
        for op in first:
            with suppress(NotFound, Unsupported):
                return History(ref, part, tuple(await self._ctx.executor.run(op)))
        return History(ref, part, tuple(await self._ctx.executor.run(last)))

    async def source(self, uri: str) -> str:
        """The text at a revision's `uri`; of a document, its fields as JSON. No other URI is read.

        It is not taken as the base of later changes.
        """
        text = await self._ctx.executor.run(ops.content(uri))
        ref = locate(uri.strip()).ref
        if ref and ref.type in CODECS and text.startswith("<"):
            return editable_text(ref, text.encode())
        return text
