"""Earlier versions of a source."""

from contextlib import suppress

from attrs import frozen

from adt_core._context.base import Service
from adt_core._repository.identifying import identify
from adt_core.errors import NotFound, Unsupported
from adt_core.objects.naming import TypeName, named_or_searched
from adt_core.objects.refs import ObjectRef
from adt_core.objects.types import ObjectType
from adt_core.ops import revisions as ops
from adt_core.ops.revisions import Revision

__all__ = ["History", "ObjectRef", "ObjectType", "Revision", "Revisions", "TypeName"]


@frozen
class History:
    """The versions of one source part, newest first."""

    ref: ObjectRef
    part: str
    revisions: tuple[Revision, ...]


class Revisions(Service):
    """List and read the earlier versions of an object: `client.revisions`."""

    async def list(
        self,
        type: TypeName | ObjectRef | None = None,
        name: str | None = None,
        *,
        include: str | None = None,
        group: str | None = None,
    ) -> History:
        """List the versions of one source part, or of a dictionary object or documentation.

        Args:
            type: The object type, or an `ObjectRef` in place of `type` and `name`. A single string
                is the name, and its type is searched for.
            name: Such as `ZCL_ORDER`, in any letter case.
            include: A part of a class. Each has a history of its own. By default, the main source.
            group: The function group of a module or include. By default it is searched for.

        Returns:
            The versions, newest first. `source` takes the `uri` of each.

        Raises:
            NotFound: There is no such object.
            InvalidInput: SAP keeps no versions of the type, or several objects have this name.

        """
        kind, name, group = named_or_searched(type, name, group)
        ref = await identify(self._ctx, kind, name, ops.VERSIONED, group)
        part = ref.type.part(include)
        *first, last = ops.feeds(ref, part)
        for op in first:
            with suppress(NotFound, Unsupported):
                return History(ref, part, tuple(await self._ctx.executor.run(op)))
        return History(ref, part, tuple(await self._ctx.executor.run(last)))

    async def source(self, uri: str) -> str:
        """Read one version. No later change is based on it.

        Args:
            uri: The `uri` of a `Revision`.

        Returns:
            Its text. For a type without source, its fields as JSON.

        Raises:
            InvalidInput: The URI is not that of a version.
            NotFound: There is no such version.

        """
        return await self._ctx.executor.run(ops.content(uri))
