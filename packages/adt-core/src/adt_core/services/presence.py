"""Whether an object exists. Only its metadata tells.

A source does not: that of a missing function module is a 500, that of a deleted CDS source can be
an empty 200, and a deleted behavior definition can stay readable. Nor does a lock, which 7.50
grants on a missing CDS source, or a 404 to a DELETE, with which 7.50 refuses one that is in use.
"""

from adt_core.errors import AdtError, NoSourceYet, NotFound
from adt_core.objects.refs import ObjectRef
from adt_core.ops.metadata import ObjectInfo, read_info
from adt_core.services.base import Link


def found(ref: ObjectRef, answer: ObjectInfo | AdtError) -> ObjectInfo | None:
    """What a read of the metadata says. Any other failure than "not found" is raised.

    That includes the 404 of a release which lacks the type: the object may well exist there.
    """
    if isinstance(answer, NoSourceYet):
        return ObjectInfo(ref=ref, package="", is_active=False)
    if isinstance(answer, NotFound):
        return None
    if isinstance(answer, AdtError):
        raise answer
    return answer


async def find(link: Link, ref: ObjectRef) -> ObjectInfo | None:
    try:
        return await link.executor.run(read_info(ref))
    except AdtError as error:
        return found(ref, error)


async def exists(link: Link, ref: ObjectRef) -> bool:
    return await find(link, ref) is not None
