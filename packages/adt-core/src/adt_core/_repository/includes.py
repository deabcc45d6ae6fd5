"""Which includes of a class hold code."""

from attrs import frozen

from adt_core._context.base import ServiceContext
from adt_core._repository import sources
from adt_core._util.tasks import gather
from adt_core.abap.text import is_template
from adt_core.errors import AdtError, NotFound
from adt_core.objects.refs import ObjectRef
from adt_core.ops.source import StoredText, Version

_BESIDE_MAIN = 2
"""The requests that the main source takes at the same time."""


@frozen
class IncludeSize:
    """An include that holds code, or that could not be read."""

    part: str
    lines: int = 0
    characters: int = 0
    error: str = ""


async def with_code(ctx: ServiceContext, ref: ObjectRef, version: Version) -> list[IncludeSize]:
    """Read the includes side by side, since the parts of an envelope run one after another."""
    keys: list[sources.Key] = [(ref, part, version) for part in ref.type.includes]
    has_room = ctx.config.max_concurrent >= len(keys) + _BESIDE_MAIN
    groups = [[key] for key in keys] if has_room else [keys]

    async def read(group: list[sources.Key]) -> dict[sources.Key, StoredText | AdtError]:
        try:
            return await sources.fetch(ctx, group)
        except AdtError as error:
            return dict.fromkeys(group, error)

    found = []
    for texts in await gather(map(read, groups)):
        for (_, part, _), got in texts.items():
            if isinstance(got, StoredText) and not is_template(got.text):
                found.append(IncludeSize(part, got.text.count("\n") + 1, len(got.text)))
            elif isinstance(got, AdtError) and not isinstance(got, NotFound):
                found.append(IncludeSize(part, error=got.message))
    return found
