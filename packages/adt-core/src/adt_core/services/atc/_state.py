"""The active and the newest version of each part of an object, side by side."""

import hashlib

from attrs import frozen

from adt_core._context.base import ServiceContext
from adt_core.abap.text import normalize
from adt_core.errors import AdtError, NoSourceYet, NotFound
from adt_core.objects.refs import ObjectRef
from adt_core.objects.types import MAIN
from adt_core.ops.content import read_content
from adt_core.ops.metadata import read_info
from adt_core.ops.source import StoredText, Version

_VERSIONS: tuple[Version, ...] = ("active", "inactive")


@frozen
class VersionState:
    """One version of a part. Length and hash are of its UTF-8, with LF and no trailing blanks."""

    etag: str
    byte_length: int
    sha256: str
    """Its first 16 digits are the hash that reads and writes report."""


@frozen
class PartState:
    """The two versions of one part. None stands for a version that does not exist."""

    part: str
    active: VersionState | None
    inactive: VersionState | None
    """The newest version. Without a draft, that is the active one."""
    diverges: bool
    """The two texts differ."""


@frozen(kw_only=True)
class ObjectState:
    """The versions of an object. Parts that exist in neither version are left out."""

    ref: ObjectRef
    parts: tuple[PartState, ...]
    is_active: bool
    """False as well for a draft whose text is that of the active version."""

    @property
    def diverges(self) -> bool:
        return any(part.diverges for part in self.parts)


async def object_state(ctx: ServiceContext, ref: ObjectRef) -> ObjectState:
    """Read past the cache, since this is asked when the versions are in doubt."""
    info = read_info(ref)
    reads = {part: [read_content(ref, part, v) for v in _VERSIONS] for part in ref.type.parts}
    results = await ctx.executor.batch([info, *(op for pair in reads.values() for op in pair)])
    is_active = not isinstance(results.get(info), NoSourceYet) and results[info].is_active
    parts = []
    for part, pair in reads.items():
        active, inactive = (_state(results.get(op)) for op in pair)
        if active or inactive or part == MAIN:
            diverges = (active and active.sha256) != (inactive and inactive.sha256)
            parts.append(PartState(part, active, inactive, diverges))
    is_active = is_active and not any(part.diverges for part in parts)
    return ObjectState(ref=ref, parts=tuple(parts), is_active=is_active)


def _state(outcome: StoredText | AdtError) -> VersionState | None:
    if isinstance(outcome, NotFound | NoSourceYet):
        return None
    if isinstance(outcome, AdtError):
        raise outcome
    data = normalize(outcome.text).encode()
    return VersionState(outcome.etag, len(data), hashlib.sha256(data).hexdigest())
