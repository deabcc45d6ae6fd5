"""The direct users of some objects, whose tests show what a change does to them."""

from collections.abc import Sequence

from adt_core._context.base import ServiceContext
from adt_core._repository.name_search import MAX_RESULTS
from adt_core._repository.where_used import references
from adt_core._util.tasks import gather
from adt_core.errors import SapError
from adt_core.objects.refs import ObjectRef, locate


async def direct_users(
    ctx: ServiceContext, refs: Sequence[ObjectRef]
) -> tuple[list[ObjectRef], list[str]]:
    """The other objects that use these and can have tests, and why that list may lack some."""
    users: set[ObjectRef] = set()

    async def look_up(ref: ObjectRef) -> str:
        try:
            found = await references(ctx, ref.uri, limit=MAX_RESULTS, fresh=True)
        except SapError as error:
            return f"The users of {ref} could not be found: {error.message}"
        users.update(filter(None, (locate(usage.uri).ref for usage in found.usages)))
        return f"{ref} has over {MAX_RESULTS} uses: not all were tested." if found.truncated else ""

    gaps = list(filter(None, await gather(map(look_up, refs))))
    testable = (ref for ref in users.difference(refs) if (ref.container or ref).type.holds_tests)
    return sorted(testable, key=str), gaps
